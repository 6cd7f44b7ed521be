package dashboard

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/ui/repos"
)

// schedule decides when a repository's next full read is due. It limits git to a small share of the time, and to less
// while nothing changes.
type schedule struct {
	isRunning, isUrgent, sawChange bool
	// reads counts the full reads that have begun.
	reads            int
	beganAt, endedAt time.Time
	took             time.Duration
}

// isDue reports whether the next full read may begin. All repositories share the time that git may take, so the
// pause grows with their number. After a change, only the repositories that have changed count.
//
// The first reads come all at once. To spread the later ones evenly, the first pause grows with the repository's
// position among all, which counts from 1.
func (s schedule) isDue(position, all, changed int) bool {
	turns := all
	if s.reads == 1 {
		turns = position
	}
	pause := max(5*time.Second, 150*s.took*time.Duration(turns))
	if s.sawChange {
		pause = max(time.Second, 10*s.took*time.Duration(changed))
	}
	pause = min(pause, max(longestPause, 150*s.took))
	return !s.isRunning && (s.isUrgent || time.Since(s.endedAt) > pause)
}

// longestPause keeps one slow read among many repositories from putting the next off for hours.
const longestPause = 5 * time.Minute

// fullRead is what git says of a repository's worktrees.
type fullRead struct {
	source *source
	listRead
}

// refreshFull starts the full read that has waited longest. Repositories take turns, but a slow one loses its turn.
func (m *model) refreshFull() tea.Cmd {
	const longestTurn = 500 * time.Millisecond
	changed := 0
	for _, s := range m.shown {
		if s.schedule.isRunning && time.Since(s.schedule.beganAt) < longestTurn {
			return nil
		}
		if s.schedule.sawChange {
			changed++
		}
	}
	var due []*source
	for i, s := range m.shown {
		if s.schedule.isDue(i+1, len(m.shown), changed) {
			due = append(due, s)
		}
	}
	if len(due) == 0 {
		return nil
	}
	s := slices.MinFunc(due, func(a, b *source) int { return a.schedule.endedAt.Compare(b.schedule.endedAt) })
	s.schedule = schedule{isRunning: true, beganAt: time.Now(), reads: s.schedule.reads + 1}
	r, repo := m.reader, s.quick.repo
	return func() tea.Msg { return fullRead{s, r.full(repo)} }
}

func (m *model) takeFull(read fullRead) tea.Cmd {
	s := read.source
	s.schedule.isRunning = false
	s.schedule.endedAt = time.Now()
	s.schedule.took = read.took
	s.fullErr = read.err
	switch {
	case read.err == nil:
		s.full = map[rowKey]row{}
		for _, r := range read.rows {
			s.full[r.key()] = r
		}
	case !m.allRepos:
		result := failure(read.err)
		result.command = "list"
		m.showOutcome(result)
	case repos.LacksTeam(read.err, overview.ListOptions{Team: m.Team}):
		s.fullErr = nil
	default:
		s.full = nil
	}
	m.arrange()
	m.preview.isStale = m.preview.isStale || m.selected.repo == s.quick.repo
	return tea.Batch(m.refreshFull(), m.refreshPreview())
}

// hurry makes a repository's full read due, after a command has run there.
func (m *model) hurry(repo *repository) {
	for _, s := range m.shown {
		s.schedule.isUrgent = s.schedule.isUrgent || s.quick.repo == repo
	}
}
