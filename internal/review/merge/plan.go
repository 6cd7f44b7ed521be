package merge

import (
	"cmp"
	"context"
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/review/conflicts"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// plan is how a commit gets onto the target as that stands now.
type plan struct {
	into     target
	settings settings
	method   Method
	// commit is the work. tree has the target's files as they will be after the merge.
	commit, tree string
	// ownBase, if set, is the commit after which the work's own commits begin. The target has the others under other ids.
	ownBase string
}

// dryMerge merges without a checkout. It returns each refusal that the real merge would meet.
func (m *merging) dryMerge(ctx context.Context, work source, into target, commit string) (plan, error) {
	g := m.temp.Query(into.git)
	config, err := into.git.Config(ctx)
	if err != nil {
		return plan{}, err
	}
	p := plan{into: into, settings: readSettings(config, into.Name), commit: commit}
	base, err := g.MergeBase(ctx, into.tip, commit)
	if err != nil {
		return p, err
	}
	if base == "" {
		return p, fault.New(fault.Usage, "%s and %s have no history in common", m.wt.Name, into.Name).Try("name another branch with --into")
	}
	pair := gitcmd.MergePair{Ours: into.tip, Theirs: commit}
	if p.ownBase, err = branch.OwnBase(ctx, m.Workspace, m.wt.Line, work.Head.Commit, into.Target, into.Tips()[0]); err != nil {
		return p, err
	}
	p.ownBase = cmp.Or(m.assumedBase, p.ownBase)
	merged := m.temp.MergeFrom(ctx, g, p.ownBase, pair)
	if merged.Err != nil {
		return p, merged.Err
	}
	if base != into.tip && m.mayTakeBack(ctx, work) {
		if p.ownBase, merged, err = m.afterSquash(ctx, p, merged); err != nil {
			return p, err
		}
	}
	if !merged.Clean {
		files, err := conflicts.Paths(ctx, g, base, pair, merged)
		return p, errors.Join(err, m.conflict(ctx, files))
	}
	p.tree = merged.Tree
	if p.method, err = m.chooseMethod(ctx, work, p, base); err != nil {
		return p, err
	}
	if p.method == UpToDate {
		m.done(UpToDate, into.tip)
		return p, nil
	}
	if err := m.checkNoMarkers(ctx, p); err != nil {
		return p, err
	}
	if err := m.checkPullKeepsWork(ctx, work, p); err != nil {
		return p, err
	}
	if err := m.checkSubmodules(ctx, p); err != nil {
		return p, err
	}
	return p, m.checkNoLocalChanges(ctx, into, p.tree)
}

func (m *merging) chooseMethod(ctx context.Context, work source, p plan, base string) (Method, error) {
	canFastForward := base == p.into.tip
	switch {
	case base == p.commit:
		return UpToDate, nil
	case m.options.Squash, p.ownBase != "", m.options.Rebase && !canFastForward:
		if before, err := m.temp.Query(m.Git()).ResolveObject(ctx, p.into.tip+"^{tree}"); err != nil || before == p.tree {
			return UpToDate, err
		}
		if m.options.Squash {
			return Squash, m.checkSquash(ctx, p)
		}
		return Rebase, m.checkSquash(ctx, p)
	case m.options.Rebase:
		return FastForward, nil
	case p.settings.onlyFastForward && !canFastForward:
		return "", fault.New(fault.Failed, "%s has moved, and git's settings allow only a fast-forward", p.into.Name).
			Try("rebase %s onto it and merge again, or merge with --squash", m.wt.Name)
	case p.settings.onlyFastForward:
		return FastForward, nil
	case canFastForward && !p.settings.noFastForward && !m.messageIsForMerge(work): // a fast-forward would drop the message
		return FastForward, nil
	}
	return MergeCommit, nil
}

// checkSquash keeps the commits that the work only started from out of the squash, where they would lose their authors.
func (m *merging) checkSquash(ctx context.Context, p plan) error {
	if p.into.Upstream == "" {
		return nil
	}
	g := m.temp.Query(m.Git())
	shared, err := g.MergeBase(ctx, p.into.Remote[0], p.commit)
	if shared == "" {
		return err
	}
	if has, err := g.Contains(ctx, shared, p.into.tip); has || err != nil {
		return err
	}
	return fault.New(fault.Refused, "%s has commits of %s that %s lacks, and a squash or a rebase would take them in", m.wt.Name, p.into.Upstream, p.into.Name).
		Try("bring %s up to date first, or merge without --squash and --rebase", p.into.Name)
}
