package agent

import (
	"cmp"
	"fmt"
	"strings"
)

// Question is something that a client asks its user, and waits for.
type Question struct {
	// Text is the question as results show it.
	Text string `json:"text"`
	// IsPermission tells a request to use a tool from any other question.
	IsPermission bool `json:"isPermission,omitempty"`
	// ID is the client's own name for the question. Only opencode gives one.
	ID string `json:"id,omitempty"`
	// Tool and Subject name the call that asks. Subject is its command, its path or its first question.
	Tool    string `json:"tool,omitempty"`
	Subject string `json:"subject,omitempty"`
	// Subagent is the id of the subagent that asks. It is empty for the main agent.
	Subagent string `json:"subagent,omitempty"`
}

// IsEndedBy reports whether the end of a tool call settles the question. If either does not name its tool,
// any call of the same agent does.
func (q Question) IsEndedBy(call Question) bool {
	switch {
	case q.Subagent != call.Subagent:
		return false
	case q.ID != "" || call.ID != "":
		return q.ID == call.ID
	case q.Tool == "" || call.Tool == "":
		return true
	}
	return q.Tool == call.Tool && q.Subject == call.Subject
}

// Shorten cuts an agent's text to the length that we store.
func Shorten(text string) string { return fmt.Sprintf("%.1000s", strings.TrimSpace(text)) }

// question names the tool call that the event is about.
func (p payload) question() Question {
	subject := cmp.Or(p.Input.Command, p.Input.FilePath)
	if len(p.Input.Questions) > 0 {
		subject = p.Input.Questions[0].Question
	}
	return Question{ID: p.Request, Tool: p.Tool, Subject: Shorten(subject), Subagent: p.Subagent}
}
