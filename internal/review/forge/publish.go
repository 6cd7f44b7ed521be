package forge

import (
	"cmp"
	"context"
	"errors"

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
	Head           string
	ForceWithLease bool
	// Words are the user's extra arguments for gh or glab.
	Words []string
}

// Published is the result of publish.
type Published struct {
	Name   string `json:"name"`
	Remote string `json:"remote"`
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	// Pushed is false after a failure, and when the request for this commit is already merged or closed.
	Pushed bool `json:"pushed"`
	// Project is the host and path of the project that takes the request.
	Project *string `json:"project"`
	// Request is nil when the branch was pushed, and no request could be opened.
	Request *Request `json:"pullRequest"`
	Created bool     `json:"created"`
	// Problem is why one of several failed.
	Problem *fault.Error `json:"problem"`
}

// publishing is one publish under way.
type publishing struct {
	*workspace.Workspace
	*Published
	finder                *finder
	options               Options
	wt                    workspace.Worktree
	checkedOut            string
	target, defaultBranch branch.Target
	// to becomes the record's note of where the branch is published.
	to    store.Published
	words words
}

// Publish pushes a worktree's commits, and opens a pull request unless it has one.
func Publish(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, options Options) (*Published, error) {
	return publish(ctx, newFinder(w), wt, options)
}

func publish(ctx context.Context, f *finder, wt workspace.Worktree, options Options) (*Published, error) {
	wt, err := worktree.FollowParent(ctx, f.w, wt)
	if err != nil {
		return nil, err
	}
	p := publishing{Workspace: f.w, Published: &Published{Name: wt.Name}, finder: f, options: options, wt: wt}
	if err := p.plan(ctx); err != nil {
		return nil, err
	}
	// Without a forge to ask, the branch is still pushed.
	s, forgeErr := p.findRequest(ctx)
	if fault.Is(forgeErr, fault.Usage) {
		return nil, forgeErr
	}
	if err := p.checkNoSecondRequest(forgeErr); err != nil {
		return nil, err
	}
	if p.Request != nil && !p.Request.isOpen() && s.found.Commit == p.Commit {
		p.Note("request %d has all of %s, and is %s, so there is nothing to publish",
			p.Request.Number, p.Name, p.Request.State)
		return p.Published, remember(ctx, f.w, false, s)
	}
	if err := p.push(ctx); err != nil {
		return nil, err
	}
	if forgeErr == nil {
		forgeErr = p.submit(ctx, s)
	}
	if p.Request != nil {
		p.to.Request = p.Request.Number
	}
	recordErr := worktree.Update{Published: p.to}.Apply(ctx, f.w, wt.Record) // the push counts, even without a request
	return p.Published, errors.Join(forgeErr, recordErr)
}

