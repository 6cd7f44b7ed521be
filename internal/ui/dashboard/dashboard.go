// Package dashboard is the live screen of watch.
//
// The dashboard itself only reads. A key that changes something runs one of this program's commands, so the command's
// safety checks apply.
package dashboard

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/ui/app"
	"github.com/agent-wt/git-agent-wt/internal/ui/repos"
)

// Options are the flags of watch.
type Options struct {
	Team         string
	CanMoveShell bool
}

// Choice is the worktree that the user has chosen to go to.
type Choice struct {
	Name string
	// Dir and Store say which repository it belongs to.
	Dir   string
	Store store.Store
	// From is where the user stands.
	From string
}

// Run shows one repository until the user leaves the dashboard, and returns their choice, or nil.
func Run(ctx context.Context, w *workspace.Workspace, options Options) (*Choice, error) {
	// Work from the repository's directory, since the caller's may be removed. Discard notes, which would garble the
	// screen.
	loc, err := app.Open(ctx, w.RepoDir(), workspace.Console{})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := newModel(ctx, repos.Caller{Cwd: w.Cwd}, options)
	only := &source{feed: &feed{team: options.Team, last: quickRead{repo: &repository{loc: loc, dir: w.RepoDir()}}}}
	if only.quick = only.feed.read(ctx, 1); only.quick.err != nil {
		return nil, only.quick.err
	}
	m.sources = []*source{only}
	return m.run(ctx)
}

// RunOnAllRepos is Run for every repository on the user's list.
func RunOnAllRepos(ctx context.Context, caller repos.Caller, options Options) (*Choice, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := newModel(ctx, caller, options)
	m.allRepos = true
	entries, _ := repos.Known(caller.Entry) // each round of reads reports its problems
	m.follow(entries)
	first := m.reader.ask(m.sources, len(m.sources))
	for _, s := range m.sources {
		s.askedAt = time.Now()
	}
	for _, one := range first.answers {
		m.note(one)
	}
	m.lateAtStart = first.late
	return m.run(ctx)
}

func newModel(ctx context.Context, caller repos.Caller, options Options) *model {
	m := &model{Options: options, cwd: caller.Cwd, caller: caller, busy: map[rowKey]string{}, width: 80, height: 24}
	m.reader = newReader(ctx, options.Team)
	m.preview.pager = newPager(diffKind, document{})
	return m
}

func (m *model) run(ctx context.Context) (*Choice, error) {
	defer func() { m.preview.close() }()
	m.arrange()
	_, err := tea.NewProgram(m, tea.WithContext(ctx), tea.WithFPS(framesPerSecond)).Run()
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
	prompting
	confirming
	helping
)

// layout says whether the list or the panel below it has the focus, and whether the panel fills the screen.
type layout int

const (
	listFocused layout = iota
	panelFocused
	fullPanel
)

type model struct {
	Options
	reader reader
	// cwd is where the user stands, and caller has their repository under --all-repos.
	cwd      string
	caller   repos.Caller
	allRepos bool
	// sources has every repository, and shown those whose rows are in the list.
	sources, shown []*source
	// problems says what keeps rows out of the list. Those in listProblems concern the user's list of repositories.
	problems, listProblems []repos.Problem
	// lateAtStart waits for the repositories that missed the first screen.
	lateAtStart   []tea.Cmd
	width, height int
	// quick holds the rows of all repositories that are read often, without git.
	quick []row
	// rows combines them with what git has said, filtered and sorted for display.
	rows []row
	// selected names a row, so the selection stays on that row when the order changes.
	selected rowKey
	mode     mode
	layout   layout
	input    line
	filter   string
	// pending is the action that waits for a yes. pendingRow is the row that a yes or a typed line is meant for.
	pending      action
	pendingRow   row
	unsentPrompt string
	// busy has the command that runs for each row.
	busy map[rowKey]string
	// notice takes the place of the key bar until the next key.
	notice  string
	outcome outcome
	help    *pager
	preview preview
	// wants is the kind of preview that the user has asked for, or "".
	wants  kind
	chosen *Choice
}

func (m *model) Init() tea.Cmd {
	const firstScreen = 3 * time.Second / framesPerSecond // git's work must not hold it up
	return tea.Batch(append(m.lateAtStart, m.poll(firstScreen))...)
}

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	var next tea.Cmd
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = message.Width, message.Height
		return m, nil
	case tea.KeyPressMsg:
		next = m.press(message)
	case tea.PasteMsg:
		m.edit(tea.Key{Text: message.Content})
	case polled:
		next = m.takePoll(message)
	case answer:
		next = m.takeLate(message)
	case fullRead:
		next = m.takeFull(message)
	case previewRead:
		next = m.takePreview(message)
	case finished:
		m.takeFinished(message)
	default:
		return m, nil
	}
	return m, tea.Batch(next, m.updatePreview())
}

// arrange joins the quick reads with the full ones, and filters and sorts the rows.
func (m *model) arrange() {
	at := max(m.cursor(), 0)
	m.chooseSources()
	m.quick, m.rows = m.quick[:0], m.rows[:0]
	judged := map[*repository]map[rowKey]row{}
	for _, s := range m.shown {
		m.quick = append(m.quick, s.quick.rows...)
		judged[s.quick.repo] = s.full
	}
	for _, r := range m.quick {
		if full, known := judged[r.repo][r.key()]; known && full.WorktreeID == r.WorktreeID {
			full.Activity = r.Activity
			full.Agent = r.Agent
			full.Pane = r.Pane
			full.Task = r.Task
			full.LastTask = r.LastTask
			full.BackgroundTask = r.BackgroundTask
			full.URL = r.URL
			full.PostStart = r.PostStart
			r = full
		}
		if m.filter == "" || r.matches(m.filter) {
			m.rows = append(m.rows, r)
		}
	}
	slices.SortStableFunc(m.rows, func(a, b row) int { return cmp.Compare(a.urgency(), b.urgency()) })
	if m.cursor() < 0 {
		m.moveTo(at)
		m.layout = listFocused // the user must see that another row is selected
	}
}

func (m *model) setFilter(text string) {
	m.filter = text
	m.arrange()
}

// cursor returns the index of the selected row, or -1.
func (m *model) cursor() int {
	return slices.IndexFunc(m.rows, func(r row) bool { return r.key() == m.selected })
}

// current returns the selected row. There is none in an empty list.
func (m *model) current() (r row, found bool) {
	if at := m.cursor(); at >= 0 {
		return m.rows[at], true
	}
	return row{}, false
}

func (m *model) moveTo(at int) {
	m.selected = rowKey{}
	if len(m.rows) > 0 {
		m.selected = m.rows[min(max(at, 0), len(m.rows)-1)].key()
	}
}
