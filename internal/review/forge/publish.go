package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// Options are the flags of publish.
type Options struct {
	Head string
	// Words are the user's extra arguments for gh or glab.
	Words []string
}

// Published is the result of publish.
type Published struct {
	Name   string `json:"name"`
	Remote string `json:"remote"`
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	// Request is nil when the branch was pushed, and no request could be opened.
	Request *Request `json:"pullRequest"`
	Created bool     `json:"created"`
}

type publishing struct {
	*workspace.Workspace
	*Published
	wt     workspace.Worktree
	target branch.Target
	words  []string
}

// Publish pushes a worktree's commits, and opens a pull request unless it has one.
func Publish(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, options Options) (*Published, error) {
	wt, err := worktree.FollowParent(ctx, w, wt)
	if err != nil {
		return nil, err
	}
	p := publishing{Workspace: w, Published: &Published{Name: wt.Name}, wt: wt, words: options.Words}
	if err := p.plan(ctx, options.Head); err != nil {
		return nil, err
	}
	err = wt.Git().Push(ctx, p.Remote, p.Branch, w.Output)
	if gitcmd.Failed(err) {
		return nil, fault.New(fault.Failed, "git could not push %s to %s", wt.Name, p.Remote).Try("see its message above; if the remote has newer commits, 'git pull' in the worktree")
	}
	if err != nil {
		return nil, err
	}
	requestErr := p.request(ctx)
	update := worktree.Update{Published: store.Published{Remote: p.Remote, Branch: p.Branch, Commit: p.Commit}}
	if p.Request != nil {
		update.Published.Request = p.Request.Number
	}
	return p.Published, errors.Join(requestErr, update.Apply(ctx, w, wt.Record))
}

func (p *publishing) plan(ctx context.Context, head string) error {
	c, err := capture.Open(ctx, p.Location, p.wt)
	if err != nil {
		return err
	}
	if err := c.CheckIdle(ctx, p.Name); err != nil {
		return err
	}
	p.Remote, p.Branch = branch.PushedTo(p.Workspace, p.wt.Record)
	p.Branch, p.Commit = cmp.Or(head, p.Branch), c.Head.Commit
	project, projectErr := branch.FindTarget(ctx, p.Workspace, store.Line{})
	p.target, err = branch.FindTarget(ctx, p.Workspace, p.wt.Line)
	if err != nil || projectErr != nil {
		return cmp.Or(err, projectErr)
	}
	isEmpty, _ := p.Git().ContainsIfSet(ctx, p.Commit, cmp.Or(p.target.Remote...))
	switch {
	case p.Remote == "":
		return fault.New(fault.Usage, "the repository has no remote").Try("add one with 'git remote add origin URL'")
	case !p.Git().ValidBranch(ctx, p.Branch):
		return fault.New(fault.BadName, "%q is not a valid branch name", p.Branch).Try("name another with --head")
	case p.Branch == p.target.Name || p.Branch == project.Name:
		return fault.New(fault.Usage, "publishing as %s would push to the target itself", p.Branch).Try("name another branch with --head")
	case isEmpty:
		return fault.New(fault.Usage, "%s has no commits that %s lacks", p.Name, p.target.Upstream).Try("commit its work first")
	}
	if err := c.CheckNoHeldWork(ctx, p.Name, p.target.Tips()...); err != nil {
		return err
	}
	changes, err := c.Uncommitted(ctx)
	if !changes.Empty() {
		p.Warn("not published, since it is not committed: %s", phrase.Few(changes.Files()))
	}
	return err
}

func (p *publishing) request(ctx context.Context) error {
	forge, err := findProgram(p.Workspace)
	if err == nil {
		err = p.lookUp(ctx, forge)
	}
	if err != nil || p.Request != nil && len(p.words) == 0 {
		return err
	}
	var args []string
	switch {
	case p.Request == nil:
		p.Created = true
		args = p.createArgs(ctx, forge)
	case forge.name == "gh":
		args = []string{"pr", "edit", strconv.Itoa(p.Request.Number)}
	default:
		args = []string{"mr", "update", strconv.Itoa(p.Request.Number)}
	}
	if _, err := forge.run(ctx, append(args, p.words...)...); err != nil {
		p.Created = false
		return err
	}
	return p.lookUp(ctx, forge)
}

func (p *publishing) lookUp(ctx context.Context, forge program) error {
	requests, err := forge.list(ctx, p.Branch)
	if err != nil {
		return err
	}
	open := slices.DeleteFunc(slices.Clone(requests), func(one listed) bool { return !one.isOpen() })
	p.Request = find(open, p.Branch, p.Commit)
	// Prefer the request that we already know, since a forge takes a moment to show a pushed commit.
	if at := slices.IndexFunc(open, func(one listed) bool { return one.Number == p.wt.Published.Request }); at >= 0 {
		p.Request = &open[at].Request
	}
	return remember(ctx, p.Workspace, requests)
}

// createArgs returns the arguments that open a request, with a title and body from the commits. The user's
// arguments are added after these, and so override them.
func (p *publishing) createArgs(ctx context.Context, forge program) []string {
	messages, _ := p.Git().Messages(ctx, p.Commit, cmp.Or(p.target.Newest(ctx, p.Git()), p.wt.BaseCommit)) // the name will do as a title
	title, body, _ := strings.Cut(cmp.Or(strings.Join(messages, "\n\n* "), p.Name), "\n")
	body = fmt.Sprintf("%.20000s", strings.TrimSpace(body))
	base := p.target.Name
	records, _, _ := p.Store.Worktrees().All()
	for _, parent := range records {
		if parent.Branch == p.target.Name {
			_, base = branch.PushedTo(p.Workspace, parent)
		}
	}
	// In a fork's clone, the branch is in another repository than the request.
	fork := projectPath(p.Workspace, p.Remote)
	owner, _, hasOwner := strings.Cut(fork, "/")
	isFork := p.Remote != branch.DefaultRemote(p.Workspace) && hasOwner
	if forge.name == "gh" {
		head := p.Branch
		if isFork {
			head = owner + ":" + head
		}
		return []string{"pr", "create", "--head=" + head, "--base=" + base, "--title=" + title, "--body=" + body}
	}
	args := []string{"mr", "create", "--source-branch=" + p.Branch, "--target-branch=" + base, "--title=" + title, "--description=" + cmp.Or(body, title), "--yes"}
	if isFork {
		args = append(args, "--head="+fork)
	}
	return args
}
