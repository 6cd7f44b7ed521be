package forge

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// Cache is the worktrees' requests, as the forge last described them.
type Cache struct {
	store.Format
	Requests []entry `json:"requests"`
}

type entry struct {
	listed
	// Worktree is the id of the request's worktree. It is empty in the cache of an earlier release.
	Worktree string `json:"worktree,omitempty"`
}

const cacheKey = "requests"

func caches(w *workspace.Workspace) store.Table[Cache, *Cache] { return store.Open[Cache](w.Store, "") }

// Load returns the cache, which may be empty.
func Load(w *workspace.Workspace) *Cache {
	cache, _ := caches(w).Get(cacheKey) // the next refresh replaces one that is damaged
	return cmp.Or(cache, &Cache{})
}

func (c *Cache) entryOf(worktreeID string) *entry {
	at := slices.IndexFunc(c.Requests, func(one entry) bool { return one.Worktree == worktreeID })
	if at < 0 {
		return nil
	}
	return &c.Requests[at]
}

// Of returns a worktree's request, or nil. pushed is the commit that its branch was last pushed at.
func (c *Cache) Of(w *workspace.Workspace, record *store.Record, pushed string) *Request {
	if known := c.entryOf(record.ID); known != nil {
		return &known.Request
	}
	// An earlier release stored the project's newest requests, and did not say whose they were.
	number := cmp.Or(record.Published.Request, record.PR)
	_, name := branch.PushedTo(w, record)
	for _, one := range c.Requests {
		isOfBranch := pushed != "" && one.Branch == name && (one.Commit == pushed || one.isOpen() && !one.IsFork)
		if one.Worktree == "" && (one.Number == number || number == 0 && isOfBranch) {
			return &one.Request
		}
	}
	return nil
}

// Refresh fetches the requests of our worktrees, and stores them in the cache. A project that does not answer
// keeps what the cache has.
func Refresh(ctx context.Context, w *workspace.Workspace) error {
	f := newFinder(w)
	searches, err := f.searchesForAll(ctx)
	failures := []error{err}
	byProject := map[project][]*search{}
	for _, s := range searches {
		byProject[s.head.project] = append(byProject[s.head.project], s)
	}
	for _, group := range byProject {
		if err := f.lookUp(ctx, group...); err != nil {
			failures = append(failures, err)
			searches = slices.DeleteFunc(searches, func(s *search) bool { return slices.Contains(group, s) })
		}
	}
	failure := errors.Join(failures...)
	return errors.Join(failure, remember(ctx, w, failure == nil, searches...))
}

// searchesForAll returns the searches for each worktree that is pushed or was made from a request, with the first
// error. A worktree that is both has the search for its own branch first.
func (f *finder) searchesForAll(ctx context.Context) (searches []*search, failure error) {
	records, _, err := f.w.Store.Worktrees().All()
	if err != nil || len(records) == 0 {
		return nil, err
	}
	var names []string
	for _, record := range records {
		names = append(names, branch.PushedRef(f.w, record))
	}
	refs, err := f.w.Git().Refs(ctx, names...)
	if err != nil {
		return nil, err
	}
	add := func(s *search, err error) {
		if err == nil {
			searches = append(searches, s)
		}
		failure = cmp.Or(failure, err)
	}
	cache := Load(f.w)
	for i, record := range records {
		if to := lastPush(f.w, record, refs[names[i]].ID); to.Commit != "" {
			add(f.searchFor(ctx, record, to, cache))
		}
		if record.PR != 0 {
			add(f.searchForCheckedOut(ctx, record))
		}
	}
	return searches, failure
}

// lastPush says where a worktree's branch was pushed, by publish or by git. tracked is the commit of its
// remote-tracking ref, if it has one. The result has no commit if the branch was never pushed.
func lastPush(w *workspace.Workspace, record *store.Record, tracked string) store.Published {
	to := record.Published
	to.Remote, to.Branch = branch.PushedTo(w, record)
	to.Commit = cmp.Or(tracked, to.Commit)
	return to
}

// remember stores what the searches found. If they cover all worktrees, it drops every other entry.
func remember(ctx context.Context, w *workspace.Workspace, areComplete bool, searches ...*search) error {
	return w.Store.With(ctx, store.ItemLock("fetch", cacheKey), func() error {
		cache := &Cache{Requests: []entry{}}
		searched := map[string]bool{}
		for _, s := range searches {
			searched[s.worktreeID] = true
			if s.found != nil && cache.entryOf(s.worktreeID) == nil {
				cache.Requests = append(cache.Requests, entry{*s.found, s.worktreeID})
			}
		}
		for _, one := range Load(w).Requests {
			if !areComplete && !searched[one.Worktree] {
				cache.Requests = append(cache.Requests, one)
			}
		}
		return caches(w).Put(cacheKey, cache)
	})
}
