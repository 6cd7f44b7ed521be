package repos

import (
	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// Joined is the result of list --all-repos. It has the lists of one repository's result, with repo on each item.
type Joined struct {
	Worktrees    []Row     `json:"worktrees"`
	PendingTasks []Task    `json:"pendingTasks"`
	FailedTasks  []Task    `json:"failedTasks"`
	Repos        []Summary `json:"repos"`
	Problems     []Problem `json:"problems"`
}

// Row is a worktree with its repository.
type Row struct {
	Repo string `json:"repo"`
	overview.Row
}

// Task is a task with its repository.
type Task struct {
	Repo string `json:"repo"`
	*task.Task
}

// Summary is what a listing says of its repository as a whole.
type Summary struct {
	Repo string         `json:"repo"`
	Disk *overview.Disk `json:"disk"`
}

// Join makes one result of the listings of several repositories.
func Join(sections []Section, problems []Problem) *Joined {
	joined := &Joined{
		Worktrees: []Row{}, PendingTasks: []Task{}, FailedTasks: []Task{}, Repos: []Summary{},
		Problems: phrase.List(problems),
	}
	for _, section := range sections {
		for _, row := range section.Listing.Worktrees {
			joined.Worktrees = append(joined.Worktrees, Row{section.Dir, row})
		}
		for _, t := range section.Listing.PendingTasks {
			joined.PendingTasks = append(joined.PendingTasks, Task{section.Dir, t})
		}
		for _, t := range section.Listing.FailedTasks {
			joined.FailedTasks = append(joined.FailedTasks, Task{section.Dir, t})
		}
		joined.Repos = append(joined.Repos, Summary{section.Dir, section.Listing.Disk})
	}
	return joined
}

// IsEmpty reports whether the listing has nothing to show.
func (s Section) IsEmpty() bool {
	return len(s.Listing.RowsWithFailedTasks()) == 0 && s.Listing.Disk == nil
}
