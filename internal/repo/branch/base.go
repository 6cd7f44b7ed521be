package branch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// base chooses the base and the target.
func (p *Planner) base(ctx context.Context) (store.Line, error) {
	request := p.request
	switch {
	case request.Line != nil:
		from := request.Line
		return store.Line{
			BaseRef: from.BaseRef, BaseCommit: from.BaseCommit,
			Target: from.Target, TargetID: from.TargetID, Aim: from.Aim,
			PR: from.PR, PRRemote: from.PRRemote,
		}, nil
	case request.PR > 0:
		return p.atPullRequest(ctx, request.PR)
	case request.Base != "":
		line, err := p.named(ctx, request.Base)
		isCallerElsewhere := p.head.Branch != "" && p.head.Branch != line.Target
		if request.FromHead && isCallerElsewhere && !isWorktreeBranch(ctx, p.Workspace, line.Target) {
			line.Target, line.Aim = p.head.Branch, store.Assumed
		}
		return line, err
	case request.FromHead || request.Carry:
		return p.atHead()
	case p.Settings.Base != "":
		return p.named(ctx, p.Settings.Base)
	}
	name := p.refs.RemoteDefault(p.remote)
	if name == "" && tracks(p.Workspace, p.remote) {
		name = p.learnDefault(ctx)
	}
	if name == "" {
		return p.atHead()
	}
	return store.Line{BaseRef: p.remote + "/" + name, BaseCommit: p.refs.Tracking(p.remote, name), Target: name}, nil
}

func (p *Planner) atPullRequest(ctx context.Context, number int) (line store.Line, err error) {
	line = store.Line{BaseRef: PullRequestBase(number), Target: p.refs.Default(p.remote), PR: number}
	remotes := pullRequestRemotes(p.Workspace, line.Target)
	line.PRRemote, line.BaseCommit, err = fetchPullRequest(ctx, p.Workspace, number, remotes...)
	if err == nil {
		p.Note("took pull request %d from %s", number, line.PRRemote)
	}
	return line, err
}

// PullRequestBase is the base ref of a worktree that starts from a pull request.
func PullRequestBase(number int) string {
	return fmt.Sprintf("pull/%d", number)
}

func (p *Planner) atHead() (store.Line, error) {
	if p.head.Commit == "" {
		return store.Line{}, fault.New(fault.Failed, "there is no commit to start from yet").
			Try("make a first commit, or name one with --base")
	}
	return store.Line{
		BaseRef: cmp.Or(p.head.Branch, "HEAD"), BaseCommit: p.head.Commit,
		Target: cmp.Or(p.head.Branch, p.refs.Default(p.remote)),
	}, nil
}

// learnDefault finds the default branch of a remote whose HEAD was never recorded, when no usual name
// matches. It uses the only tracking ref if the main checkout follows it, and otherwise asks the remote.
func (p *Planner) learnDefault(ctx context.Context) string {
	main, _ := p.HeadIn(ctx, p.Repo.CommonDir)
	upstream := strings.TrimPrefix(p.GitConfig.Get("branch."+main.Branch+".merge"), "refs/heads/")
	if upstream != "" && p.GitConfig.Get("branch."+main.Branch+".remote") == p.remote {
		known, _ := p.Git().Refs(ctx, "refs/remotes/"+p.remote+"/")
		if len(known) == 1 && Refs(known).Tracking(p.remote, upstream) != "" {
			maps.Copy(p.refs, known)
			return upstream
		}
	}
	err := fetchDefault(ctx, p.Workspace, p.remote)
	if err == nil {
		err = p.loadRefs(ctx, p.Git())
	}
	if err != nil {
		p.Warn("starting from HEAD, because the default branch of %s is not known: %v", p.remote, err)
	}
	return p.refs.RemoteDefault(p.remote)
}

