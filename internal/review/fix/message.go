package fix

import (
	"context"
	"fmt"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/quote"
)

// These limit the quoted parts of a message, in bytes.
const (
	fileListSize = 8 << 10
	commandSize  = 2 << 10
)

const closing = "Work only in your worktree, commit what you change, and do not push. " +
	"When your turn has ended we will run the check again, so you need no further permission to test. " +
	"If you cannot do this, say why."

// message words the findings for the agent.
func (f findings) message(ctx context.Context) (string, error) {
	parts := []string{"Your work cannot land yet. " + quote.Notice + "\n"}
	if len(f.Uncommitted) > 0 {
		const ask = "These files are not committed. Commit those that belong to the work, and undo the rest:\n"
		parts = append(parts, ask+f.list(ctx, f.Uncommitted))
	}
	if f.hasConflict() {
		parts = append(parts, f.aboutConflict(ctx))
	}
	if f.failed != nil {
		part, err := f.aboutFailure(ctx)
		if err != nil {
			return "", err
		}
		parts = append(parts, part)
	}
	for _, item := range f.feedback.Unsent {
		parts = append(parts, item.Text)
	}
	return strings.Join(append(parts, closing), "\n"), nil
}

func (f findings) list(ctx context.Context, files []string) string {
	return f.secrets.Names(ctx, strings.Join(phrase.EachPlain(files), "\n"), fileListSize)
}

func (f findings) aboutConflict(ctx context.Context) string {
	const resolve = "Edit them so that the intent of both sides is kept and no conflict marker is left"
	const commit = "`git commit --no-edit --cleanup=strip`"
	target, files := f.secrets.Line(ctx, f.Target), f.list(ctx, f.Conflicts)
	switch {
	case f.HasMarkers:
		return "These files were committed with conflict markers:\n" + files + resolve + ", and commit. " +
			"If markers are meant to be there, as in a test's data, leave them and say so.\n"
	case !f.isStopped:
		return fmt.Sprintf("Your work also conflicts with %s in these files. ", target) +
			"Do not merge or rebase: we will merge it in for you once you have committed.\n" + files
	case len(f.Conflicts) == 0:
		return "A merge in your worktree is not concluded. See that no conflict marker is left, " +
			"and run " + commit + ".\n"
	}
	what := "A merge in your worktree"
	if f.Target != "" {
		what = fmt.Sprintf("We have begun to merge %s into your worktree. The merge", target)
	}
	return what + " has stopped at a conflict in these files:\n" + files +
		resolve + ". Then run `git add` on them, and " + commit + ". Do not abort the merge, and do not rebase.\n"
}

func (f findings) aboutFailure(ctx context.Context) (string, error) {
	log, err := f.secrets.EndOfFile(ctx, f.failed.logPath, quote.LogSize)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	target := f.secrets.Line(ctx, f.Target)
	if f.PreMergeLog != "" {
		text.WriteString("The project's pre-merge hook fails in your worktree.")
	} else {
		fmt.Fprintf(&text, "The project's check fails with your work, and not on %s by itself.", target)
	}
	if f.IsBehind {
		fmt.Fprintf(&text, " We have brought %s into your worktree, so you have the checked files.", target)
	}
	text.WriteString(" Fix the cause, and do not weaken the tests.\nWhat failed:\n")
	text.WriteString(f.secrets.Start(ctx, f.failed.cause.Error(), commandSize))
	text.WriteString("The end of its output:\n" + log)
	return text.String(), nil
}
