package activity

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/sys/tmux"
)

// Turn is the state of the main agent's own work, apart from questions and subagents.
type Turn struct {
	// State is Waiting for a turn that has ended on an error.
	State   State  `json:"state"`
	Message string `json:"message,omitempty"`
	MayWake bool   `json:"mayWake,omitempty"`
	// IsAhead is true from the start of a session until its first prompt.
	IsAhead bool `json:"isAhead,omitempty"`
	// IsUntold is true for a turn that is done, if only the client's transcript has told of its end.
	IsUntold bool `json:"isUntold,omitempty"`
}

// Asked is a question that no hook has settled. It may have been answered all the same, since most clients fire no
// hook for an answer.
type Asked struct {
	agent.Question
	// HookStart is the start time of the hook that told of the question, in the units of proc.ID.
	HookStart int64 `json:"hookStart,omitempty"`
	// IsPassed is true once the agent that asked has gone on to something else. That usually follows a refusal, so
	// the question then counts only while the screen shows it.
	IsPassed bool `json:"isPassed,omitempty"`
}

// maxOpen limits the questions and the subagents of one report.
const maxOpen = 100

// Source is the client that an event comes from.
type Source struct {
	Client  string
	Process proc.ID
	Pane    tmux.Pane
	// Task is the id of the task whose agent the client is, or "".
	Task string
}

// Change is what the user may want to be told of an event.
type Change struct {
	// Reason is a new reason for the agent to wait for the user, or "".
	Reason string
	// EndsTurn is true if the main agent has just become idle. A client may tell of that twice.
	EndsTurn bool
}

// Record adds a hook's event to the stored report.
func Record(ctx context.Context, s store.Store, key string, from Source, event agent.Event) (change Change, err error) {
	err = update(ctx, s, key, func(before *Report) *Report {
		report := Report{Turn: Turn{State: Done}}
		if before.Process == from.Process && before.FromHooks {
			report = *before
		}
		report.Client, report.Process, report.Pane, report.Task = from.Client, from.Process, from.Pane, from.Task
		report.FromHooks, report.Transcript = true, event.Transcript
		report.HasParent = report.HasParent || event.Subagent == ""
		report.Subagent = event.Subagent
		if report.HasParent {
			report.Subagent = ""
		}
		report.Times = before.Times.after(event, report.Turn.State)
		wasIdle := report.IsIdle() && !report.Turn.IsAhead
		change.Reason = report.apply(event.Subagent, event.Meaning)
		change.EndsTurn = event.Status == agent.Finished && event.Subagent == "" && !wasIdle && report.IsIdle()
		return &report
	})
	return change, err
}

// RecordFailure stores an error that has ended the turn, if only the client's transcript tells of it. It returns
// a new reason to wait.
func RecordFailure(ctx context.Context, s store.Store, key string) (reason string, err error) {
	if report := Read(s, key); report == nil || report.untoldEnding().Status != agent.Failed {
		return "", nil
	}
	err = update(ctx, s, key, func(before *Report) *Report {
		ending := before.untoldEnding()
		if ending.Status != agent.Failed {
			return nil
		}
		report := *before
		reason = report.apply("", ending)
		return &report
	})
	return reason, err
}

// MayShowMenu reports whether the hooks know of no reason to wait, while the agent's screen may ask something.
func (r *Report) MayShowMenu() bool {
	return r.Turn.State != Waiting && len(notPassed(r.Questions)) == 0
}

// recordedMenu returns the question that RecordMenu has stored, or "".
func (r *Report) recordedMenu() string {
	if r.State != Waiting || !r.MayShowMenu() {
		return ""
	}
	return phrase.Or(r.Message, "")
}

// RecordMenu stores a question that no hook has announced, or its end for "". The next hook also ends it.
// It returns a new reason to wait.
func RecordMenu(ctx context.Context, s store.Store, key, question string) (reason string, err error) {
	isNews := func(r *Report) bool { return r != nil && r.MayShowMenu() && r.recordedMenu() != question }
	if !isNews(Read(s, key)) {
		return "", nil
	}
	err = update(ctx, s, key, func(before *Report) *Report {
		if !isNews(before) {
			return nil
		}
		report := *before.withUntoldEnding()
		report.Activity = report.sumUp(nil)
		if question != "" {
			reason, report.Activity = question, Activity{State: Waiting, Message: &question}
		}
		return &report
	})
	return reason, err
}

