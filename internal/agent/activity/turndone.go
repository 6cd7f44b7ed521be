package activity

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// TurnVariable holds the JSON of the finished turn. It is set only for hooks.turn-done and for what that hook starts.
const TurnVariable = "AGENT_WT_TURN"

// finishedTurn is what hooks.turn-done gets on stdin.
type finishedTurn struct {
	Name    string  `json:"name"`
	Path    *string `json:"path"`
	Branch  *string `json:"branch"`
	Task    *string `json:"task"`
	Message *string `json:"message"`
}

// withTurnOnStdin runs its arguments as command lines until one fails, and gives each of them the turn's JSON.
const withTurnOnStdin = `for each; do printf '%s\n' "$` + TurnVariable + `" | sh -c "$each" || exit; done`

// AnnounceTurn starts hooks.turn-done, and does not wait for it. task is the id of the agent's task, or "", and
// message has the agent's last words.
func AnnounceTurn(ctx context.Context, w *workspace.Workspace, facts hooks.Facts, task, message string) error {
	commands := w.Settings.Hooks.TurnDone
	if len(commands) == 0 {
		return nil
	}
	turn, err := json.Marshal(finishedTurn{
		Name: facts.Name, Path: phrase.Known(facts.Path), Branch: phrase.Known(facts.Branch),
		Task: phrase.Known(task), Message: phrase.Known(message),
	})
	if err != nil {
		return err
	}
	words := slices.Concat(proc.Shell(withTurnOnStdin), []string{"turn-done"}, commands)
	cmd := workspace.Detached(ctx, w.RepoDir(), words...)
	cmd.Env = append(detachedHookEnviron(facts, message), TurnVariable+"="+string(turn))
	return proc.Launch(cmd)
}

// IsNested reports whether the agent that runs this hook was started by another agent in the same worktree, whose own
// turn goes on.
func IsNested(s store.Store, key string) bool {
	others := Read(s, key).BusyOthers()
	if len(others) == 0 {
		return false
	}
	table, _ := proc.Scan() // the ancestors are found without the table too
	callers := table.Callers()
	return slices.ContainsFunc(others, func(other proc.ID) bool { return callers[other.PID] })
}
