package agent

import (
	"maps"
	"slices"
	"strings"

	"github.com/cli/safeexec"

	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Default returns the preset for a prompt that names no agent. That is the setting agent, or else the only client
// that is installed.
func Default(settings *config.Loaded) (string, error) {
	if settings.Agent != "" {
		if _, err := Find(settings, settings.Agent); err != nil {
			return "", fault.New(fault.From(err).Code, "the setting agent: %w", err).Try("%s", fault.From(err).Hint)
		}
		return settings.Agent, nil
	}
	builtIn := slices.Sorted(maps.Keys(presets()))
	var installed []string
	for _, name := range builtIn {
		if isInstalled(settings, name) {
			installed = append(installed, name)
		}
	}
	switch len(installed) {
	case 0:
		missing := fault.New(fault.Usage, "no agent is installed: none of %s is on PATH", strings.Join(builtIn, ", "))
		if own := lists.Except(Names(settings), builtIn); len(own) > 0 {
			return "", missing.Try("to start a preset of your own, pass --agent %s", strings.Join(own, " or --agent "))
		}
		return "", missing.Try("install one, or describe your own agent with the setting agents.NAME.command")
	case 1:
		return installed[0], nil
	}
	return "", fault.New(fault.Usage, "several agents are installed: %s", strings.Join(installed, ", ")).
		Try("choose one with --agent, or put agent = %q at the top of %s", installed[0], config.UserFile())
}

func isInstalled(settings *config.Loaded, name string) bool {
	preset, err := Find(settings, name)
	if err != nil {
		return false
	}
	_, err = safeexec.LookPath(preset.Command[0])
	return err == nil
}
