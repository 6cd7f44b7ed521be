// Package dashboard is the live screen of watch.
//
// The dashboard itself only reads. A key that changes something runs one of this program's commands, so the command's
// safety checks apply.
package dashboard

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/app"
)

// Options are the flags of watch.
type Options struct {
	Team         string
	CanMoveShell bool
}

// Run shows the dashboard until the user leaves it, and returns the worktree that they chose to go to, or "".
func Run(ctx context.Context, w *workspace.Workspace, options Options) (string, error) {
	// Work from the repository's directory, since the caller's may be removed. Discard notes, which would garble the
	// screen.
	loc, err := app.Open(ctx, w.RepoDir(), workspace.Console{})
	if err != nil {
		return "", err
	}
	listing, err := overview.List(ctx, loc, overview.ListOptions{Quick: true, Team: options.Team})
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := &model{Options: options, dir: w.RepoDir(), cwd: w.Cwd, quick: listing.RowsWithFailedTasks(), busy: map[string]string{}, width: 80, height: 24}
	m.reader = newReader(ctx, loc, options.Team)
	m.arrange()
	_, err = tea.NewProgram(m, tea.WithContext(ctx), tea.WithFPS(framesPerSecond)).Run()
	if errors.Is(err, tea.ErrProgramKilled) && ctx.Err() != nil || errors.Is(err, tea.ErrInterrupted) {
		err = nil
	}
	return m.chosen, err
}

// framesPerSecond is how often the screen may be drawn. It is high because the first screen waits for a frame.
const framesPerSecond = 100

// mode decides how key presses are handled.
type mode int

const (
	browsing mode = iota
	filtering
	replying
	confirming
	helping
	following
)

type model struct {
	Options
	reader
	// dir is where commands run, and cwd where the user stands.
	dir, cwd      string
	width, height int
	// quick holds the rows that are read often, without git. full holds the slower rows that need git, by name.
	quick []overview.Row
	full  map[string]overview.Row
	// rows combines quick and full, filtered and sorted for display.
	rows []overview.Row
	// selected is a name, so that it stays when the order changes.
	selected string
	mode     mode
	input    line
	filter   string
	// pending is the action that waits for a yes or a reply, and pendingRow the row that it was chosen for.
	pending    action
	pendingRow overview.Row
	// busy has the command that runs for each worktree.
	busy      map[string]string
	outcome   finished
	preview   preview
	wantsDiff bool
	schedule  schedule
	chosen    string
}

func (m *model) Init() tea.Cmd {
	return m.readQuick(3 * time.Second / framesPerSecond) // git's work must not hold up the first screen
}

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = message.Width, message.Height
	case tea.KeyPressMsg:
		return m, m.press(message)
	case tea.PasteMsg:
		m.edit(tea.Key{Text: message.Content})
	case quickRead:
		return m, m.takeQuick(message)
	case fullRead:
		m.takeFull(message)
		return m, m.refreshPreview()
	case preview:
		if message.name == m.selected {
			m.preview = message
		}
	case finished:
		delete(m.busy, message.name)
		m.outcome, m.schedule.isUrgent = message, true
	}
	return m, nil
}

// urgency is a row's sort key. It is lowest for the worktrees that need the user most.
func urgency(row overview.Row) int {
	next := phrase.Or(row.Next, "")
	switch {
	case row.Activity.Is(activity.Waiting):
		return 0
	case row.Activity.Is(activity.Working):
		return 4
	case row.Activity.Is(activity.Silent), hasFailed(row), strings.HasSuffix(next, "paused"), next == "needs sync", next == "check failed":
		return 1
	case row.Activity.Is(activity.Done):
		return 2
	case strings.HasPrefix(next, "ready"):
		return 3
	}
	return 5
}

func (m *model) arrange() {
	at := max(m.cursor(), 0)
	m.rows = nil
	for _, row := range m.quick {
		if full, known := m.full[row.Name]; known {
			full.Activity = row.Activity
			full.Pane = row.Pane
			full.LastTask = row.LastTask
			full.BackgroundTask = row.BackgroundTask
			row = full
		}
		if strings.Contains(strings.ToLower(row.Name+" "+row.Headline()+" "+about(row)), strings.ToLower(m.filter)) {
			m.rows = append(m.rows, row)
		}
	}
	slices.SortStableFunc(m.rows, func(a, b overview.Row) int { return urgency(a) - urgency(b) })
	if m.cursor() < 0 {
		m.moveTo(at)
	}
}

// cursor returns the index of the selected row, or -1.
func (m *model) cursor() int {
	return slices.IndexFunc(m.rows, func(row overview.Row) bool { return row.Name == m.selected })
}

func (m *model) moveTo(at int) {
	m.selected = ""
	if len(m.rows) > 0 {
		m.selected = m.rows[min(max(at, 0), len(m.rows)-1)].Name
	}
}

// hasFailed reports whether the row's task went wrong. A task that the user stopped does not count.
func hasFailed(row overview.Row) bool {
	return row.FailedTask() != nil && row.FailedTask().State != task.Stopped
}
