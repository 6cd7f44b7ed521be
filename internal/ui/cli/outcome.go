package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

// outcome is one value, and the two ways to show it.
type outcome struct {
	json func() ([]byte, error)
	text func()
	// exitCode is a task's own.
	exitCode int
}

// show makes the outcome of a result, which is nil when nothing was done.
func show[T any](value *T, text func()) outcome {
	if value == nil {
		return outcome{}
	}
	return outcome{json: func() ([]byte, error) { return json.Marshal(value) }, text: text}
}

// The exit codes of timeout(1), for the commands that pass on a task's own.
const (
	exitTimeout     = 124
	exitToolFailed  = 125
	exitInterrupted = 130
)

func exitCode(c spec, failure *fault.Error) int {
	switch code := failure.Code; {
	case code == fault.Interrupted:
		return exitInterrupted
	case c.likeTimeout && code == fault.Timeout:
		return exitTimeout
	case c.likeTimeout:
		return exitToolFailed
	case code == fault.Usage, code == fault.BadName, code == fault.BadConfig, code == fault.Exists, code == fault.Untrusted:
		return 2
	case code == fault.Refused:
		return 3
	case code == fault.NotFound:
		return 4
	case code == fault.Conflict:
		return 5
	}
	return 1
}

// finish prints what was done and what went wrong, and returns the exit code.
func (s *invocation) finish(c spec, result outcome, err error) int {
	failure := fault.From(err)
	if s.json {
		if err := s.printJSON(result, failure); err != nil && failure == nil {
			failure = fault.From(err)
		}
	} else if result.text != nil {
		result.text()
	}
	if failure == nil && s.out.Failed != nil {
		failure = fault.From(s.out.Failed)
	}
	if failure == nil {
		return result.exitCode
	}
	for _, message := range messagesOf(err, failure) {
		s.err.Labelled("error", term.Red, message)
	}
	if failure.Hint != "" {
		s.err.Labelled("hint", term.Yellow, failure.Hint)
	}
	return cmp.Or(result.exitCode, exitCode(c, failure))
}

// printJSON prints exactly one object, with the error beside whatever was done.
func (s *invocation) printJSON(result outcome, failure *fault.Error) error {
	object := []byte("{}")
	var err error
	if result.json != nil {
		if object, err = result.json(); err != nil {
			return err
		}
	}
	if failure != nil {
		encoded, err := json.Marshal(failure)
		if err != nil {
			return err
		}
		object = object[:len(object)-1]
		if len(object) > 1 {
			object = append(object, ',')
		}
		object = fmt.Appendf(object, `"error":%s}`, encoded)
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, object, "", "  "); err != nil {
		return err
	}
	s.out.Raw(indented.String() + "\n")
	return nil
}

// messagesOf keeps errors that were joined apart, so that none reads as a detail of another.
func messagesOf(err error, failure *fault.Error) (messages []string) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && failure.Code != fault.Interrupted {
		for _, each := range joined.Unwrap() {
			messages = append(messages, each.Error())
		}
	}
	if strings.Join(messages, "\n") != failure.Message {
		return []string{failure.Message}
	}
	return messages
}
