package gitcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
)

// MergeIntoIndex merges a commit into a detached HEAD, and stops before the commit. It runs no hook.
// options is the target's branch.NAME.mergeOptions. Git reads it as branch.HEAD.mergeOptions, since HEAD is detached.
func (g Git) MergeIntoIndex(ctx context.Context, commit, options string, squash bool) error {
	how := []string{"--no-squash", "--no-ff"}
	if squash {
		how = []string{"--squash", "--ff"}
	}
	args := slices.Concat([]string{"merge", "--quiet", "--no-autostash", "--no-edit", "--no-commit"}, how, []string{commit})
	return g.WithoutHooks().config("branch.HEAD.mergeOptions="+options).run(ctx, args...)
}

// MergeMessage words a merge as git merge would. withLog needs HEAD to be the target.
func (g Git) MergeMessage(ctx context.Context, commit, from, into string, withLog bool) (string, error) {
	args := []string{"fmt-merge-msg", "--into-name=" + into}
	if !withLog {
		args = append(args, "--no-log")
	}
	message, err := g.input("\n", fmt.Sprintf("%s\t\tbranch '%s' of .", commit, from)).output(ctx, args...)
	if err != nil {
		return "", err
	}
	return g.input("\n", message).output(ctx, "stripspace", "--strip-comments")
}

// Messages returns the messages of the commits that tip reaches and without does not, oldest first. Merges are left out.
func (g Git) Messages(ctx context.Context, tip, without string) ([]string, error) {
	out, err := g.output(ctx, "rev-list", "--reverse", "--no-merges", "--no-commit-header", "--encoding=UTF-8",
		"--format=%B%x00", tip, "^"+without, "--")
	var messages []string
	for message := range strings.SplitSeq(out, "\x00") {
		if strings.TrimSpace(message) != "" {
			messages = append(messages, strings.TrimSpace(message))
		}
	}
	return messages, err
}

// NewCommit is a commit to be made by the user.
type NewCommit struct {
	Tree, Message string
	Parents       []string
	// Sign is git's own flag, such as -S, or "".
	Sign    string
	SignOff bool
}

// CommitTree makes a commit, and moves no ref. It runs no hook.
func (g Git) CommitTree(ctx context.Context, commit NewCommit) (string, error) {
	message, err := g.input("\n", commit.Message).output(ctx, "stripspace")
	if err != nil {
		return "", err
	}
	if message == "" {
		return "", errors.New("the commit message is empty")
	}
	if commit.SignOff {
		ident, _ := g.output(ctx, "var", "GIT_COMMITTER_IDENT") // commit-tree reports a missing one
		name, email, _ := splitIdent(ident)
		if message, err = g.AddTrailers(ctx, message, fmt.Sprintf("Signed-off-by: %s <%s>", name, email)); err != nil {
			return "", err
		}
	}
	args := []string{"commit-tree", cmp.Or(commit.Sign, "--no-gpg-sign"), commit.Tree}
	for _, parent := range commit.Parents {
		args = append(args, "-p", parent)
	}
	return g.input("\n", message).output(ctx, args...)
}

// ErrHookRefused means that one of git's hooks stopped a commit.
var ErrHookRefused = errors.New("a git hook refused the commit")

// Commit commits the index, and shows what the hooks print.
func (g Git) Commit(ctx context.Context, message string, output io.Writer) error {
	err := g.stream(ctx, git.Streams{Stderr: output}, "commit", "--quiet", "--message="+message)
	if git.Exited(err, 1) {
		return ErrHookRefused
	}
	return err
}

// RunCommitHook runs a hook with the variables that git commit sets.
func (g Git) RunCommitHook(ctx context.Context, output io.Writer, name string, args ...string) error {
	err := g.env("GIT_EDITOR=:").WithIndex(gitdir.Index(g.GitDir)).RunHook(ctx, output, name, args...)
	if Failed(err) {
		return fmt.Errorf("%w: %s", ErrHookRefused, name)
	}
	return err
}

// TrackBranch makes a local branch that follows a remote-tracking one.
func (g Git) TrackBranch(ctx context.Context, name, upstream string) error {
	return g.run(ctx, "branch", "--quiet", "--track", "--", name, "refs/remotes/"+upstream)
}

// DetachHead points HEAD at a commit, and changes no file.
func (g Git) DetachHead(ctx context.Context, commit string) error {
	return g.WithoutHooks().UpdateRefs(ctx, RefUpdate{Ref: "HEAD", To: commit})
}

// StartMerge merges a commit into HEAD, and stops at a conflict.
func (g Git) StartMerge(ctx context.Context, commit, message string) error {
	return g.run(ctx, "merge", "--quiet", "--no-autostash", "--no-overwrite-ignore", "--no-squash", "--no-ff", "--no-edit", "--message="+message, commit)
}

// StartMergeFrom is StartMerge with base as the merge base. pair.Ours is HEAD's commit, and temp must be lasting.
// git merge cannot be given a base, so it is shown both commits as children of base, through replace refs that no other command reads.
func (g Git) StartMergeFrom(ctx context.Context, temp *TempObjects, base string, pair MergePair, message string) error {
	replacements := "refs/agent-wt/replace/" + base + "/"
	sides, err := temp.sidesOn(ctx, g, base, pair)
	if err != nil {
		return err
	}
	refs := g.WithoutHooks()
	create := []string{"update " + replacements + pair.Ours + " " + sides.Ours, "update " + replacements + pair.Theirs + " " + sides.Theirs}
	if err := refs.input("\n", create...).run(ctx, "update-ref", "--stdin"); err != nil {
		return err
	}
	err = g.env("GIT_REPLACE_REF_BASE="+replacements).config("core.useReplaceRefs=true").StartMerge(ctx, pair.Theirs, message)
	remove := []string{"delete " + replacements + pair.Ours, "delete " + replacements + pair.Theirs}
	return errors.Join(err, refs.input("\n", remove...).run(ctx, "update-ref", "--stdin"))
}
