package forge

import (
	"cmp"
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// search is the search for one worktree's request.
type search struct {
	worktreeID string
	// head has no branch in the search for a request that add --pr checked out, whose number is certain.
	head head
	// commit is the branch's tip on the remote.
	commit string
	// number is the request that the worktree had when it was last looked up, or 0.
	number int
	found  *listed
}

// searchFor returns the search for the request of a worktree's branch.
func (f *finder) searchFor(
	ctx context.Context, record *store.Record, to store.Published, cache *Cache,
) (*search, error) {
	pushed, err := f.headOf(ctx, record.Line, to)
	s := &search{worktreeID: record.ID, head: pushed, commit: to.Commit, number: to.Request}
	if known := cache.entryOf(record.ID); known != nil {
		s.number = known.Number
	}
	return s, err
}

// searchForCheckedOut returns the search for the request that a worktree was made from.
func (f *finder) searchForCheckedOut(ctx context.Context, record *store.Record) (*search, error) {
	from, err := f.projectAt(ctx, remoteSide{remote: branch.PullRequestRemote(f.w, record.Line)})
	return &search{worktreeID: record.ID, head: head{project: from}, number: record.PR}, err
}

// lookUp finds the requests of searches in one project. It asks by number where it can, so that the size of the
// project does not matter, and by branch for the worktrees that have no open request.
func (f *finder) lookUp(ctx context.Context, searches ...*search) error {
	forge := searches[0].head.project.client(f.w)
	if err := readNumbers(ctx, forge, searches); err != nil {
		return err
	}
	unsettled := slices.DeleteFunc(slices.Clone(searches), func(s *search) bool {
		return s.head.branch == "" || s.found != nil && s.found.isOpen()
	})
	var discovered []*search
	for batch := range slices.Chunk(unsettled, batchSize) {
		var heads []head
		for _, s := range batch {
			heads = append(heads, s.head)
		}
		requests, err := forge.byHead(ctx, heads)
		if err != nil {
			return err
		}
		for _, s := range batch {
			if number := s.choose(requests); number != 0 && (s.found == nil || number != s.number) {
				s.number = number
				discovered = append(discovered, s)
			}
		}
	}
	return readNumbers(ctx, forge, discovered)
}

// choose returns the number of the branch's open request, or else of a request that ended at the branch's commit.
// A request that ended at another commit may belong to an earlier branch of the same name.
func (s *search) choose(requests []listed) (number int) {
	for _, one := range requests {
		switch {
		case !s.head.has(one):
		case one.isOpen():
			return one.Number
		case one.Commit == s.commit:
			number = cmp.Or(number, one.Number)
		}
	}
	return number
}

// readNumbers fetches the requests that the searches have numbers for. A request counts only if it has the
// search's head, since the number may stem from another project or branch.
func readNumbers(ctx context.Context, forge client, searches []*search) error {
	var numbers []int
	for _, s := range searches {
		s.found = nil
		if s.number != 0 && !slices.Contains(numbers, s.number) {
			numbers = append(numbers, s.number)
		}
	}
	for batch := range slices.Chunk(numbers, batchSize) {
		requests, err := forge.byNumber(ctx, batch)
		if err != nil {
			return err
		}
		for _, s := range searches {
			for _, one := range requests {
				if one.Number == s.number && (s.head.branch == "" || s.head.has(one)) {
					s.found = &one
				}
			}
		}
	}
	return nil
}

// lacksRequest reports whether a head with that branch name has no request yet. The next page may have it.
func lacksRequest(heads []head, name string, requests []listed) bool {
	return slices.ContainsFunc(heads, func(h head) bool {
		return h.branch == name && !slices.ContainsFunc(requests, h.has)
	})
}
