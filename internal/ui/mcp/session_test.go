package mcp_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/run/session"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

func TestToolsAndTheirHints(t *testing.T) {
	loc := newWorld(t)
	hints := func(flags ...string) map[string]string {
		found := map[string]string{}
		for tool, err := range connect(t, loc, loc.Repo, flags...).Tools(t.Context(), nil) {
			assert.NilError(t, err)
			assert.Assert(t, tool.OutputSchema != nil && strings.Contains(fmt.Sprint(tool.InputSchema), "repo:"), tool.Name)
			// Given a choice of types, the Inspector sends a list as a string.
			assert.Assert(t, !strings.Contains(fmt.Sprint(tool.InputSchema), "type:["), tool.Name)
			switch found[tool.Name] = "adds"; {
			case tool.Annotations.ReadOnlyHint:
				found[tool.Name] = "reads"
			case *tool.Annotations.DestructiveHint:
				found[tool.Name] = "destroys"
			}
		}
		return found
	}
	want := map[string]string{
		"enter_worktree": "adds", "create_worktree": "adds", "restore_worktree": "adds", "exit_worktree": "destroys", "remove_worktree": "destroys",
		"list_worktrees": "reads", "worktree_status": "reads", "check_conflicts": "reads", "task_status": "reads",
		"checkpoint_worktree": "adds", "list_checkpoints": "reads", "rewind_worktree": "destroys", "check_worktree": "adds", "sync_worktree": "destroys",
	}
	assert.DeepEqual(t, hints(), want)
	want["run_task"] = "destroys"
	assert.DeepEqual(t, hints("--allow-run"), want)
}

func TestEnterAndExit(t *testing.T) {
	loc := newWorld(t)
	c := connect(t, loc, loc.Dir)
	c.fails("exit_worktree", `{"action": "keep"}`, fault.NotFound, "nothing to do")
	entered := call[session.Move](c, "enter_worktree", fmt.Sprintf(`{"name": "fix", "repo": %q}`, loc.Repo))
	assert.Equal(t, entered.Cwd, loc.WT("path", "fix"))
	assert.Assert(t, strings.Contains(entered.Notice, entered.Cwd))
	c.fails("enter_worktree", `{}`, fault.Usage, "exit_worktree first")
	c.fails("remove_worktree", fmt.Sprintf(`{"name": "fix", "repo": %q}`, loc.Repo), fault.Refused, "exit_worktree")

	loc.Write(entered.Cwd, "notes.txt", "draft")
	c.fails("exit_worktree", `{"action": "remove"}`, fault.Refused, "still inside")
	c.fails("exit_worktree", `{"action": "keep", "discard_changes": true}`, fault.Usage, "correct the arguments")
	result, text := c.try("exit_worktree", `{"action": "delete"}`)
	assert.Assert(t, result.IsError && strings.Contains(text, "keep"), text)
	assert.Equal(t, call[session.Move](c, "exit_worktree", `{"action": "keep"}`).Cwd, loc.Repo)
	assert.Assert(t, disk.Exists(filepath.Join(entered.Cwd, "notes.txt")))

	// It is still the connection's own on a second visit.
	call[session.Move](c, "enter_worktree", fmt.Sprintf(`{"name": "fix", "repo": %q}`, loc.Repo))
	left := call[session.Move](c, "exit_worktree", `{"action": "remove", "discard_changes": true}`)
	assert.Assert(t, left.Removed && !disk.Exists(entered.Cwd))
	assert.Assert(t, disk.Exists(filepath.Join(loc.WT("restore", *left.TrashID), "notes.txt")))
}

func TestExitKeepsAnothersWorktree(t *testing.T) {
	loc := newWorld(t)
	path := loc.WT("add", "users")
	c := connect(t, loc, loc.Repo)
	call[session.Move](c, "enter_worktree", `{"name": "users"}`)
	c.fails("exit_worktree", `{"action": "remove", "discard_changes": true}`, fault.Refused, "action keep")
	assert.Assert(t, disk.Exists(path))
}

func TestConnectionHoldsItsWorktreeUntilItEnds(t *testing.T) {
	loc := newWorld(t)
	creator, visitor := connect(t, loc, loc.Repo), connect(t, loc, loc.Repo)
	call[worktree.Added](creator, "create_worktree", `{"name": "fix"}`)
	call[session.Move](visitor, "enter_worktree", `{"name": "fix"}`)
	creator.fails("remove_worktree", `{"name": "fix", "discard_changes": true}`, fault.Refused, "tell the user")
	assert.Equal(t, loc.Try(loc.Repo, "git-agent-wt", "remove", "fix").Code, 3)
	assert.NilError(t, visitor.Close())
	assert.Equal(t, loc.Sh(loc.Repo, "ls .git/agent-wt/sessions"), "")
	loc.WT("remove", "fix")
}

func TestExitAfterTheUserRemovedIt(t *testing.T) {
	loc := newWorld(t)
	c := connect(t, loc, loc.Repo)
	call[session.Move](c, "enter_worktree", `{"name": "fix"}`)
	loc.WT("remove", "--force", "fix")
	successor := loc.WT("add", "fix")
	assert.Equal(t, call[session.Move](c, "exit_worktree", `{"action": "remove"}`).Cwd, loc.Repo)
	assert.Assert(t, disk.Exists(successor))
}

func TestRunAndFollowATask(t *testing.T) {
	loc := newWorld(t)
	c := connect(t, loc, loc.Repo, "--allow-run")
	started := call[task.Task](c, "run_task",
		`{"name": "job", "timeout_seconds": 300, "command": ["sh", "-c", "until test -e go; do sleep 0.05; done; echo \"$0\"; exit 7", "a; $b"]}`)
	assert.Assert(t, call[task.Tasks](c, "task_status", `{"task": "job", "wait_seconds": 1}`).Tasks[0].EndedAt == nil)
	loc.Write(*started.WorktreePath, "go", "")
	ended := call[task.Tasks](c, "task_status", `{"task": "job", "wait_seconds": 50}`).Tasks[0]
	assert.Equal(t, *ended.ExitCode, 7)
	assert.Equal(t, loc.Run(loc.Repo, "cat", *ended.LogPath), "a; $b")
	assert.Equal(t, len(call[task.Tasks](c, "task_status", `{}`).Tasks), 1)
	c.fails("task_status", `{"task": "missing"}`, fault.NotFound, "leave out task")
	c.fails("task_status", `{"wait_seconds": 1}`, fault.Usage, "correct the arguments")
	result, text := c.try("task_status", `{"task": "job", "wait_seconds": 51}`)
	assert.Assert(t, result.IsError && strings.Contains(text, "maximum"), text)
	c.fails("run_task", `{"command": []}`, fault.Usage, "correct the arguments")
	call[worktree.Removals](c, "remove_worktree", `{"name": "job", "discard_changes": true}`)

	// Running a task in someone's worktree does not make it the connection's.
	loc.WT("add", "users")
	call[task.Task](c, "run_task", `{"name": "users", "command": ["true"]}`)
	call[task.Tasks](c, "task_status", `{"task": "users", "wait_seconds": 50}`)
	c.fails("remove_worktree", `{"name": "users"}`, fault.Refused, "ask the user")
}
