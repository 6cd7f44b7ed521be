package install

import (
	"context"
	"slices"

	"github.com/cli/safeexec"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
)

// Unconnected names the clients that are on PATH, and have our entries neither in the project nor for the user.
func Unconnected(ctx context.Context, w *workspace.Workspace) (names []string) {
	for _, client := range agent.Clients {
		program := client.Editor
		if len(client.Preset.Command) > 0 {
			program = client.Preset.Command[0]
		}
		if _, err := safeexec.LookPath(program); err != nil {
			continue
		}
		isConnected := changesNothing(ForUser(client.Name, Options{DryRun: true})) ||
			changesNothing(ForProject(ctx, w, client.Name, Options{DryRun: true})) ||
			changesNothing(ForProject(ctx, w, client.Name, Options{DryRun: true, GrantRoot: true}))
		if !isConnected {
			names = append(names, client.Name)
		}
	}
	return names
}

func changesNothing(result *Result, err error) bool {
	return err == nil && !slices.ContainsFunc(result.Files, func(file File) bool { return file.Action != Unchanged })
}
