// Package comments lets the user comment on a worktree's diff in an editor, and sends the comments to its agent.
//
// The edited file is only ever read for comments, so nothing in it reaches the worktree. It stays until its comments
// have been delivered, and the next review opens it again.
package comments

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"al.essio.dev/pkg/shellescape"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/turn"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// Review is one look at a worktree's work. Close it when done.
type Review struct {
	w      *workspace.Workspace
	wt     workspace.Worktree
	folder folder
	editor string
	unlock func()

	// current is nil when there is nothing to show.
	current     *opened
	isSinceLast bool
	wasEmptied  bool
}

// Open readies the file that the editor will get. That is an earlier one if it has unsent comments. Otherwise it
// shows what has changed since the last review, or with all set, all of the worktree's work.
func Open(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, all bool) (*Review, error) {
	if _, err := capture.Open(ctx, w.Location, wt); err != nil {
		return nil, err
	}
	editor, err := w.Git().Editor(ctx)
	if err != nil {
		return nil, err
	}
	unlock, err := w.Store.TryLock(store.ItemLock("review", disk.TextDigest(wt.GitDir)))
	if err != nil {
		return nil, err
	}
	if unlock == nil {
		return nil, fault.New(fault.Busy, "another review of %s is open", wt.Name).Try("close its editor first")
	}
	r := &Review{w: w, wt: wt, folder: folderIn(wt.GitDir), editor: editor, unlock: unlock}
	if err = r.reopen(); err == nil && r.current == nil {
		err = r.writeSheet(ctx, all)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close lets the next review of the worktree begin.
func (r *Review) Close() { r.unlock() }

// IsEmpty reports whether there is nothing to review.
func (r *Review) IsEmpty() bool { return r.current == nil }

// IsSinceLast reports whether the work that an earlier review showed is left out.
func (r *Review) IsSinceLast() bool { return r.isSinceLast }

// reopen continues the last review if its file has comments. A file that cannot be read may have some too.
func (r *Review) reopen() error {
	if !disk.Exists(r.folder.draft()) {
		return nil
	}
	last, err := r.folder.opened().Get(openedKey)
	if store.IsNewer(err) {
		return err
	}
	if last == nil {
		return fault.New(fault.Damaged, "the record of the last review of %s cannot be read", r.wt.Name).
			Try("copy any comments out of %s, delete that file, and review again", r.folder.draft())
	}
	if found, err := r.readDraft(last.Sheet); err != nil || len(found.comments) > 0 {
		r.current = last
		r.w.Note("opening the last review of %s again, because its comments were not sent", r.wt.Name)
	}
	return nil
}

func (r *Review) readDraft(s sheet) (reading, error) {
	rows := s.rows()
	saved, err := readSaved(r.folder.draft(), len(textOf(rows)))
	if err != nil {
		return reading{}, err
	}
	return read(rows, saved), nil
}

// writeSheet makes a new draft. The draft is written last, so it never stands beside another sheet's record.
func (r *Review) writeSheet(ctx context.Context, all bool) error {
	temp, err := gitcmd.NewTempObjects(r.w.Repo)
	if err != nil {
		return err
	}
	defer temp.Close()
	diff, err := capture.NewDiff(ctx, r.w, r.wt, temp, capture.DiffOptions{})
	if err != nil {
		return err
	}
	c := comparison{Review: r, temp: temp, git: temp.Query(r.wt.Git())}
	if c.now, err = diff.Sides(ctx); err != nil {
		return err
	}
	var from string
	if from, r.isSinceLast, err = c.start(ctx, all); err != nil {
		return err
	}
	files, err := c.git.TreePatch(ctx, from, c.now.Files)
	if err != nil || len(files) == 0 {
		return err
	}

	r.current = &opened{Sides: c.now, Sheet: newSheet(r.notes(ctx), files)}
	if err := r.folder.savePack(ctx, c.git, c.now, gitcmd.IsPartialClone(r.w.GitConfig)); err != nil {
		return err
	}
	if err := disk.Remove(r.folder.draft()); err != nil {
		return err
	}
	if err := r.folder.opened().Put(openedKey, r.current); err != nil {
		return err
	}
	return disk.WriteAtomic(r.folder.draft(), textOf(r.current.Sheet.rows()))
}

// notes explain the sheet. They also warn if the agent is out of reach, since the editor would hide a printed warning.
func (r *Review) notes(ctx context.Context) []string {
	subject := "All that %s has changed."
	if r.isSinceLast {
		subject = "What %s has changed since your last review."
	}
	notes := []string{
		fmt.Sprintf(subject, phrase.Plain(r.wt.Name)),
		`To comment on a line, add lines below it that start with ">".`,
		"A comment up here is about the whole work. With none, nothing is sent.",
		"You may delete parts of the diff. No edit here changes a file.",
	}
	if _, err := turn.Check(ctx, r.w, r.wt); err != nil {
		notes = append(notes, "", "For now, comments would be kept and not sent: "+phrase.Plain(err.Error()))
	}
	return notes
}

// Comments returns what the user has written in the editor.
func (r *Review) Comments() ([]Comment, error) {
	found, err := r.readDraft(r.current.Sheet)
	if disk.Absent(err) {
		return nil, fault.New(fault.Failed, "the review's file %s is gone, so nothing was sent", r.folder.draft()).
			Try("review again")
	}
	if err != nil {
		return nil, r.withDraftHint(err)
	}
	r.wasEmptied = found.isEmpty
	if len(found.unsure) > 0 {
		r.w.Warn("the diff was changed around %s of the review, so the agent is given no line number there",
			lineList(found.unsure))
	}
	if len(found.strays) > 0 {
		data, err := os.ReadFile(r.folder.draft())
		if err == nil {
			err = disk.WriteAtomic(r.folder.ignored(), data)
		}
		if err != nil {
			return nil, r.withDraftHint(err)
		}
		r.w.Warn("only lines that start with > are sent, so your text is left out on %s of %s",
			lineList(found.strays), r.folder.ignored())
	}
	return found.comments, nil
}

func lineList(numbers []int) string {
	if len(numbers) == 1 {
		return "line " + strconv.Itoa(numbers[0])
	}
	texts := make([]string, len(numbers))
	for i, number := range numbers {
		texts[i] = strconv.Itoa(number)
	}
	return "lines " + phrase.Few(texts)
}

// Finish ends a review that had no comments, or whose comments were delivered. The next one starts from here,
// unless the user has emptied the file, which is how git's commands are called off.
func (r *Review) Finish(wereSent bool) error {
	if r.wasEmptied {
		return nil
	}
	if wereSent {
		if err := disk.Remove(r.folder.draft()); err != nil {
			return err
		}
	}
	return r.folder.markSeen(r.current.Sides)
}

// withDraftHint adds to an error that the comments are safe, and how to get back to them.
func (r *Review) withDraftHint(err error) error {
	failure := fault.From(err)
	kept := fmt.Sprintf("any comments are kept in %s, and 'git agent-wt review %s' opens them again",
		r.folder.draft(), shellescape.Quote(r.wt.Name))
	if failure.Hint != "" {
		kept = failure.Hint + "\n" + kept
	}
	return fault.New(failure.Code, "%s", failure.Message).Try("%s", kept)
}
