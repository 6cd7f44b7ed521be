package worktree

import (
	"context"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/detect"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// Initialised is the result of init.
type Initialised struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	// NeedsTrust is whether it has settings that trust has yet to approve.
	NeedsTrust bool `json:"needsTrust"`
	// Warnings say what the settings leave out.
	Warnings []string `json:"warnings"`
}

// Init writes settings that fit the repository. It never replaces any.
func Init(ctx context.Context, w *workspace.Workspace) (*Initialised, error) {
	if w.Main == "" {
		return nil, fault.New(fault.Usage, "a bare repository has no main checkout to look at").
			Try("commit a %s to its default branch, or write %s", config.CommittedFile, w.Store.Path("config.toml"))
	}
	path := filepath.Join(w.Main, config.CommittedFile)
	if disk.Exists(path) {
		return nil, fault.New(fault.Exists, "%s already exists", path).Try("edit it, or delete it and run init again")
	}
	proposal, err := detect.Propose(ctx, gitcmd.Checkout(w.Main, w.Repo.CommonDir).ReadOnly(), w.Main, provision.CanObserve(w.Main))
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, []byte(proposal.Content), 0o666); err != nil {
		return nil, err
	}
	if w, err = w.Reload(ctx); err != nil {
		return nil, err
	}
	return &Initialised{Path: path, Content: proposal.Content, NeedsTrust: w.Settings.Unapproved, Warnings: phrase.List(proposal.Warnings)}, nil
}