// apply changes the report by an event of a subagent, or of the main agent for "". It returns a new reason to wait.
func (r *Report) apply(subagent string, event agent.Meaning) (reason string) {
	r.Questions, r.Subagents = slices.Clone(r.Questions), slices.Clone(r.Subagents)
	switch event.Status {
	case agent.Ready:
		r.Turn = Turn{State: Done, IsAhead: true}
	case agent.Working:
		r.goOn(subagent)
		for i, open := range r.Questions {
			// A client that gives its questions ids tells of each answer.
			r.Questions[i].IsPassed = open.IsPassed || open.Subagent == subagent && open.ID == ""
		}
	case agent.Asks:
		r.goOn(subagent)
		reason = r.ask(event)
	case agent.ToolEnded:
		// A command that was left running may end after the turn has.
		if r.State == "" {
			r.goOn(subagent)
		}
		r.settle(func(open Asked) bool { return open.IsEndedBy(event.Question) })
	case agent.Finished, agent.Failed:
		reason = r.end(subagent, event)
	case agent.Unknown, agent.SessionEnded:
	}
	open := notPassed(r.Questions)
	r.Activity = r.sumUp(open)
	r.AsksPermission = len(open) > 0 && open[0].IsPermission
	return reason
}

func (r *Report) goOn(subagent string) {
	if subagent == "" {
		r.Turn = Turn{State: Working}
	} else if !slices.Contains(r.Subagents, subagent) && len(r.Subagents) < maxOpen {
		r.Subagents = append(r.Subagents, subagent)
	}
}

func (r *Report) settle(isOver func(Asked) bool) {
	r.Questions = slices.DeleteFunc(r.Questions, isOver)
}

// ask adds a question and returns its text, unless another hook has already told of it.
func (r *Report) ask(event agent.Meaning) string {
	isSame := func(open Asked) bool { return open.Question == event.Question }
	if slices.ContainsFunc(notPassed(r.Questions), isSame) {
		return ""
	}
	r.settle(isSame)
	if len(r.Questions) >= maxOpen {
		r.Questions = r.Questions[1:]
	}
	at := len(r.Questions)
	if event.ComesFirst {
		at = 0
	}
	r.Questions = slices.Insert(r.Questions, at, Asked{Question: event.Question, HookStart: proc.Self().Start})
	return event.Question.Text
}

// end closes a turn with its questions. It returns the error of a turn that has just failed.
func (r *Report) end(subagent string, event agent.Meaning) (reason string) {
	r.settle(func(open Asked) bool { return open.Subagent == subagent })
	r.Subagents = slices.DeleteFunc(r.Subagents, func(id string) bool { return id == subagent })
	if subagent != "" && r.HasParent {
		return ""
	}
	turn := Turn{State: Done, Message: agent.Shorten(event.Message)}
	if subagent == "" {
		r.Subagents = nil // one that was killed has fired no hook, and one that lives will report again
	}
	if left := event.Background; left != nil {
		turn.MayWake, r.Subagents = left.MayWake, left.Subagents[:min(len(left.Subagents), maxOpen)]
		if !left.MayWake { // nothing is left that could be asking
			r.Questions = nil
		}
	}
	if event.Status == agent.Failed && subagent == "" {
		turn.State = Waiting
		if r.Turn != turn {
			reason = turn.Message
		}
	}
	r.Turn = turn
	return reason
}

// sumUp gives the state of the agent as a whole while those questions are open. It leaves Since as it is.
func (r *Report) sumUp(open []Asked) Activity {
	switch {
	case len(open) > 0:
		return Activity{State: Waiting, Since: r.Since, Message: phrase.Known(open[0].Text)}
	case r.Turn.State == Done && len(r.Subagents) > 0:
		return Activity{State: Working, Since: r.Since}
	}
	return Activity{State: r.Turn.State, Since: r.Since, Message: phrase.Known(r.Turn.Message), MayWake: r.Turn.MayWake}
}

func notPassed(questions []Asked) []Asked {
	return slices.DeleteFunc(slices.Clone(questions), func(open Asked) bool { return open.IsPassed })
}

// deriveTurn fills in the turn and the question of a report from an earlier release, which stored only their sum.
func (r *Report) deriveTurn() {
	message := phrase.Or(r.Message, "")
	r.Turn = Turn{State: r.State, Message: message}
	if r.State == Waiting {
		r.Turn = Turn{State: Working}
		r.Questions = []Asked{{Question: agent.Question{Text: message, IsPermission: r.AsksPermission, Subagent: r.Subagent}}}
	}
}
