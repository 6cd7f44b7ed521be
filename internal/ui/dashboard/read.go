package dashboard

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// reader reads the repository, outside the loop that draws.
type reader struct {
	list func(quick bool) ([]overview.Row, error)
	show func(row overview.Row, wantsDiff bool) preview
}

func newReader(ctx context.Context, loc *workspace.Location, team string) reader {
	return reader{
		list: func(quick bool) ([]overview.Row, error) {
			if !quick { // settings and git's config may have changed
				if _, err := loc.Reload(ctx); err != nil {
					return nil, err
				}
			}
			listing, err := overview.List(ctx, loc, overview.ListOptions{Quick: quick, Team: team})
			if err != nil {
				return nil, err
			}
			return listing.RowsWithFailedTasks(), nil
		},
		show: func(row overview.Row, wantsDiff bool) preview { return readPreview(ctx, loc, row, wantsDiff) },
	}
}

type listRead struct {
	rows []overview.Row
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
		isQuiet := slices.EqualFunc(m.quick, read.rows, func(before, now overview.Row) bool {
			return before.Name == now.Name && before.Headline() == now.Headline() && !now.Activity.Is(activity.Working) &&
				phrase.Or(before.Head, "") == phrase.Or(now.Head, "") && phrase.Or(before.LastActiveAt, time.Time{}).Equal(phrase.Or(now.LastActiveAt, time.Time{}))
		})
		m.schedule.sawChange = m.schedule.sawChange || !isQuiet
		m.quick = read.rows
		m.arrange()
	}
	// Pause for longer after a slow read. With hundreds of worktrees, even quick reads would keep a core busy.
	pause := min(max(600*time.Millisecond, 60*read.took), 900*time.Millisecond)
	commands := []tea.Cmd{m.readQuick(pause), m.refreshFull()}
	if m.preview.name != m.selected || m.preview.kind != "diff" {
		commands = append(commands, m.refreshPreview())
	}
	return tea.Batch(commands...)
}

func (m *model) takeFull(read fullRead) {
	m.schedule.isRunning = false
	m.schedule.endedAt = time.Now()
	m.schedule.took = read.took
	if read.err != nil {
		m.outcome = finished{lines: []string{read.err.Error()}, hasFailed: true}
		return
	}
	m.full = map[string]overview.Row{}
	for _, row := range read.rows {
		m.full[row.Name] = row
	}
	m.arrange()
}

// preview is the selected worktree's screen, log or diff.
type preview struct {
	name, kind string
	lines      []string
}

func (m *model) refreshPreview() tea.Cmd {
	if m.cursor() < 0 {
		return nil
	}
	r, row, wantsDiff := m.reader, m.rows[m.cursor()], m.wantsDiff
	if m.preview.name != row.Name {
		m.preview = preview{name: row.Name, kind: "diff"}
	}
	return func() tea.Msg { return r.show(row, wantsDiff) }
}

// diffing lets one diff run at a time. latestDiff numbers the requests, so that outdated requests are skipped while a
// key is held down.
var (
	diffing    sync.Mutex
	latestDiff atomic.Int64
)

func readPreview(ctx context.Context, loc *workspace.Location, row overview.Row, wantsDiff bool) preview {
	if row.Pane.ID != "" && !wantsDiff {
		if screen, err := row.Pane.Screen(ctx); err == nil {
			return preview{row.Name, "screen", activity.Lines(screen)}
		}
	}
	if t := row.BackgroundTask; t != nil && t.LogPath != nil && !wantsDiff {
		return preview{row.Name, "log", activity.Lines(disk.Tail(*t.LogPath, 16<<10))}
	}
	turn := latestDiff.Add(1)
	diffing.Lock()
	defer diffing.Unlock()
	if turn != latestDiff.Load() {
		return preview{}
	}
	text, err := readDiff(ctx, loc, row.Name)
	if err != nil {
		text = err.Error()
	}
	return preview{row.Name, "diff", activity.Lines(cmp.Or(text, "no changes"))}
}

// readDiff returns the start of a worktree's diff, which is enough to fill a screen.
func readDiff(ctx context.Context, loc *workspace.Location, name string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	w, err := loc.Load(ctx)
	if err != nil {
		return "", err
	}
	cmd := proc.Command(ctx, w.RepoDir(), append(git.Environ(), proc.ObserverEnv), self, "diff", name, "--no-color", "--no-ext-diff", "--stat", "--patch")
	output, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return "", err
	}
	text, err := io.ReadAll(io.LimitReader(output, 32<<10))
	_ = output.Close()
	_ = cmd.Wait() // its failure is in the text
	return string(text), err
}
