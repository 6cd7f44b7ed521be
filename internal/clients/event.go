package clients

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"golang.org/x/text/encoding/unicode"
	"io"
	"os"

	"golang.org/x/text/transform"

	"github.com/agent-wt/git-agent-wt/internal/lists"
	"github.com/agent-wt/git-agent-wt/internal/workspace"
)

// sessionEvent is what a client tells the hooks of a session.
type sessionEvent struct {
	Kind  string    `json:"hook_event_name"`
	Cwd   string    `json:"cwd"`
	Tool  string    `json:"tool_name"`
	Input toolInput `json:"tool_input"`
}

type toolInput struct {
	Command      string `json:"command"`
	FilePath     string `json:"file_path"`
	NotebookPath string `json:"notebook_path"`
}

// maxEvent allows for a tool's input that holds a whole file.
const maxEvent = 64 << 20

// ServeEvent handles one event of a client's session, and returns the answer for stdout.
func ServeEvent(ctx context.Context, client string, input io.Reader) (string, error) {
	var e sessionEvent
	err := json.NewDecoder(transform.NewReader(io.LimitReader(input, maxEvent), unicode.BOMOverride(transform.Nop))).Decode(&e)
	// Each tool has an input of its own, and the fields that fit are still filled.
	if _, isMistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !isMistyped {
		return "", fmt.Errorf("the event is not one JSON object: %w", err)
	}
	loc, wt, found := e.worktree()
	if !found {
		return "", nil
	}
	return e.beforeTool(ctx, client, loc, wt)
}

// worktree is the one that the agent stands in, or else that of its task.
func (e sessionEvent) worktree() (*workspace.Location, workspace.Worktree, bool) {
	dirs := []string{cmp.Or(e.Cwd, ".")}
	if os.Getenv(workspace.TaskVariable) != "" {
		dirs = append(dirs, os.Getenv("AGENT_WT_PATH"))
	}
	for _, dir := range lists.Distinct(dirs...) {
		if loc, wt, found := workspace.Around(dir); found {
			return loc, wt, true
		}
	}
	return nil, workspace.Worktree{}, false
}
