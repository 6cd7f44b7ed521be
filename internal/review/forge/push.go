package forge

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// push brings the remote's branch to the worktree's commit, and notes that in p.to.
func (p *publishing) push(ctx context.Context) error {
	tip, err := p.Git().PushedTip(ctx, p.Remote, p.Branch)
	if err != nil {
		return fault.New(fault.Unreachable, "%w", err).Try("check the remote and the network")
	}
	push := gitcmd.Push{Remote: p.Remote, Branch: p.Branch, SetUpstream: p.maySetUpstream()}
	rewrites, err := p.checkRewrite(ctx, tip)
	if err != nil {
		return err
	}
	if rewrites {
		push.Replace, push.With = tip, p.Commit
	}
	err = p.wt.Git().Push(ctx, push, p.Output)
	if gitcmd.Failed(err) {
		return fault.New(fault.Failed, "git could not push %s to %s", p.Name, p.Remote).Try("see its message above")
	}
	if err != nil {
		return err
	}
	if tip != p.to.Commit || p.to.Since == "" {
		p.to.Since = cmp.Or(tip, cmp.Or(p.target.Remote...), p.wt.BaseCommit)
	}
	p.to.Commit = p.Commit
	p.Pushed = true
	return nil
}

// maySetUpstream reports whether the checked-out branch is the worktree's own, and follows nothing that the user chose.
func (p *publishing) maySetUpstream() bool {
	section := "branch." + p.wt.Branch
	upstream := strings.TrimPrefix(p.GitConfig.Get(section+".merge"), "refs/heads/")
	followsPublished := upstream == p.wt.Published.Branch && p.wt.BranchID != ""
	return p.checkedOut == p.wt.Branch && (upstream == "" || followsPublished)
}

// checkRewrite reports whether the push would rewrite the remote's branch, which is at tip. It refuses a rewrite
// that was not asked for, and one that would drop a commit which came from the remote.
func (p *publishing) checkRewrite(ctx context.Context, tip string) (bool, error) {
	if tip == "" {
		return false, nil
	}
	code := fault.Failed
	if p.options.ForceWithLease {
		code = fault.Refused
	}
	name := p.Remote + "/" + p.Branch
	const pull = "bring that in with 'git pull --rebase' in the worktree, or name another branch with --head"
	present, err := p.Git().ExistingCommits(ctx, []string{tip})
	if err != nil {
		return false, err
	}
	if len(present) == 0 {
		return false, fault.New(code, "%s has new commits that %s lacks", name, p.Name).Try(pull)
	}
	if isForward, err := p.Git().Unreplaced().Contains(ctx, tip, p.Commit); err != nil || isForward {
		return false, err
	}
	lost, err := p.lostByRewrite(ctx, tip)
	switch {
	case err != nil:
		return false, err
	case len(lost) > 0:
		const problem = "%s has work that came from the remote, and that %s lacks: %s"
		return false, fault.New(code, problem, name, p.Name, phrase.Few(lost)).
			Try("bring it in with 'git cherry-pick' or 'git merge' in the worktree, or name another branch with --head")
	case !p.options.ForceWithLease:
		return false, fault.New(code, "%s was rewritten since it was pushed to %s", p.Name, name).
			Try("replace the pushed commits with 'git agent-wt publish %s --force-with-lease'", p.Name)
	}
	return true, nil
}

// lostByRewrite lists the commits that a rewrite would drop from the remote's branch, which is at tip. It leaves out
// a commit that the worktree has a copy of, and a commit that this clone is known to have pushed there.
func (p *publishing) lostByRewrite(ctx context.Context, tip string) (lost []string, err error) {
	g := p.Git().Unreplaced()
	dropped, err := g.AuthoredBeyond(ctx, []string{tip}, append([]string{p.Commit}, p.target.Remote...)...)
	if err != nil {
		return nil, err
	}
	uncopied, err := g.Uncopied(ctx, tip, p.Commit)
	if err != nil {
		return nil, err
	}
	pushed, fetched, err := p.traffic(ctx)
	if err != nil {
		return nil, err
	}
	for _, commit := range dropped {
		isOurs := pushed[commit.ID] && !fetched[commit.Stamp]
		if !isOurs && slices.Contains(uncopied, commit.ID) {
			lost = append(lost, commit.ID[:12])
		}
	}
	return lost, nil
}

// traffic returns the ids of the commits that this clone pushed to the branch, and the stamps of those that it
// fetched from there. A stamp also marks the copy that a rebase has made of a fetched commit.
func (p *publishing) traffic(ctx context.Context) (pushed, fetched map[string]bool, err error) {
	g := p.Git().Unreplaced()
	log, err := g.Reflog(ctx, "refs/remotes/"+p.Remote+"/"+p.Branch)
	if err != nil {
		return nil, nil, err
	}
	type move struct {
		from, to string
		isPush   bool
	}
	var moves []move
	for _, entry := range log {
		moves = append(moves, move{entry.From, entry.To, entry.Message == gitcmd.PushedMessage})
	}
	// A bare or single-branch clone has no tracking ref for the branch, and so no log.
	if p.to.Since != "" {
		moves = append(moves, move{p.to.Since, p.to.Commit, true})
	}
	pushed, fetched = map[string]bool{}, map[string]bool{}
	for _, m := range moves {
		ends := lists.Distinct(m.to, m.from)
		if strings.Trim(m.from, "0") == "" {
			ends = ends[:1]
		}
		present, err := g.ExistingCommits(ctx, ends)
		if err != nil {
			return nil, nil, err
		}
		if len(present) < len(ends) || m.from == m.to {
			continue
		}
		commits, err := g.AuthoredBeyond(ctx, ends[:1], slices.Concat(ends[1:], p.target.Remote)...)
		if err != nil {
			return nil, nil, err
		}
		for _, commit := range commits {
			if m.isPush {
				pushed[commit.ID] = true
			} else {
				fetched[commit.Stamp] = true
			}
		}
	}
	return pushed, fetched, nil
}
