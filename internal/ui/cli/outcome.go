package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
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
	hints := []string{failure.Hint}
	for _, part := range partsOf(err, failure) {
		s.err.Labelled("error", term.Red, part.Error())
		if known, ok := errors.AsType[*fault.Error](part); ok {
			hints = append(hints, known.Hint)
		}
	}
	for _, hint := range lists.Distinct(hints...) {
		s.err.Labelled("hint", term.Yellow, hint)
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

// partsOf keeps errors that were joined apart, so that none reads as a detail of another or loses its hint.
func partsOf(err error, failure *fault.Error) []error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || failure.Code == fault.Interrupted || errors.Join(joined.Unwrap()...).Error() != failure.Message {
		return []error{failure}
	}
	return joined.Unwrap()
}
