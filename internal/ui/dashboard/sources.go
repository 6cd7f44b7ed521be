package dashboard

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/ui/repos"
)

// How long a read may take before its repository is reported: a quick read, and one with git.
const (
	quickPatience = 3 * time.Second
	fullPatience  = 10 * time.Second
)

// source is what the dashboard knows of one repository.
type source struct {
	feed *feed
	// quick is the latest read without git.
	quick quickRead
	// askedAt is when the next such read starts. It is zero while none is planned or running.
	askedAt time.Time
	// full holds the slower rows that need git.
	full     map[rowKey]row
	fullErr  error
	schedule schedule
}

func (s *source) hangs() bool { return !s.askedAt.IsZero() && time.Since(s.askedAt) > quickPatience }

// problem returns why the repository's rows are missing or incomplete, or nil.
func (s *source) problem() error {
	switch {
	case s.hangs():
		return repos.NoAnswer()
	case errors.Is(s.quick.err, repos.ErrForgotten):
		return nil
	case s.schedule.isRunning && time.Since(s.schedule.beganAt) > fullPatience:
		return repos.TooSlow()
	}
	return cmp.Or(s.quick.err, s.fullErr)
}

// follow gives each entry of the user's list a source. An entry that has a source already keeps it.
func (m *model) follow(entries []*store.Repository) {
	sources := make([]*source, len(entries))
	for i, entry := range entries {
		if at := slices.IndexFunc(m.sources, func(s *source) bool { return *s.feed.entry == *entry }); at >= 0 {
			sources[i] = m.sources[at]
		} else {
			sources[i] = &source{feed: &feed{entry: entry, cwd: m.cwd, team: m.Team}}
		}
	}
	m.sources = sources
}

// chooseSources decides whose rows are shown. It leaves out a second spelling of a repository, and a repository that
// cannot be read, since a key would hang or fail there.
func (m *model) chooseSources() {
	if !m.allRepos {
		m.shown = m.sources
		return
	}
	m.shown, m.problems = nil, slices.Clone(m.listProblems)
	var dirs []string
	for _, s := range m.sources {
		isSame := func(other *source) bool { return other.quick.opened.Is(s.quick.opened) }
		if s.quick.opened != nil && slices.ContainsFunc(m.shown, isSame) {
			continue
		}
		if err := s.problem(); err != nil {
			m.problems = append(m.problems, repos.Problem{Repo: &s.feed.entry.Dir, Error: fault.From(err)})
		}
		if s.quick.opened != nil && s.quick.err == nil && !s.hangs() {
			m.shown, dirs = append(m.shown, s), append(dirs, s.quick.repo.dir)
		}
	}
	for _, s := range m.shown {
		s.quick.repo.name = repos.ShortName(s.quick.repo.dir, dirs)
	}
}

// problemLines reports the repositories that cannot be read, below the list.
func (m *model) problemLines() (lines []string) {
	const most = 3
	for i, problem := range m.problems {
		text := problem.String()
		if problem.Repo != nil {
			text = fmt.Sprintf("%s: %s", repos.ShortName(*problem.Repo, m.listedDirs()), problem.Error.Message)
		}
		if i == most-1 && len(m.problems) > most {
			text = fmt.Sprintf("%d more problems; 'git agent-wt list --all-repos' names them", len(m.problems)-i)
		}
		if i < most {
			lines = append(lines, cell{" ! " + oneLine(text), yellow}.fit(m.width))
		}
	}
	return lines
}

func (m *model) listedDirs() (dirs []string) {
	for _, s := range m.sources {
		dirs = append(dirs, s.feed.entry.Dir)
	}
	return dirs
}

// homeRepo returns the repository in which to start an agent when no row is selected: the user's own, or else the
// first. It returns nil if there is none.
func (m *model) homeRepo() *repository {
	if len(m.shown) == 0 {
		return nil
	}
	at := slices.IndexFunc(m.shown, func(s *source) bool {
		return m.caller.Loc != nil && s.quick.repo.loc.Store == m.caller.Loc.Store
	})
	return m.shown[max(at, 0)].quick.repo
}

// nextRepo returns the repository that follows another, and the first after the last.
func (m *model) nextRepo(repo *repository) *repository {
	if len(m.shown) == 0 {
		return repo
	}
	at := slices.IndexFunc(m.shown, func(s *source) bool { return s.quick.repo == repo })
	return m.shown[(at+1)%len(m.shown)].quick.repo
}

// label names a row for the user. Under --all-repos it names the repository too.
func (k rowKey) label() string {
	if k.repo == nil || k.repo.name == "" {
		return k.name
	}
	return strings.TrimSpace(k.name + " in " + k.repo.name)
}
