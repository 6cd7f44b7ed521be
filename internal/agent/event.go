package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Event is what a client's hook has told us, in terms that are the same for every client.
type Event struct {
	Meaning
	Session string
	// Subagent is the id of the subagent that the event is about. It is empty for the main agent.
	Subagent   string
	Cwd        string
	Transcript string
	// OutsidePath is set when the client asks about a file only because it lies outside the working directories.
	OutsidePath string
	// PromptHook is the event's name if its answer can add to the model's prompt, and otherwise "".
	PromptHook string
}

// Meaning is the part of an event that depends on which hook has fired.
type Meaning struct {
	Status Status
	// Message is the agent's last words when it has finished, and the reason when it has failed.
	Message string
	// Question is what the agent asks. For ToolEnded, it names the call that has ended.
	Question Question
	// ComesFirst is true if the client shows this question ahead of those that are already open.
	ComesFirst bool
	// Background is what goes on after the turn, or nil if the client does not say.
	Background *Background
	// Call is the tool call that is about to run, or nil.
	Call *ToolCall
}

// Background is the work that outlasts a turn.
type Background struct {
	// Subagents has the ids of the subagents that are still at work.
	Subagents []string
	// MayWake is true if a task, such as a command, can start another turn without the user.
	MayWake bool
}

// Status is what an event says that the agent is doing.
type Status int

// The statuses. Unknown is for an event that says nothing of the agent.
const (
	Unknown Status = iota
	// Ready is a session that has begun, and has had no prompt yet.
	Ready
	Working
	Asks
	ToolEnded
	Finished
	// Failed is a turn that has ended on an error, such as a rate limit.
	Failed
	SessionEnded
)

// ToolCall is a call of one of a client's Tools.
type ToolCall struct {
	// IsShell is true for a tool that runs Command, and false for a tool that writes the file at Path.
	IsShell       bool
	Command, Path string
}

// payload is the JSON object that a client gives to a hook.
type payload struct {
	Event       string    `json:"hook_event_name"`
	Session     string    `json:"session_id"`
	Subagent    string    `json:"agent_id"`
	Cwd         string    `json:"cwd"`
	Transcript  string    `json:"transcript_path"`
	Tool        string    `json:"tool_name"`
	Input       toolInput `json:"tool_input"`
	LastMessage string    `json:"last_assistant_message"`
	Error       string    `json:"error"`
	// Request is the id of a question, which our plugin for opencode passes on.
	Request string `json:"request_id"`
	claudePayload
	geminiPayload
	claudeRequest
}

type toolInput struct {
	Command      string                      `json:"command"`
	FilePath     string                      `json:"file_path"`
	Path         string                      `json:"path"`
	NotebookPath string                      `json:"notebook_path"`
	Questions    []struct{ Question string } `json:"questions"`
}

// maxPayload allows for a tool's input that holds a whole file.
const maxPayload = 64 << 20

// ReadEvent decodes one event. It does not wait for the end of the input, which the client may keep open.
func (c *Client) ReadEvent(input io.Reader) (Event, error) {
	var p payload
	text := transform.NewReader(io.LimitReader(input, maxPayload), unicode.BOMOverride(transform.Nop))
	err := json.NewDecoder(text).Decode(&p)
	// A tool may use one of our field names for another type.
	if err != nil && !isMistyped(err) {
		return Event{}, fmt.Errorf("the event is not one JSON object: %w", err)
	}
	event := Event{Session: p.Session, Subagent: p.Subagent, Cwd: p.Cwd, Transcript: p.Transcript}
	event.OutsidePath = outsidePath(p)
	if hook, found := c.hookFor(p.Event); found {
		event.Meaning = hook.read(p)
		if hook.precedesTool {
			event.Call = toolCall(p)
		}
		if hook.precedesPrompt {
			event.PromptHook = hook.Event
		}
	}
	return event, nil
}

// isMistyped reports whether err only says that a field has another type. The decoder has then filled the other fields.
func isMistyped(err error) bool {
	_, found := errors.AsType[*json.UnmarshalTypeError](err)
	return found
}

// hookFor finds the hook for an event's name. The client's own hooks come first. Those of the other
// clients count too, since any program may call a client's hook command.
func (c *Client) hookFor(event string) (Hook, bool) {
	for _, client := range slices.Concat([]*Client{c}, Clients) {
		if at := slices.IndexFunc(client.Hooks, func(h Hook) bool { return h.Event == event }); at >= 0 {
			return client.Hooks[at], true
		}
	}
	return Hook{}, false
}

// toolCall returns nil for a tool that we do not act on. Like hookFor, it knows the names of every client.
func toolCall(p payload) *ToolCall {
	for _, client := range Clients {
		if slices.Contains(client.Tools.Shell, p.Tool) {
			return &ToolCall{IsShell: true, Command: p.Input.Command}
		}
		if slices.Contains(client.Tools.File, p.Tool) {
			return &ToolCall{Path: cmp.Or(p.Input.FilePath, p.Input.NotebookPath)}
		}
	}
	return nil
}

// Refusal is the answer to an event that stops its tool call, and tells the agent why.
func (c *Client) Refusal(reason string) string {
	return fmt.Sprintf(c.refusal, Quote(reason)) + "\n"
}

// WithContext is the answer to a prompt's event that gives the model more text. All clients take the same format.
// Without text there is no answer.
func (e Event) WithContext(text string) string {
	const answer = `{"hookSpecificOutput": {"hookEventName": %s, "additionalContext": %s}}`
	if text == "" {
		return ""
	}
	return fmt.Sprintf(answer, Quote(e.PromptHook), Quote(text)) + "\n"
}

// The functions below read the events that several clients have in common.

func working(payload) Meaning { return Meaning{Status: Working} }

func finished(p payload) Meaning { return Meaning{Status: Finished, Message: p.LastMessage} }

func failed(p payload) Meaning {
	return Meaning{Status: Failed, Message: cmp.Or(p.LastMessage, p.Error, "the turn ended on an error")}
}

func endsTool(p payload) Meaning { return Meaning{Status: ToolEnded, Question: p.question()} }

// usesTool reads the start of a tool call. A tool that puts questions to the user makes the agent wait.
func usesTool(p payload) Meaning {
	if len(p.Input.Questions) == 0 {
		return Meaning{Status: Working}
	}
	question := p.question()
	question.Text = question.Subject
	return Meaning{Status: Asks, Question: question}
}

func requestsPermission(p payload) Meaning {
	if len(p.Input.Questions) > 0 {
		return usesTool(p)
	}
	question := p.question()
	question.IsPermission = true
	question.Text = Shorten(strings.TrimSuffix("allow "+p.Tool+": "+question.Subject, ": ") + "?")
	return Meaning{Status: Asks, Question: question}
}
