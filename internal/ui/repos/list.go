package repos

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// How long List goes on waiting after the last answer of any repository. Measuring and fetching get longer.
const (
	patience     = 5 * time.Second
	longPatience = time.Minute
)

// Section is the listing of one repository.
type Section struct {
	*Repository
	Listing *overview.Listing
	// IsQuick is whether the listing lacks what needs git.
	IsQuick bool
}

// answer is the best that is known of a repository so far. Its error is what to report if no later answer comes.
type answer struct {
	Section
	at      int
	err     error
	isFinal bool
}

// List lists every repository, in order of its directory. One that fails is a problem, and does not hide the others.
func List(ctx context.Context, caller Caller, options overview.ListOptions) ([]Section, []Problem, error) {
	entries, problems := Known(caller.Entry)
	answers := gather(ctx, entries, caller.Cwd, options)
	var sections []Section
	var seen []*Repository
	var unknownTeam error
	for at, one := range answers {
		if errors.Is(one.err, ErrForgotten) || one.Repository != nil && slices.ContainsFunc(seen, one.Is) {
			continue
		}
		dir := entries[at].Dir
		if one.Repository != nil {
			seen, dir = append(seen, one.Repository), one.Dir
		}
		if one.Listing != nil {
			sections = append(sections, one.Section)
		}
		if one.Repository != nil && LacksTeam(one.err, options) {
			unknownTeam = one.err
		} else if one.err != nil {
			problems = append(problems, Problem{Repo: &dir, Error: fault.From(one.err)})
		}
	}
	if len(sections) == 0 && unknownTeam != nil {
		return nil, problems, unknownTeam
	}
	return sections, problems, ctx.Err()
}

// LacksTeam reports whether a listing failed only because the team has no tasks in that repository.
func LacksTeam(err error, options overview.ListOptions) bool {
	return options.Team != "" && fault.Is(err, fault.NotFound)
}

// gather returns the latest answer of each entry, once all are final or the rest have been silent for too long.
func gather(ctx context.Context, entries []*store.Repository, cwd string, options overview.ListOptions) []answer {
	ctx, cancel := context.WithCancel(ctx)
	var readers sync.WaitGroup
	defer func() {
		cancel()
		awaitBriefly(&readers) // for the gits that hang to be ended
	}()
	const answersEach = 2
	arrivals := make(chan answer, answersEach*len(entries))
	answers := make([]answer, len(entries))
	for at, entry := range entries {
		answers[at].err = NoAnswer()
		readers.Go(func() { read(ctx, *entry, cwd, options, answer{at: at}, arrivals) })
	}
	isOpen := func(a answer) bool { return !a.isFinal }
	isAtWork := func(a answer) bool { return !a.isFinal && a.Listing != nil }
	for slices.ContainsFunc(answers, isOpen) {
		limit := patience
		if (options.Size || options.Fetch) && slices.ContainsFunc(answers, isAtWork) {
			limit = longPatience
		}
		select {
		case one := <-arrivals:
			answers[one.at] = one
		case <-time.After(limit):
			return answers
		case <-ctx.Done():
			return answers
		}
	}
	return answers
}

// read first sends what the records say, so that there is something to show if git hangs. Then it sends the rest.
func read(ctx context.Context, entry store.Repository, cwd string, options overview.ListOptions, a answer,
	to chan<- answer,
) {
	quick := overview.ListOptions{All: options.All, Team: options.Team, Quick: true}
	a.IsQuick = true
	if a.Repository, a.err = Open(ctx, entry, cwd); a.err == nil {
		a.Listing, a.err = overview.List(ctx, a.Location, quick)
	}
	if a.err == nil && options != quick {
		a.err = TooSlow()
		to <- a
		endTurn := awaitTurn(ctx)
		defer endTurn()
		var full *overview.Listing
		if full, a.err = overview.List(ctx, a.Location, options); a.err == nil {
			full.Disk.NameRepository(a.Dir)
			a.Listing, a.IsQuick = full, options.Quick
		}
	}
	a.isFinal = true
	to <- a
}

func awaitBriefly(group *sync.WaitGroup) {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(200 * time.Millisecond):
	}
}
