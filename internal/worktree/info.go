package worktree

import (
	"cmp"
	"context"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// Info is a worktree as results show it. What is not known is nil.
type Info struct {
	Name         string           `json:"name"`
	Path         string           `json:"path"`
	Branch       *string          `json:"branch"`
	Head         *string          `json:"head"`
	BaseRef      *string          `json:"baseRef"`
	BaseCommit   *string          `json:"baseCommit"`
	Target       *string          `json:"target"`
	Ephemeral    bool             `json:"ephemeral"`
	Managed      bool             `json:"managed"`
	ID           *string          `json:"id"`
	Slot         *int             `json:"slot"`
	Port         *int             `json:"port"`
	Ahead        *int             `json:"ahead"`
	Behind       *int             `json:"behind"`
	Landed       *bool            `json:"landed"`
	LastActiveAt *time.Time       `json:"lastActiveAt"`
	Verdict      *verdict.Verdict `json:"verdict"`
}

// Describe turns a worktree and its facts into a result.
// It leaves the verdict out, since the caller may have gathered too few facts for one.
func Describe(wt workspace.Worktree, facts verdict.Facts) Info {
	name := facts.Head.Branch
	if wt.GitDir == "" && wt.Kind == store.KindGit {
		name = wt.Branch
	}
	return Info{
		Name: wt.Name, Path: wt.Path, Branch: phrase.Known(name), Head: phrase.Known(facts.Head.Commit),
		BaseRef: phrase.Known(wt.BaseRef), BaseCommit: phrase.Known(wt.BaseCommit), Target: phrase.Known(cmp.Or(facts.Target, wt.Target)),
		Ephemeral: wt.Ephemeral, Managed: !wt.Foreign, Slot: phrase.Known(wt.Slot), Port: phrase.Known(wt.Port),
		ID:    phrase.Known(wt.Resources.ID),
		Ahead: facts.Ahead, Behind: facts.Behind, Landed: facts.Landed,
		LastActiveAt: phrase.Known(facts.LastActive.UTC().Truncate(time.Second)),
	}
}

// QuickInfo describes a worktree from files alone.
func QuickInfo(ctx context.Context, loc *workspace.Location, wt workspace.Worktree) Info {
	return Describe(wt, verdict.QuickFactsOf(ctx, loc, wt))
}
