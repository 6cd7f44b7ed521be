// Package fault is the error that users see: a code from a short list, what
// went wrong, and the next thing to try.
package fault

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
)

// Code names a kind of failure. Programs depend on these.
type Code string

// The codes, as docs/json.md lists them.
const (
	Failed       Code = "failed"
	NoRepository Code = "no-repository"
	OldGit       Code = "old-git"
	NewerFormat  Code = "newer-format"
	Damaged      Code = "damaged"
	Busy         Code = "busy"
	HookFailed   Code = "hook-failed"
	Unreachable  Code = "unreachable"
	Lost         Code = "lost"
	CannotStart  Code = "cannot-start"
	Interrupted  Code = "interrupted"
	Timeout      Code = "timeout"
	Usage        Code = "usage"
	BadName      Code = "bad-name"
	BadConfig    Code = "bad-config"
	Exists       Code = "exists"
	Untrusted    Code = "untrusted"
	Refused      Code = "refused"
	NotFound     Code = "not-found"
	Conflict     Code = "conflict"
)

// Error is a failure with its next step.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
	cause   error
}

// New formats a message as fmt.Errorf does.
func New(code Code, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: cause.Error(), cause: cause}
}

// Try adds the next step.
func (e *Error) Try(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// About returns the error with a name before its message, unless the message starts with that name already.
// It tells apart the failures of a command that works on several worktrees.
func (e *Error) About(name string) *Error {
	if strings.HasPrefix(e.Message, name+" ") {
		return e
	}
	return &Error{Code: e.Code, Message: name + ": " + e.Message, Hint: e.Hint, cause: e}
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// From gives any error a code. It returns nil for nil.
func From(err error) *Error {
	known, ok := errors.AsType[*Error](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		return New(Interrupted, "interrupted").Try("run the command again")
	case ok:
		return &Error{Code: known.Code, Message: err.Error(), Hint: known.Hint, cause: err}
	case errors.Is(err, syscall.ENOSPC):
		return New(Failed, "%w", err).Try("free some space, then run the command again; 'git agent-wt warm 0' drops the spares")
	}
	return New(Failed, "%w", err).Try("fix the cause and run the command again; 'git agent-wt doctor' checks the worktrees")
}

// Is reports whether err has the code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}
