// Package repos opens and lists all the repositories in which the user has worktrees, for --all-repos.
//
// Any call on a repository's files can hang for ever, as on a network disk, and no context ends it. So each
// repository is read in a goroutine of its own, and nobody waits for one without a limit.
package repos

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Problem says why a repository's rows are missing or incomplete.
type Problem struct {
	// Repo is nil for a problem with the list of repositories itself.
	Repo  *string      `json:"repo"`
	Error *fault.Error `json:"error"`
}

func (p Problem) String() string {
	if p.Repo == nil {
		return p.Error.Message
	}
	return *p.Repo + ": " + p.Error.Message
}

// Known returns the repositories on the user's list. It adds the caller's, which an unwritable home keeps off the list.
// caller may be nil.
func Known(caller *store.Repository) (entries []*store.Repository, problems []Problem) {
	entries, unreadable, err := store.Repositories()
	if err != nil {
		failure := fault.New(fault.Failed, "the list of your repositories cannot be read: %w", err).
			Try("set XDG_STATE_HOME to a directory of your own")
		problems = append(problems, Problem{Error: failure})
	}
	for _, bad := range unreadable {
		failure := fault.From(bad.Err)
		if !store.IsNewer(bad.Err) {
			failure = failure.Try("run any command in its repository, or delete %s", store.RepositoryFile(bad.Key))
		}
		problems = append(problems, Problem{Error: failure})
	}
	isCallers := func(entry *store.Repository) bool { return entry.Store == caller.Store }
	if caller != nil && !slices.ContainsFunc(entries, isCallers) {
		entries = append(entries, caller)
	}
	return entries, problems
}

// Repository is a repository that has been opened.
type Repository struct {
	*workspace.Location
	// Dir is where its commands run: the main checkout, if that leads to it.
	Dir string
	// identity is that of its store's directory.
	identity os.FileInfo
}

// Is reports whether two repositories are the same, however their paths are spelled. It reads nothing.
func (r *Repository) Is(other *Repository) bool { return os.SameFile(r.identity, other.identity) }

// NoAnswer is the error for a repository whose files could not be read in time.
func NoAnswer() *fault.Error {
	return fault.New(fault.Unreachable, "it does not answer").Try("check the disk or the share that it is on")
}

// TooSlow is the error for a repository whose records could be read, but on which git takes too long.
func TooSlow() *fault.Error {
	return fault.New(fault.Unreachable, "git is slow there, so its changes are not known").
		Try("'git agent-wt list' waits for it")
}

var turns = make(chan struct{}, max(runtime.NumCPU()/2, 1))

// awaitTurn keeps git from starting in all repositories at once. The caller ends its turn when git is done. A turn
// also ends by itself, so that a repository that hangs does not keep it.
func awaitTurn(ctx context.Context) (end func()) {
	const longest = 500 * time.Millisecond
	turns <- struct{}{}
	turn, end := context.WithTimeout(ctx, longest)
	context.AfterFunc(turn, func() { <-turns })
	return end
}

// ShortName returns the end of a repository's directory, with as many parts as tell it from the others.
func ShortName(dir string, all []string) string {
	const separator = string(filepath.Separator)
	parts := strings.Split(dir, separator)
	for first := len(parts) - 1; first > 0; first-- {
		name := strings.Join(parts[first:], separator)
		isShared := func(other string) bool { return other != dir && strings.HasSuffix(other, separator+name) }
		if !slices.ContainsFunc(all, isShared) && !strings.HasPrefix(name, ".") {
			return name
		}
	}
	return dir
}

// Aim adds -C to the commands in a text, so that the user can run them from any directory.
func Aim(dir, text string) string {
	aimed := "git -C " + shellescape.Quote(dir) + " agent-wt "
	return regexp.MustCompile(`(^|')git agent-wt `).ReplaceAllString(text, "${1}"+strings.ReplaceAll(aimed, "$", "$$"))
}

// Hint returns the problem's next step. Its commands are aimed at the repository, unless that is no longer there.
func (p Problem) Hint() string {
	if p.Repo == nil || p.Error.Code == fault.NotFound {
		return p.Error.Hint
	}
	return Aim(*p.Repo, p.Error.Hint)
}
