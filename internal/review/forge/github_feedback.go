package forge

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/quote"
)

func (g gitHub) failedJobs(ctx context.Context, number int, commit string) (jobs []job, err error) {
	found, err := g.askNumbers(ctx, []int{number}, gitHubChecks(""))
	if err != nil || len(found) == 0 || found[0].HeadRefOid != commit {
		return nil, err
	}
	checks, err := g.allChecks(ctx, found[0])
	for _, check := range currentChecks(checks) {
		if check.outcome() != ciFailed {
			continue
		}
		failed := job{name: cmp.Or(check.Name, check.Context)}
		// Only GitHub Actions has workflows. Other services keep their logs themselves.
		if workflow := check.CheckSuite.WorkflowRun.Workflow.Name; workflow != "" {
			failed.name = workflow + " / " + failed.name
			failed.log = fmt.Sprintf("repos/%s/actions/jobs/%d/logs", g.path, check.DatabaseID)
		}
		jobs = append(jobs, failed)
	}
	return jobs, err
}

func (g gitHub) quoteLog(ctx context.Context, failed job, secrets quote.Secrets) (string, error) {
	read := func(flags ...string) (string, error) {
		log := g.stream(ctx, g.w, append([]string{"api", failed.log, "--hostname=" + g.host}, flags...)...)
		defer log.Close()
		return secrets.End(ctx, &actionsLog{lines: bufio.NewReaderSize(log, 64<<10)}, logSize)
	}
	// A newer gh prints a coloured log only with this flag, which an older one does not know.
	quoted, err := read("--allow-escape-sequences")
	if err != nil && strings.Contains(err.Error(), "unknown flag") {
		return read()
	}
	return quoted, err
}

// actionsLog reads a job's log without the time before each line, and without the cleaning up that follows a
// failure. Both would push the failure out of the part that is sent.
type actionsLog struct {
	lines                        *bufio.Reader
	unread                       []byte
	err                          error
	inLine, hasFailed, isCleanup bool
}

func (l *actionsLog) Read(to []byte) (int, error) {
	for len(l.unread) == 0 {
		if l.err != nil {
			return 0, l.err
		}
		l.readLine()
	}
	n := copy(to, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}

func (l *actionsLog) readLine() {
	line, err := l.lines.ReadSlice('\n')
	if !l.inLine {
		line = withoutTime(line)
		l.hasFailed = l.hasFailed || bytes.HasPrefix(line, []byte("##[error]"))
		l.isCleanup = l.isCleanup || l.hasFailed && bytes.HasPrefix(line, []byte("Post job cleanup."))
	}
	l.inLine = errors.Is(err, bufio.ErrBufferFull)
	if !l.inLine {
		l.err = err
	}
	if !l.isCleanup {
		l.unread = line
	}
}

func withoutTime(line []byte) []byte {
	const example = "2006-01-02T15:04:05.0000000Z"
	word, rest, _ := bytes.Cut(bytes.TrimPrefix(line, []byte("\ufeff")), []byte(" "))
	if len(word) == len(example) && word[len("2006-01-02")] == 'T' && word[len(word)-1] == 'Z' {
		return rest
	}
	return line
}

type gitHubThread struct {
	IsResolved, IsOutdated bool
	Path, DiffSide         string
	Line, OriginalLine     int
	Comments               page[gitHubComment]
}

type gitHubComment struct {
	ID, Body, State   string
	IsMinimized       bool
	Author            struct{ Login string }
	PullRequestReview struct {
		Author                    struct{ Login string }
		AuthorCanPushToRepository bool
	}
}

// gitHubThreads asks each comment's review whether its author can push. An author's association proves nothing, since
// a member or a collaborator may only be allowed to read. The list of permissions is closed to a fork's contributor.
const gitHubThreads = `pullRequest(number: %d) { reviewThreads(first: %d%s) {
nodes { isResolved isOutdated path diffSide line originalLine comments(first: 100) {
nodes { id body state isMinimized author { login } pullRequestReview { author { login } authorCanPushToRepository } }
pageInfo { hasNextPage } } }
pageInfo { hasNextPage endCursor } } }`

func (g gitHub) openThreads(ctx context.Context, number int) iter.Seq2[thread, error] {
	type request struct{ ReviewThreads page[gitHubThread] }
	return func(yield func(thread, error) bool) {
		cursor := ""
		for range mostThreads / threadsAtOnce {
			found, err := askGitHub[request](ctx, g, fmt.Sprintf(gitHubThreads, number, threadsAtOnce, after(cursor)))
			if err != nil || len(found) == 0 {
				yield(thread{}, cmp.Or(err, g.notFound()))
				return
			}
			threads := found[0].ReviewThreads
			for _, one := range threads.Nodes {
				if one.IsResolved {
					continue
				}
				if one.Comments.PageInfo.HasNextPage {
					g.w.Warn("only the first 100 comments of a thread in request %d were read", number)
				}
				if !yield(one.thread(), nil) {
					return
				}
			}
			if !threads.PageInfo.HasNextPage {
				return
			}
			cursor = threads.PageInfo.EndCursor
		}
		yield(thread{}, errManyThreads)
	}
}

func (t gitHubThread) thread() thread {
	open := thread{path: t.Path, line: cmp.Or(t.Line, t.OriginalLine)}
	open.isOnOldSide, open.isOutdated = t.DiffSide == "LEFT", t.IsOutdated
	// gh spells the escape character as ^[. A colour must become one again, or it could hide a secret from masking.
	colour := regexp.MustCompile(`\^\[(\[[0-9;]*[mK])`)
	for _, one := range t.Comments.Nodes {
		// A pending comment is the user's own draft.
		if one.State == "PENDING" || one.IsMinimized {
			continue
		}
		author, review := one.Author.Login, one.PullRequestReview
		open.comments = append(open.comments, comment{
			id: one.ID, author: author, body: colour.ReplaceAllString(one.Body, "\x1b$1"),
			isByWriter: review.AuthorCanPushToRepository && author != "" && author == review.Author.Login,
		})
	}
	return open
}
