package overview

import (
	"fmt"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// RequestText describes the worktree's pull request in a few words. Without a pull request, it returns "pushed" or "".
func (r Row) RequestText() string {
	request := r.PullRequest
	switch {
	case request == nil && phrase.Or(r.Pushed, false):
		return "pushed"
	case request == nil:
		return ""
	}
	words := []string{fmt.Sprint("#", request.Number), phrase.Or(request.Review, "")}
	if request.State != "open" {
		words[1] = request.State
	} else if words[1] == "required" {
		words[1] = "review required"
	}
	if request.CI != nil {
		words = append(words, "CI "+*request.CI)
	}
	return strings.Join(lists.Distinct(words...), " ")
}

// ChangesText counts the worktree's uncommitted files, as in "2 modified, 1 new".
func (r Row) ChangesText() string {
	changes := r.Changes
	var parts []string
	if changes != nil && changes.Modified > 0 {
		parts = append(parts, fmt.Sprintf("%d modified", changes.Modified))
	}
	if changes != nil && changes.Untracked > 0 {
		parts = append(parts, fmt.Sprintf("%d new", changes.Untracked))
	}
	return strings.Join(parts, ", ")
}

// CommitsText says how far the worktree is ahead of its target and behind it, as in "↑2 ↓1".
func (r Row) CommitsText() string {
	var parts []string
	if ahead := phrase.Or(r.Ahead, 0); ahead > 0 {
		parts = append(parts, fmt.Sprintf("↑%d", ahead))
	}
	if behind := phrase.Or(r.Behind, 0); behind > 0 {
		parts = append(parts, fmt.Sprintf("↓%d", behind))
	}
	return strings.Join(parts, " ")
}
