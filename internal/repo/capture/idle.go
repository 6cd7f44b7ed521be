package capture

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// CheckIdle fails for a checkout that is in the middle of something.
func (c Checkout) CheckIdle(ctx context.Context, name string) error {
	operation, err := c.PausedOperation(ctx)
	switch {
	case err != nil:
		return err
	case operation != "":
		return fault.New(fault.Refused, "%s is in the middle of a %s", name, operation).
			Try("finish or abort it in %s", c.WorkTree)
	case c.Head.Commit == "":
		return fault.New(fault.Failed, "%s has no commit checked out", name).Try("see 'git status' in %s", c.WorkTree)
	}
	// A stash that did not apply leaves conflicts, and no operation.
	unresolved, err := c.Unmerged(ctx)
	if len(unresolved) > 0 {
		return fault.New(fault.Refused, "%s has unresolved conflicts: %s", name, phrase.Few(unresolved)).
			Try("resolve them in %s", c.WorkTree)
	}
	return err
}
