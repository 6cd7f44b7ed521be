package dashboard

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/ui/repos"
)

const (
	// longestRest is how long the quick reads of a repository may be skipped.
	longestRest = 5 * time.Second
	// settling is how long a stamp must have stood before it is trusted. On a filesystem with coarse times, a second
	// change soon after the first leaves the stamp as it is.
	settling = 2 * time.Second
)

// feed does the quick reads of one repository, outside the loop that draws. Only one read uses it at a time.
type feed struct {
	// entry is the repository's entry in the user's list. It is nil without --all-repos.
	entry *store.Repository
	cwd   string
	team  string
	// last is the latest read that was not skipped, which began at readAt.
	last   quickRead
	readAt time.Time
	// stamp is the store's stamp, which was first seen at stampedAt.
	stamp     store.Stamp
	stampedAt time.Time
}

// quickRead is what a repository's records say.
type quickRead struct {
	listRead
	// repo is nil if the repository could not be opened, and opened is also nil without --all-repos.
	repo   *repository
	opened *repos.Repository
}

// read lists the rows without git. While the repository is at rest, it mostly repeats the last read. sharing is the
// number of repositories that share the time that reading may take.
func (f *feed) read(ctx context.Context, sharing int) quickRead {
	if f.last.repo == nil {
		opened, err := repos.Open(ctx, *f.entry, f.cwd)
		if err != nil {
			return quickRead{listRead: listRead{err: err}}
		}
		f.last = quickRead{repo: &repository{loc: opened.Location, dir: opened.Dir}, opened: opened}
		f.readAt = time.Time{}
	}
	stamp, err := f.last.repo.loc.Store.Stamp()
	if err != nil && f.entry != nil { // opening it again says what has become of it
		f.last = quickRead{}
		_, why := repos.Open(ctx, *f.entry, f.cwd)
		return quickRead{listRead: listRead{err: cmp.Or(why, err)}}
	}
	if !stamp.Equal(f.stamp) {
		f.stamp, f.stampedAt = stamp, time.Now()
	}
	if !f.mayRest(sharing) {
		f.readAt = time.Now()
		f.last.listRead = f.last.repo.list(ctx, overview.ListOptions{Quick: true, Team: f.team})
		if f.entry != nil && repos.LacksTeam(f.last.err, overview.ListOptions{Team: f.team}) {
			f.last.err = nil
		}
	}
	return f.last
}

// mayRest reports whether this read can be skipped. That is so for a while if no record was written and no agent is
// busy. The slower a repository is to read, the longer it rests.
func (f *feed) mayRest(sharing int) bool {
	rest := min(400*time.Duration(sharing)*f.last.took, longestRest)
	isBusy := func(r row) bool { return r.Activity.IsBusy() }
	isUnchanged := f.readAt.Sub(f.stampedAt) > settling
	return isUnchanged && f.last.err == nil && time.Since(f.readAt) < rest && !slices.ContainsFunc(f.last.rows, isBusy)
}
