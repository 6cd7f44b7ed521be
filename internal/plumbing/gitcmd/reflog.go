package gitcmd

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
)

// Reflog reads the log of HEAD or of a branch's full ref. It starts git only for reftable.
func (g Git) Reflog(ctx context.Context, ref string) (gitdir.Reflog, error) {
	if !gitdir.Reftable(gitdir.Common(g.GitDir)) {
		return gitdir.ReadReflog(g.GitDir, ref)
	}
	lines, err := g.lines(ctx, "log", "--walk-reflogs", "--no-show-signature", "--ignore-missing", "--date=raw",
		"--format=%H%x00%gn <%ge>%x00%gd%x00%gs", ref, "--")
	var log gitdir.Reflog
	for _, line := range slices.Backward(lines) {
		fields := strings.Split(line, "\x00")
		if len(fields) != 4 {
			continue
		}
		from := strings.Repeat("0", len(fields[0]))
		if len(log) > 0 {
			from = log[len(log)-1].To
		}
		_, date, _ := strings.Cut(strings.TrimSuffix(fields[2], "}"), "@{")
		log = append(log, gitdir.ReflogEntry{From: from, To: fields[0], Who: fields[1] + " " + date, Message: fields[3]})
	}
	return log, err
}

const restoredMessage = "branch: Restored by git agent-wt"

// CreateBranchWithReflog creates a branch with its earlier reflog.
func (g Git) CreateBranchWithReflog(ctx context.Context, branch, tip string, log gitdir.Reflog) error {
	if gitdir.Reftable(g.GitDir) {
		return g.replayReflog(ctx, branch, tip, log)
	}
	if err := g.run(ctx, "update-ref", "--create-reflog", "-m", restoredMessage, "refs/heads/"+branch, tip, ""); err != nil {
		return err
	}
	return g.FinishReflog(branch, log)
}

// FinishReflog writes the saved reflog of a branch that CreateBranchWithReflog has just created. It does
// nothing if the branch was created otherwise, or has moved since.
func (g Git) FinishReflog(branch string, log gitdir.Reflog) error {
	if gitdir.Reftable(g.GitDir) || len(log) == 0 {
		return nil
	}
	begun, err := gitdir.ReadReflog(g.GitDir, "refs/heads/"+branch)
	if len(begun) == 0 || begun[len(begun)-1].Message != restoredMessage {
		return err
	}
	return gitdir.WriteReflog(g.GitDir, "refs/heads/"+branch, log)
}

// replayReflog creates a branch with a reflog in a reftable repository, where no log file can be written. It
// moves a temporary branch through the entries, and renames it.
func (g Git) replayReflog(ctx context.Context, branch, tip string, log gitdir.Reflog) error {
	const temporary = "agent-wt-restoring"
	const ref = "refs/heads/" + temporary
	if err := g.UpdateRefs(ctx, RefUpdate{Ref: ref}); err != nil {
		return err
	}
	for _, entry := range log {
		name, email, date := splitIdent(entry.Who)
		author := g.env("GIT_COMMITTER_NAME="+name, "GIT_COMMITTER_EMAIL="+email, "GIT_COMMITTER_DATE=@"+date)
		if err := author.run(ctx, "update-ref", "--create-reflog", "-m", cmp.Or(entry.Message, "update"), ref, entry.To); err != nil {
			return err
		}
	}
	if err := g.UpdateRefs(ctx, RefUpdate{Ref: ref, To: tip}); err != nil {
		return err
	}
	return g.run(ctx, "branch", "--move", temporary, branch)
}
