package check

import (
	"errors"
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Failure is a check that ran and did not pass. errors.AsType finds it in the error of Commit, and of a merge.
type Failure struct {
	// Name names the worktree, and Target its target branch.
	Name, Target string
	// LogPath holds the check's output. It ends with that of the command that failed.
	LogPath string
	// TargetLogPath holds the output of the target's own failure. It is empty unless the target fails by itself.
	TargetLogPath string
	cause         error
}

// TargetFails reports whether err is a failed check whose target also fails without the worktree's work.
func TargetFails(err error) bool {
	failure, failed := errors.AsType[*Failure](err)
	return failed && failure.TargetLogPath != ""
}

func (f *Failure) Error() string {
	message := fmt.Sprintf("%s does not pass when merged with its target: %v", f.Name, f.cause)
	if f.TargetLogPath != "" {
		message += fmt.Sprintf("\n%s fails the check by itself, without the work of %s", f.Target, f.Name)
	}
	return message
}

func (f *Failure) Unwrap() error { return f.cause }

func (f *Failure) fault() error {
	failed := fault.New(fault.HookFailed, "%w", f)
	if f.TargetLogPath == "" {
		return failed.Try("its output is in %s", f.LogPath)
	}
	return failed.Try("fix %s first; a worktree that makes the check pass can be merged. The output for %[1]s is in %s", f.Target, f.TargetLogPath)
}
