package cli

import (
	"context"
	"runtime/debug"
)

func versionSpec() spec {
	return spec{
		name: "version", make: of[versionCmd],
	}
}

type versionCmd struct {
	JSONFlag
}

func (*versionCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	result := struct {
		Version string `json:"version"`
	}{s.version}
	return show(&result, func() { s.out.Line("git-agent-wt %s", s.version) }), nil
}

func versionOf(stamped string) string {
	if info, ok := debug.ReadBuildInfo(); stamped == "" && ok {
		return info.Main.Version
	}
	return stamped
}
