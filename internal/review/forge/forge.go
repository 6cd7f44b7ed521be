// Package forge pushes a worktree's branch, and opens and follows its pull request through gh or glab. It also
// reads the request's failed CI jobs and open review threads, for the worktree's agent.
//
// A finder says which project a worktree's request belongs to, which program speaks to that project, and which
// request it is. Every call of a program names its project, because gh and glab would otherwise choose a remote
// themselves. Load and Cache.Of start no process: they read what publish and Refresh have stored.
package forge

import (
	"context"
	"iter"

	"github.com/agent-wt/git-agent-wt/internal/sys/quote"
)

// Request is a pull request, or a merge request.
type Request struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	// State is open, draft, merged or closed.
	State string `json:"state"`
	// Review is approved, changes-requested or required, and CI is passed, failed, pending or cancelled.
	// Each is nil where there is none.
	Review *string `json:"review"`
	CI     *string `json:"ci"`
}

func (r Request) isOpen() bool { return r.State == "open" || r.State == "draft" }

// listed is a request together with its head, by which it is matched to a worktree.
type listed struct {
	Request
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	IsFork bool   `json:"isFork"`
	// Fork is the path of the project that has Branch, if IsFork is set and the fork still exists.
	Fork string `json:"fork,omitempty"`
}

// proposal is a request that is yet to be opened.
type proposal struct {
	head              head
	base, title, body string
}

// client is what differs between GitHub and GitLab. It is bound to one project.
type client interface {
	// byNumber returns the requests with their review and CI state. It leaves out a number that does not exist.
	byNumber(ctx context.Context, numbers []int) ([]listed, error)
	// byHead returns requests whose branches have the heads' names, newest first, without review and CI state.
	byHead(ctx context.Context, heads []head) ([]listed, error)
	create(ctx context.Context, request proposal, words []string) error
	update(ctx context.Context, number int, words []string) error
	// failedJobs returns the failed jobs of a request, or none if its head is not that commit.
	failedJobs(ctx context.Context, number int, commit string) ([]job, error)
	// quoteLog returns the end of a job's log as a quoted block.
	quoteLog(ctx context.Context, failed job, secrets quote.Secrets) (string, error)
	// openThreads yields a request's unresolved threads, and ends after an error.
	openThreads(ctx context.Context, number int) iter.Seq2[thread, error]
}

// batchSize is the most requests that one query asks for. GitHub times out on the checks of 50 busy ones.
const batchSize = 20

// The states of Request.CI.
const (
	ciPassed    = "passed"
	ciFailed    = "failed"
	ciPending   = "pending"
	ciCancelled = "cancelled"
)
