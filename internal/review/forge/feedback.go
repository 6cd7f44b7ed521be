package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/quote"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// Kind says what an Item is about.
type Kind string

// The kinds of item.
const (
	KindCI     Kind = "ci"
	KindReview Kind = "review"
)

// Item is a failed job, or the new comments of a review thread.
type Item struct {
	Kind Kind
	// Keys name the job or the comments, and never change.
	Keys []string
	// Text is ready for a message: a heading, and quoted blocks.
	Text string
}

// Feedback is what a forge has to say about a worktree's open request.
type Feedback struct {
	// FailedJobs and OpenThreads also count what was sent before.
	FailedJobs, OpenThreads int
	// Unsent are the new items, at most 48 KiB in all. The rest follows once these are marked as sent.
	Unsent []Item
}

// The limits of one message, and of what is read for it.
const (
	logSize     = 7 << 10
	mostLogs    = 3
	commentSize = 4 << 10
	reviewSize  = 24 << 10
	// mostDownloads also counts the logs that could not be read.
	mostDownloads = 10
	mostThreads   = 500
	threadsAtOnce = 25
)

// job is a failed CI job.
type job struct {
	name string
	// log is the API's path for the job's log. It is empty if the forge does not have the log.
	log string
}

// thread is an unresolved review thread.
type thread struct {
	// path is empty in a thread on the whole request, and line is 0 in a thread on a whole file.
	path string
	line int
	// isOnOldSide is set if line counts in the file before the change. isOutdated is set if it counts in an earlier push.
	isOnOldSide, isOutdated bool
	comments                []comment
}

type comment struct {
	id, author, body string
	// isByWriter is set only if the forge has confirmed that the author can push to the project.
	isByWriter bool
}

// ReadFeedback asks the forge for the failed jobs of a worktree's pushed commit, and for the open threads of people
// who can write to the project. It changes nothing. After an error, the result has what could be read.
func ReadFeedback(
	ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, secrets quote.Secrets,
) (Feedback, error) {
	record, err := w.Store.Worktrees().Get(wt.Key())
	if err != nil || record == nil || record.ID != wt.ID {
		return Feedback{}, err
	}
	s, err := findPushed(ctx, w, record)
	if err != nil || s == nil || s.found == nil || !s.found.isOpen() {
		return Feedback{}, err
	}
	r := &reading{
		w: w, name: wt.Name, host: s.head.project.host, forge: s.head.project.client(w), number: s.found.Number,
		secrets: secrets, sent: lists.Set(record.SentFeedback),
	}
	jobsErr := r.readJobs(ctx, s.commit)
	threadsErr := r.readThreads(ctx)
	return r.Feedback, errors.Join(jobsErr, threadsErr)
}

// MarkSent records that items have reached the worktree's agent, so that ReadFeedback leaves them out from now on.
func MarkSent(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, items []Item) error {
	if len(items) == 0 {
		return nil
	}
	var update worktree.Update
	for _, item := range items {
		update.SentFeedback = append(update.SentFeedback, item.Keys...)
	}
	return update.Apply(context.WithoutCancel(ctx), w, wt.Record)
}

// findPushed looks up the request of a worktree's branch. It returns nil if the branch is on no forge.
func findPushed(ctx context.Context, w *workspace.Workspace, record *store.Record) (*search, error) {
	ref := branch.PushedRef(w, record)
	refs, err := w.Git().Refs(ctx, ref)
	to := lastPush(w, record, refs[ref].ID)
	if err != nil || to.Commit == "" {
		return nil, err
	}
	f := newFinder(w)
	s, err := f.searchFor(ctx, record, to, Load(w))
	switch {
	case err == nil:
		return s, f.lookUp(ctx, s)
	case s.number == 0:
		return nil, nil // the branch has never had a request, and its remote is no forge that we know
	}
	return nil, err
}