// named resolves a base that the user gave, and fetches a remote's branch that is missing.
func (p *Planner) named(ctx context.Context, text string) (store.Line, error) {
	if text == "HEAD" || text == "@" {
		return p.atHead()
	}
	line := store.Line{BaseRef: text, Target: cmp.Or(p.refs.Default(p.remote), p.head.Branch), Aim: store.Assumed}
	full, commit, err := p.resolve(ctx, text)
	remote, name := splitRemote(p.GitConfig, strings.TrimPrefix(text, "refs/remotes/"))
	if err == nil && commit == "" && remote != "" && p.Git().ValidBranch(ctx, name) {
		if err := fetchBranch(ctx, p.Workspace, remote, name); err != nil {
			return line, fault.New(fault.Usage, "the base %q is not here, and fetching it failed: %w", text, err).
				Try("name a branch, tag or commit that exists")
		}
		full, commit, err = p.resolve(ctx, text)
	}
	if err != nil {
		return line, err
	}
	if record, _ := p.Get(text); commit == "" && record != nil && record.Branch != "" && record.Branch != text {
		return p.named(ctx, record.Branch)
	}
	if commit == "" {
		unknown := fault.New(fault.Usage, "the base %q is no branch, tag or commit", text).
			Try("see 'git branch --all', or add --fetch")
		if _, tracked, _ := p.resolve(ctx, p.remote+"/"+text); tracked != "" {
			unknown.Hint = "did you mean " + p.remote + "/" + text + "?"
		}
		return line, unknown
	}
	line.BaseCommit = commit
	if local, ok := strings.CutPrefix(full, "refs/heads/"); ok {
		line.BaseRef, line.Target, line.Aim = local, local, store.Meant
	} else if tracking, ok := strings.CutPrefix(full, "refs/remotes/"); ok {
		if _, name := splitRemote(p.GitConfig, tracking); name != "" {
			line.BaseRef, line.Target, line.Aim = tracking, name, store.Meant
		}
	}
	return line, nil
}

// resolve returns the full ref and the commit that text names. It prefers a branch to a tag of the same name.
// full is empty if text is not a ref.
func (p *Planner) resolve(ctx context.Context, text string) (full, commit string, err error) {
	if strings.HasPrefix(text, "-") {
		return "", "", nil
	}
	for _, full := range []string{"refs/heads/" + text, "refs/remotes/" + text} {
		if ref, known := p.refs[full]; known {
			return cmp.Or(ref.Symbolic, full), ref.ID, nil
		}
	}
	commit, err = p.CallerGit().ResolveCommit(ctx, text)
	if errors.Is(err, gitcmd.ErrBadRevision) {
		return "", "", fault.New(fault.Usage, "the base %q is no commit: %w", text, err).
			Try("name a branch, tag or commit that exists")
	}
	if commit == "" {
		return "", "", err
	}
	full = p.CallerGit().FullRefName(ctx, text)
	if full == "" && p.Git().ValidBranch(ctx, text) {
		if tip, _ := p.CallerGit().ResolveCommit(ctx, "refs/heads/"+text); tip != "" {
			return "refs/heads/" + text, tip, nil
		}
	}
	return full, commit, nil
}

// DefaultBase is the commit at which a plain add would start from the main checkout.
func DefaultBase(ctx context.Context, w *workspace.Workspace) (string, error) {
	p, err := NewPlanner(ctx, w.Location, Request{})
	if err != nil {
		return "", err
	}
	if p.head, err = w.HeadIn(ctx, w.Repo.CommonDir); err != nil {
		return "", err
	}
	line, err := p.base(ctx)
	return line.BaseCommit, err
}

// TrustedBase returns DefaultBase, or "" if that commit has the code of an untrusted pull request.
func TrustedBase(ctx context.Context, w *workspace.Workspace) (string, error) {
	base, err := DefaultBase(ctx, w)
	if err != nil {
		return "", err
	}
	if number, err := PullRequestIn(ctx, w, base); err != nil || number != 0 {
		return "", err
	}
	return base, nil
}
