package dashboard

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// reader has the work that needs the repository. It runs outside the loop that draws.
type reader struct {
	list   func(quick bool) ([]row, error)
	show   func(row, subject) (tea.Cmd, context.CancelFunc)
	verify func(row) error
	edit   func(r row, file string) finished
}

func newReader(ctx context.Context, repo *repository, team string) reader {
	return reader{
		list: func(quick bool) ([]row, error) { return repo.list(ctx, overview.ListOptions{Quick: quick, Team: team}) },
		show: func(r row, of subject) (tea.Cmd, context.CancelFunc) { return startPreview(ctx, r, of) },
		verify: func(r row) error {
			_, _, err := r.find(ctx)
			return err
		},
		edit: func(r row, file string) finished { return runEditor(ctx, r, file) },
	}
}

func (r *repository) list(ctx context.Context, options overview.ListOptions) (rows []row, err error) {
	if !options.Quick { // settings and git's config may have changed
		if _, err := r.loc.Reload(ctx); err != nil {
			return nil, err
		}
	}
	listing, err := overview.List(ctx, r.loc, options)
	if err != nil {
		return nil, err
	}
	for _, one := range listing.RowsWithFailedTasks() {
		rows = append(rows, row{one, r})
	}
	return rows, nil
}

type listRead struct {
	rows []row
	err  error
	took time.Duration
}

type (
	quickRead listRead
	fullRead  listRead
)

func (r reader) timed(quick bool) listRead {
	began := time.Now()
	rows, err := r.list(quick)
	return listRead{rows, err, time.Since(began)}
}

// schedule decides when the next full read is due. It limits git to a small share of the time, and to less while
// nothing changes.
type schedule struct {
	isRunning, isUrgent, sawChange bool
	endedAt                        time.Time
	took                           time.Duration
}

func (s schedule) isDue() bool {
	pause := max(5*time.Second, 150*s.took)
	if s.sawChange {
		pause = max(time.Second, 10*s.took)
	}
	return !s.isRunning && (s.isUrgent || time.Since(s.endedAt) > pause)
}

func (m *model) readQuick(after time.Duration) tea.Cmd {
	r := m.reader
	return tea.Tick(after, func(time.Time) tea.Msg { return quickRead(r.timed(true)) })
}

func (m *model) refreshFull() tea.Cmd {
	if !m.schedule.isDue() {
		return nil
	}
	m.schedule = schedule{isRunning: true}
	r := m.reader
	return func() tea.Msg { return fullRead(r.timed(false)) }
}

func (m *model) takeQuick(read quickRead) tea.Cmd {
	if read.err == nil {
		isQuiet := slices.EqualFunc(m.quick, read.rows, isAtRest)
		m.schedule.sawChange = m.schedule.sawChange || !isQuiet
		m.quick = read.rows
		m.arrange()
	}
	// Pause for longer after a slow read. With hundreds of worktrees, even quick reads would keep a core busy.
	pause := min(max(600*time.Millisecond, 60*read.took), 900*time.Millisecond)
	return tea.Batch(m.readQuick(pause), m.refreshFull(), m.refreshPreview())
}

// isAtRest reports whether two quick reads give no sign that a row has changed.
func isAtRest(before, now row) bool {
	return before.key() == now.key() && before.Headline() == now.Headline() && !now.Activity.Is(activity.Working) &&
		phrase.Or(before.Head, "") == phrase.Or(now.Head, "") &&
		phrase.Or(before.LastActiveAt, time.Time{}).Equal(phrase.Or(now.LastActiveAt, time.Time{}))
}

func (m *model) takeFull(read fullRead) tea.Cmd {
	m.schedule.isRunning = false
	m.schedule.endedAt = time.Now()
	m.schedule.took = read.took
	if read.err != nil {
		result := failure(read.err)
		result.command = "list"
		m.showOutcome(result)
		return nil
	}
	m.full = map[rowKey]row{}
	for _, r := range read.rows {
		m.full[r.key()] = r
	}
	m.arrange()
	m.preview.isStale = true
	return m.refreshPreview()
}