// reading is one call of ReadFeedback.
type reading struct {
	Feedback
	w          *workspace.Workspace
	name, host string
	forge      client
	number     int
	secrets    quote.Secrets
	sent       map[string]bool
}

func (r *reading) key(kind Kind, id string) string {
	return disk.TextDigest(r.host + " " + string(kind) + " " + id)[:16]
}

func (r *reading) readJobs(ctx context.Context, commit string) error {
	jobs, err := r.forge.failedJobs(ctx, r.number, commit)
	r.FailedJobs = len(jobs)
	var logs, downloads, waiting int
	var withoutLog []string
	for _, failed := range jobs {
		key, name := r.key(KindCI, failed.log), r.secrets.Line(ctx, failed.name)
		switch {
		case failed.log == "":
			withoutLog = append(withoutLog, name)
		case r.sent[key]:
		case logs == mostLogs, downloads == mostDownloads:
			waiting++
		default:
			downloads++
			log, logErr := r.forge.quoteLog(ctx, failed, r.secrets)
			if logErr != nil {
				err = cmp.Or(err, fmt.Errorf("reading the log of %s: %w", name, logErr))
				continue
			}
			logs++
			text := fmt.Sprintf("The CI job \"%s\" failed on the pushed commit %.12s. Its log ends:\n%s", name, commit, log)
			r.Unsent = append(r.Unsent, Item{KindCI, []string{key}, text})
		}
	}
	if len(withoutLog) > 0 {
		r.w.Warn("%s: not sent, since %s has no log for it: the failure of %s", r.name, r.host, phrase.Few(withoutLog))
	}
	r.noteWaiting(waiting, "CI log")
	return err
}

func (r *reading) readThreads(ctx context.Context) error {
	room := reviewSize
	var unproven, waiting int
	defer func() {
		if unproven > 0 {
			r.w.Note("%s: left out %s, not known to be from someone who can write to the project",
				r.name, phrase.Count(unproven, "review comment"))
		}
		r.noteWaiting(waiting, "review comment")
	}()
	for open, err := range r.forge.openThreads(ctx, r.number) {
		if err != nil {
			return err
		}
		if len(open.comments) == 0 {
			continue
		}
		// Replies make no sense without the comment that they answer.
		if !open.comments[0].isByWriter {
			unproven++
			continue
		}
		r.OpenThreads++
		item := Item{Kind: KindReview, Text: r.heading(ctx, open)}
		for _, one := range open.comments {
			key := r.key(KindReview, one.id)
			if !one.isByWriter {
				unproven++
				continue
			}
			if r.sent[key] {
				continue
			}
			text := "From " + r.secrets.Line(ctx, one.author) + ":\n" + r.secrets.Start(ctx, one.body, commentSize)
			if waiting > 0 || len(item.Text)+len(text) > room {
				waiting++
				continue
			}
			item.Keys, item.Text = append(item.Keys, key), item.Text+text
		}
		if len(item.Keys) > 0 {
			room -= len(item.Text)
			r.Unsent = append(r.Unsent, item)
		}
	}
	return nil
}

func (r *reading) noteWaiting(count int, noun string) {
	if count > 0 {
		r.w.Note("%s: kept %s for the next message", r.name, phrase.Count(count, noun))
	}
}

// heading says where a thread stands.
func (r *reading) heading(ctx context.Context, open thread) string {
	text := "An open review thread on "
	if r.sent[r.key(KindReview, open.comments[0].id)] {
		text = "New replies in the review thread on "
	}
	if open.path == "" {
		return text + "the whole change.\n"
	}
	text += `"` + r.secrets.Line(ctx, open.path) + `"`
	if open.line != 0 {
		text += fmt.Sprint(", line ", open.line)
		if open.isOnOldSide {
			text += " of the file before the change"
		}
	}
	if open.isOutdated {
		text += ", in an earlier push"
	}
	return text + ".\n"
}

var errManyThreads = fmt.Errorf("the request has more than %d threads, and the rest were not read", mostThreads)