// plan chooses the remote and the branch there, and refuses what must not be pushed.
func (p *publishing) plan(ctx context.Context) error {
	c, err := capture.Open(ctx, p.Location, p.wt)
	if err != nil {
		return err
	}
	if err := c.CheckIdle(ctx, p.Name); err != nil {
		return err
	}
	p.Remote, p.Branch = branch.PushedTo(p.Workspace, p.wt.Record)
	p.Branch = cmp.Or(p.options.Head, p.Branch)
	p.Commit, p.checkedOut = c.Head.Commit, c.Head.Branch
	p.to = p.wt.Published
	if p.to.Branch != p.Branch {
		p.to = store.Published{Remote: p.Remote, Branch: p.Branch, Project: p.to.Project}
	}
	if p.defaultBranch, err = branch.FindTarget(ctx, p.Workspace, store.Line{}); err != nil {
		return err
	}
	if p.target, err = branch.FindTarget(ctx, p.Workspace, p.wt.Line); err != nil {
		return err
	}
	isEmpty, _ := p.Git().ContainsIfSet(ctx, p.Commit, cmp.Or(p.target.Remote...))
	switch {
	case p.Remote == "":
		return fault.New(fault.Usage, "the repository has no remote").Try("add one with 'git remote add origin URL'")
	case !p.Git().ValidBranch(ctx, p.Branch):
		return fault.New(fault.BadName, "%q is not a valid branch name", p.Branch).Try("name another with --head")
	case p.Branch == p.target.Name || p.Branch == p.defaultBranch.Name:
		return fault.New(fault.Usage, "publishing as %s would push to the target itself", p.Branch).
			Try("name another branch with --head")
	case isEmpty:
		return fault.New(fault.Usage, "%s has no commits that %s lacks", p.Name, p.target.Upstream).
			Try("commit its work first")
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

// findRequest reads the user's words, which may name the project, and looks for the branch's request there.
func (p *publishing) findRequest(ctx context.Context) (*search, error) {
	usual, err := p.finder.projectAt(ctx, remoteSide{remote: p.projectRemote()})
	if err != nil {
		return nil, err
	}
	if p.words, err = readWords(usual.program, p.options.Words); err != nil {
		return nil, err
	}
	p.to.Project = cmp.Or(p.words.project, p.to.Project)
	s, err := p.finder.searchFor(ctx, p.wt.Record, p.to, Load(p.Workspace))
	if err != nil {
		return nil, err
	}
	s.commit = p.Commit
	p.Project = new(s.head.project.String())
	if err := p.finder.lookUp(ctx, s); err != nil {
		return nil, err
	}
	if s.found != nil {
		p.Request = &s.found.Request
	}
	return s, nil
}

func (p *publishing) projectRemote() string {
	remote, _ := branch.ProjectOf(p.Workspace, p.wt.Line)
	return remote
}

// checkNoSecondRequest refuses to publish a checked-out request under a new name, unless the user has given one.
func (p *publishing) checkNoSecondRequest(forgeErr error) error {
	isCheckedOut := p.wt.PR != 0 && p.wt.BaseRef == branch.PullRequestBase(p.wt.PR)
	isNamed := p.options.Head != "" || p.wt.Published.Branch != ""
	if !isCheckedOut || isNamed || p.Request != nil {
		return nil
	}
	if forgeErr != nil {
		return forgeErr
	}
	const problem = "%s was made from pull request %d, and publishing it as %s would open a second one"
	return fault.New(fault.Refused, problem, p.Name, p.wt.PR, p.Branch).
		Try("if that request's branch is on %s, name it with --head; any other name opens a new request", p.Remote)
}

// submit opens the pushed branch's request, or updates the one that is open, and reads its new state.
func (p *publishing) submit(ctx context.Context, s *search) error {
	forge := s.head.project.client(p.Workspace)
	if p.Request == nil || !p.Request.isOpen() {
		p.Request, s.number = nil, 0
		if err := forge.create(ctx, p.propose(ctx, s.head), p.words.create); err != nil {
			return err
		}
		p.Created = true
	} else if err := p.update(ctx, forge); err != nil {
		return err
	}
	if err := p.finder.lookUp(ctx, s); err != nil {
		return err
	}
	if s.found == nil {
		p.Warn("%s shows no request for %s yet; 'git agent-wt list --fetch' looks again", s.head.project, p.Branch)
	} else {
		p.Request = &s.found.Request
		// A forge takes a moment to see a push. Until then it shows the checks of the earlier commit.
		if isStale := s.found.Commit != "" && s.found.Commit != p.Commit; isStale && p.Request.CI != nil {
			p.Request.CI = new(ciPending)
		}
	}
	return remember(ctx, p.Workspace, false, s)
}

func (p *publishing) update(ctx context.Context, forge client) error {
	if len(p.words.createOnly) > 0 {
		p.Note("request %d exists, so this has no effect: %s", p.Request.Number, phrase.Few(p.words.createOnly))
	}
	if len(p.words.update) == 0 {
		return nil
	}
	return forge.update(ctx, p.Request.Number, p.words.update)
}
