package dashboard

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/repos"
)

// answer is a quick read on its way to its source.
type answer struct {
	source *source
	quickRead
}

// polled is one round of quick reads. They come in one message, since each message costs a new frame.
type polled struct {
	answers []answer
	// late has a command for each repository that did not answer in time, which waits for its answer.
	late []tea.Cmd
	// entries is the user's list of repositories. It is read only under --all-repos.
	entries  []*store.Repository
	problems []repos.Problem
}

// poll returns the command that reads each repository after a pause, unless its last read has not ended.
func (m *model) poll(pause time.Duration) tea.Cmd {
	var asked []*source
	for _, s := range m.sources {
		if s.askedAt.IsZero() {
			s.askedAt = time.Now().Add(pause)
			asked = append(asked, s)
		}
	}
	r, sharing, allRepos, own := m.reader, len(m.sources), m.allRepos, m.caller.Entry
	return tea.Tick(pause, func(time.Time) tea.Msg {
		round := r.ask(asked, sharing)
		if allRepos {
			round.entries, round.problems = repos.Known(own)
		}
		return round
	})
}

// ask reads the sources side by side, and waits only briefly for a slow one.
func (r reader) ask(sources []*source, sharing int) (round polled) {
	answers := make(chan answer, len(sources))
	for _, s := range sources {
		go func() { answers <- answer{s, r.quick(s.feed, sharing)} }()
	}
	limit := time.After(100 * time.Millisecond)
	for len(round.answers) < len(sources) {
		select {
		case one := <-answers:
			round.answers = append(round.answers, one)
		case <-limit:
			await := func() tea.Msg { return <-answers }
			round.late = slices.Repeat([]tea.Cmd{await}, len(sources)-len(round.answers))
			return round
		}
	}
	return round
}

func (m *model) takePoll(round polled) tea.Cmd {
	for _, one := range round.answers {
		m.note(one)
	}
	if m.allRepos {
		m.listProblems = round.problems
		m.follow(round.entries)
	}
	m.arrange()
	// Pause for longer after slow reads. With hundreds of worktrees, even quick reads would keep a core busy.
	var took time.Duration
	for _, s := range m.shown {
		took += s.quick.took
	}
	pause := min(max(600*time.Millisecond, 60*took), 900*time.Millisecond)
	return tea.Batch(append(round.late, m.poll(pause), m.refreshFull(), m.refreshPreview())...)
}

// takeLate takes an answer that has missed its round.
func (m *model) takeLate(one answer) tea.Cmd {
	m.note(one)
	m.arrange()
	return m.refreshFull()
}

func (m *model) note(one answer) {
	s := one.source
	s.askedAt = time.Time{}
	if one.err != nil && !m.allRepos { // the full read reports it
		return
	}
	isQuiet := slices.EqualFunc(s.quick.rows, one.rows, isAtRest)
	s.schedule.sawChange = s.schedule.sawChange || !isQuiet
	s.quick = one.quickRead
}

// isAtRest reports whether two quick reads give no sign that a row has changed.
func isAtRest(before, now row) bool {
	return before.key() == now.key() && before.Headline() == now.Headline() && !now.Activity.Is(activity.Working) &&
		phrase.Or(before.Head, "") == phrase.Or(now.Head, "") &&
		phrase.Or(before.LastActiveAt, time.Time{}).Equal(phrase.Or(now.LastActiveAt, time.Time{}))
}
