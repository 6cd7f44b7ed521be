package activity

import (
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/sys/tmux"
)

// How long a working agent may give no sign before it counts as silent.
// The limit is shorter for a client in a pane, which redraws its screen all the time while it works.
const (
	silentAfter       = 2 * time.Minute
	screenSilentAfter = 15 * time.Second
)

// Now returns the agent's present activity, or nil if the agent died before it had finished.
// log is the file with the agent's output, or "".
func (r *Report) Now(log string) *Activity {
	switch {
	case r == nil:
		return nil
	case r.State == Done && !r.MayWake:
		return &r.Activity
	case r.Process.Life() == proc.Dead:
		return r.lastWords()
	}
	present := r.withUntoldEnding()
	now := present.Activity
	if len(present.Questions) > 0 {
		now = present.sumUp(present.stillOpen())
	}
	if now.State != Working {
		return &now
	}
	// No hook tells when a question is answered, so without a log there is no time from which to count.
	if r.State == Waiting && log == "" {
		return &now
	}
	lastSign := slices.MaxFunc([]time.Time{r.At, disk.ModTime(log)}, time.Time.Compare)
	limit := silentAfter
	if r.FromHooks && r.Pane.ID != "" && log != "" {
		limit = screenSilentAfter
	}
	if time.Since(lastSign) <= limit {
		return &now
	}
	quiet := Activity{State: Silent, Since: lastSign.UTC().Truncate(time.Second)}
	// A client may stop at a menu of its own, such as for a quota that is used up.
	if r.OwnsPane {
		if screen := r.look(); screen.HasMenu() {
			quiet.State, quiet.Message = Waiting, phrase.Known(screen.Question)
		}
	}
	return &quiet
}

// lastWords returns the activity of a client that has ended, or nil if it had not finished its turn.
func (r *Report) lastWords() *Activity {
	last := r.Activity
	if r.FromHooks && r.recordedMenu() != "" { // the menu has gone with the client
		last = r.sumUp(nil)
	}
	if last.State != Done {
		return nil
	}
	return &Activity{State: Done, Since: last.Since, Message: last.Message}
}

// Pending returns the questions that wait for an answer. The first is the one on the screen. r may be nil.
func (r *Report) Pending() (questions []agent.Question) {
	if r == nil || r.Process.Life() == proc.Dead {
		return nil
	}
	for _, open := range r.withUntoldEnding().stillOpen() {
		questions = append(questions, open.Question)
	}
	return questions
}

// Failure returns the error on which the latest turn has ended, or "". r may be nil.
func (r *Report) Failure() string {
	if r == nil {
		return ""
	}
	if turn := r.withUntoldEnding().Turn; turn.State == Waiting {
		return turn.Message
	}
	return ""
}

// untoldEnding returns the end of the turn if the client has written it to the transcript since its last hook.
func (r *Report) untoldEnding() agent.Meaning {
	if r.Turn.State != Working || !disk.ModTime(r.Transcript).After(r.At) {
		return agent.Meaning{}
	}
	return r.client().Ending(r.Transcript)
}

// withUntoldEnding returns the report as it would be if a hook had told of that ending.
func (r *Report) withUntoldEnding() *Report {
	ending := r.untoldEnding()
	if ending.Status == agent.Unknown {
		return r
	}
	ended := *r
	ended.Since = disk.ModTime(r.Transcript).UTC().Truncate(time.Second)
	ended.apply("", ending)
	ended.Turn.IsUntold = ending.Status == agent.Finished
	return &ended
}

// IsInterrupted reports an agent that is idle because the user has stopped its turn, although no hook has said so.
// r may be nil.
func (r *Report) IsInterrupted() bool {
	if r == nil {
		return false
	}
	present := r.withUntoldEnding()
	return present.Turn.IsUntold && present.IsIdle()
}

// ClientPane returns the pane of a live agent that was not started as a task. A task's report is not used, because a
// background task inherits the variables of its caller's pane. r may be nil.
func (r *Report) ClientPane() tmux.Pane {
	if r == nil || r.Task != "" || r.Subagent != "" || r.Process.Life() != proc.Alive {
		return tmux.Pane{}
	}
	return r.Pane
}
