package gitcmd

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Editor returns the shell command with which git would edit a commit message.
func (g Git) Editor(ctx context.Context) (string, error) {
	editor, err := g.output(ctx, "var", "GIT_EDITOR")
	if Failed(err) || err == nil && editor == "" {
		return "", fault.New(fault.BadConfig, "git has no editor").
			Try("choose one, as with 'git config --global core.editor nano'")
	}
	return editor, err
}
