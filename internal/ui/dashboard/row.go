package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/ui/repos"
)

// repository is where rows come from, and where their commands run.
type repository struct {
	loc *workspace.Location
	dir string
	// name tells it from the other repositories on the screen. It is empty without --all-repos.
	name string
}

// command builds a call of this program. It is not cancelled when the dashboard closes, so a merge that has begun goes
// on.
func (r *repository) command(args ...string) *exec.Cmd {
	self, _ := os.Executable() // starting it reports that
	return proc.Command(context.Background(), r.dir, git.Environ(), append([]string{self}, args...)...)
}

// hint returns a command for the user to type. Under --all-repos it names the repository.
func (r *repository) hint(command string) string {
	if r.name == "" {
		return command
	}
	return repos.Aim(r.dir, command)
}

// row is a worktree, or a task that left none. All that is read or run for a row takes its repository from it.
type row struct {
	overview.Row
	repo *repository
}

// rowKey names a row, wherever it stands in the list.
type rowKey struct {
	repo *repository
	name string
}

func (r row) key() rowKey { return rowKey{r.repo, r.Name} }

// find returns the row's worktree as it is now. It fails if the name has passed to another worktree.
func (r row) find(ctx context.Context) (*workspace.Workspace, workspace.Worktree, error) {
	w, err := r.repo.loc.Load(ctx)
	if err != nil {
		return nil, workspace.Worktree{}, err
	}
	wt, err := w.Find(ctx, r.Name)
	if err == nil && wt.ID != r.WorktreeID {
		err = fmt.Errorf("%s is now another worktree than the one that you chose, so nothing was done", r.Name)
	}
	return w, wt, err
}

// urgency orders the rows. Those that need the user most come first.
type urgency int

const (
	hasQuestion urgency = iota
	hasProblem
	hasAnswered
	readyToLand
	atWork
	needsNothing
)

func (r row) urgency() urgency {
	next := phrase.Or(r.Next, "")
	switch {
	case r.Activity.Is(activity.Waiting):
		return hasQuestion
	case r.Activity.Is(activity.Working):
		return atWork
	case r.Activity.Is(activity.Silent), r.hasFailed(), next.IsBlocked():
		return hasProblem
	case r.Activity.Is(activity.Done):
		return hasAnswered
	case next.IsReady():
		return readyToLand
	}
	return needsNothing
}

// hasFailed reports whether the row's task went wrong. A task that the user stopped does not count.
func (r row) hasFailed() bool {
	return r.FailedTask() != nil && r.FailedTask().State != task.Stopped
}

// liveTask returns the id of the task that has not ended yet or was cut off, or "".
func (r row) liveTask() string {
	for _, t := range []*task.Task{r.LastTask, r.BackgroundTask} {
		if t != nil && (t.EndedAt == nil || t.CutOff) {
			return t.ID
		}
	}
	return phrase.Or(r.Task, "")
}

func (r row) logPath() string {
	if r.BackgroundTask == nil {
		return ""
	}
	return phrase.Or(r.BackgroundTask.LogPath, "")
}

// prompt returns what the agent was asked, or the command of any other task.
func (r row) prompt() string {
	t := cmp.Or(r.BackgroundTask, r.LastTask)
	switch {
	case t == nil:
		return ""
	case t.Agent == nil:
		return t.Summary()
	}
	return oneLine(phrase.Or(t.Prompt, ""))
}

// about returns the agent's question or last message, or else its prompt.
func (r row) about() string {
	if r.Activity != nil && r.Activity.Message != nil {
		return oneLine(*r.Activity.Message)
	}
	return r.prompt()
}

func (r row) matches(filter string) bool {
	text := strings.Join([]string{r.repo.name, r.Name, r.Agent, r.Headline(), r.about(), r.prompt()}, " ")
	return strings.Contains(strings.ToLower(text), strings.ToLower(filter))
}

// age says how long the agent has been in its state, as in "12m". It is empty without an agent.
func (r row) age() string {
	var since time.Time
	if r.Activity != nil {
		since = r.Activity.Since
	} else if t := r.FailedTask(); t != nil {
		since = phrase.Or(t.EndedAt, since)
	}
	switch age := max(time.Since(since), 0); {
	case since.IsZero():
		return ""
	case age < time.Minute:
		return fmt.Sprintf("%ds", age/time.Second)
	case age < 2*time.Hour:
		return fmt.Sprintf("%dm", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%dh", age/time.Hour)
	default:
		return fmt.Sprintf("%dd", age/(24*time.Hour))
	}
}

// oneLine returns as much of a text as a screen could show, without its line breaks.
func oneLine(text string) string {
	return strings.Join(strings.Fields(fmt.Sprintf("%.1000s", text)), " ")
}
