package mcp_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/review/conflicts"
	"github.com/agent-wt/git-agent-wt/internal/run/session"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

func TestResultsAreThoseOfTheCommandLine(t *testing.T) {
	loc := newWorld(t)
	c := connect(t, loc, loc.Repo)
	for _, name := range []string{"one", "two"} {
		added := call[worktree.Added](c, "create_worktree", `{"name": "`+name+`"}`)
		assert.Equal(t, added.Path, loc.WT("path", name))
		loc.Write(added.Path, "README.md", name)
	}
	for _, same := range []struct{ tool, arguments, command string }{
		{"list_worktrees", `{}`, "list"},
		{"worktree_status", `{"name": "one"}`, "status one"},
		{"check_conflicts", `{}`, "conflicts"},
	} {
		printed := loc.Try(loc.Repo, "git-agent-wt", append(strings.Fields(same.command), "--json")...)
		want := testenv.Decode[map[string]any](t, printed)
		delete(want, "error") // a conflict fails the command, but is the tool's answer
		assert.DeepEqual(t, call[map[string]any](c, same.tool, same.arguments), want)
	}
	assert.DeepEqual(t, call[conflicts.Report](c, "check_conflicts", `{}`).Pairs[0].Conflicts, []string{"README.md"})
}

func TestRemovalProtectsWorkAndCanBeUndone(t *testing.T) {
	loc := newWorld(t)
	c := connect(t, loc, loc.Repo)
	path := call[worktree.Added](c, "create_worktree", `{"name": "fix"}`).Path
	loc.Write(path, "notes.txt", "draft")
	c.fails("remove_worktree", `{"name": "fix"}`, fault.Refused, "discard_changes true")
	assert.Assert(t, disk.Exists(filepath.Join(path, "notes.txt")))

	call[worktree.Removals](c, "remove_worktree", `{"name": "fix", "discard_changes": true}`)
	assert.Assert(t, !disk.Exists(path))
	call[worktree.Added](c, "restore_worktree", `{"name": "fix"}`)
	loc.Sh(path, "git add notes.txt && git commit -qm Notes")
	removed := call[worktree.Removals](c, "remove_worktree", `{"name": "fix", "keep_branch": true}`).Removed[0]
	assert.Equal(t, loc.Git(loc.Repo, "show", *removed.KeptBranch+":notes.txt"), "draft")
}

func TestRemovesOnlyWhatTheConnectionCreated(t *testing.T) {
	loc := newWorld(t)
	c := connect(t, loc, loc.Repo)
	loc.WT("add", "users")
	call[worktree.Added](connect(t, loc, loc.Repo), "create_worktree", `{"name": "other-agents"}`)
	loc.WT("add", "resumed")
	call[worktree.Added](c, "create_worktree", `{"name": "resumed"}`)
	call[worktree.Added](c, "create_worktree", `{"name": "name-reused"}`)
	loc.Sh(loc.Repo, "git agent-wt remove name-reused; git agent-wt add name-reused; git agent-wt add restored; git agent-wt remove restored")
	call[worktree.Added](c, "restore_worktree", `{"name": "restored"}`)
	for _, name := range []string{"users", "other-agents", "resumed", "name-reused", "restored"} {
		c.fails("remove_worktree", `{"name": "`+name+`", "discard_changes": true}`, fault.Refused, "ask the user")
		assert.Assert(t, disk.Exists(loc.WT("path", name)))
	}
}

func TestNothingForces(t *testing.T) {
	loc := newWorld(t)
	c := connect(t, loc, loc.Repo)
	path := call[worktree.Added](c, "create_worktree", `{"name": "fix"}`).Path
	loc.Git(loc.Repo, "worktree", "lock", path)
	c.fails("remove_worktree", `{"name": "fix", "discard_changes": true}`, fault.Refused, "tell the user")
	result, text := c.try("remove_worktree", `{"name": "fix", "force": true}`)
	assert.Assert(t, result.IsError && strings.Contains(text, "force"), text)
	call[session.Move](c, "enter_worktree", `{"name": "fix"}`)
	c.fails("exit_worktree", `{"action": "remove", "discard_changes": true}`, fault.Refused, "tell the user")
	assert.Assert(t, disk.Exists(path))
}

func TestBadInputNamesTheNextStep(t *testing.T) {
	loc := newWorld(t)
	c := connect(t, loc, loc.Dir)
	repo := fmt.Sprintf(`"repo": %q`, loc.Repo)
	c.fails("create_worktree", `{}`, fault.NoRepository, "as repo")
	c.fails("create_worktree", `{"repo": "repo"}`, fault.Usage, "as repo")
	c.fails("create_worktree", fmt.Sprintf(`{"repo": %q}`, loc.Repo+"/missing"), fault.Usage, "as repo")
	c.fails("create_worktree", `{"name": "a b", `+repo+`}`, fault.BadName, "fix-login")
	c.fails("worktree_status", `{"name": "missing", `+repo+`}`, fault.NotFound, "list_worktrees")
	c.fails("restore_worktree", `{"name": "missing", `+repo+`}`, fault.NotFound, "check the name")
	path := call[worktree.Added](c, "create_worktree", `{`+repo+`}`).Path
	c.fails("remove_worktree", fmt.Sprintf(`{"name": "", "repo": %q}`, path), fault.Usage, "correct the arguments")
}

func TestHooksCannotDisturbTheProtocol(t *testing.T) {
	loc := newWorld(t)
	loc.Write(loc.Repo, ".git/agent-wt/config.toml", "[hooks]\npost-create = 'echo not JSON; cat; test $AGENT_WT_NAME != broken'")
	c := connect(t, loc, loc.Repo)
	assert.Equal(t, string(call[worktree.Added](c, "create_worktree", `{"name": "fine"}`).Setup), "done")
	result, text := c.try("create_worktree", `{"name": "broken"}`)
	assert.Assert(t, result.IsError && strings.Contains(text, `"setup":"failed"`), text)
	call[worktree.Removals](c, "remove_worktree", `{"name": "broken"}`)
}

func TestCallsAtOnce(t *testing.T) {
	loc := newWorld(t)
	c := connect(t, loc, loc.Repo)
	var group sync.WaitGroup
	for range 6 {
		group.Go(func() { c.try("create_worktree", `{}`) })
		group.Go(func() { c.try("list_worktrees", `{}`) })
	}
	group.Wait()
	assert.Equal(t, len(call[overview.Listing](c, "list_worktrees", `{}`).Worktrees), 6)
}

func TestRemoveHookDoesNotWaitForOurServer(t *testing.T) {
	loc := newWorld(t)
	path := loc.WT("add", "fix")
	connect(t, loc, path)
	hook := fmt.Sprintf(`echo '{"hook_event_name": "WorktreeRemove", "worktree_path": %q}' | git agent-wt hook claude-code`, path)
	other := loc.Command(path, "sleep", "600")
	assert.NilError(t, other.Start())
	refused := loc.Try(loc.Repo, "sh", "-c", hook)
	assert.NilError(t, other.Process.Kill())
	_ = other.Wait()
	assert.Equal(t, refused.Code, 3)

	// A server whose model has entered the worktree is at work there.
	visitor := connect(t, loc, loc.Repo)
	call[session.Move](visitor, "enter_worktree", `{"name": "fix"}`)
	assert.Equal(t, loc.Try(loc.Repo, "sh", "-c", hook).Code, 3)
	assert.NilError(t, visitor.Close())
	loc.Sh(loc.Repo, hook)
	assert.Assert(t, !disk.Exists(path))
}
