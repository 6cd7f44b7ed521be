package dashboard

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agent-wt/git-agent-wt/internal/report/overview"
)

// reader has the work that needs a repository. It runs outside the loop that draws.
type reader struct {
	quick  func(f *feed, sharing int) quickRead
	full   func(*repository) listRead
	show   func(row, subject) (tea.Cmd, context.CancelFunc)
	verify func(row) error
	edit   func(r row, file string) finished
}

func newReader(ctx context.Context, team string) reader {
	return reader{
		quick: func(f *feed, sharing int) quickRead { return f.read(ctx, sharing) },
		full:  func(repo *repository) listRead { return repo.list(ctx, overview.ListOptions{Team: team}) },
		show:  func(r row, of subject) (tea.Cmd, context.CancelFunc) { return startPreview(ctx, r, of) },
		verify: func(r row) error {
			_, _, err := r.find(ctx)
			return err
		},
		edit: func(r row, file string) finished { return runEditor(ctx, r, file) },
	}
}

type listRead struct {
	rows []row
	err  error
	took time.Duration
}

func (r *repository) list(ctx context.Context, options overview.ListOptions) listRead {
	began := time.Now()
	if !options.Quick { // settings and git's config may have changed
		if _, err := r.loc.Reload(ctx); err != nil {
			return listRead{err: err}
		}
	}
	listing, err := overview.List(ctx, r.loc, options)
	if err != nil {
		return listRead{err: err}
	}
	var rows []row
	for _, one := range listing.RowsWithFailedTasks() {
		rows = append(rows, row{one, r})
	}
	return listRead{rows: rows, took: time.Since(began)}
}
