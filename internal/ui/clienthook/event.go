package clienthook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/slug"
)

// sessionEvent is what a client tells the hooks of a session.
type sessionEvent struct {
	Kind            string     `json:"hook_event_name"`
	Session         string     `json:"session_id"`
	Subagent        string     `json:"agent_id"`
	Cwd             string     `json:"cwd"`
	Transcript      string     `json:"transcript_path"`
	Tool            string     `json:"tool_name"`
	Input           toolInput  `json:"tool_input"`
	LastMessage     string     `json:"last_assistant_message"`
	BackgroundTasks []struct{} `json:"background_tasks"`
	// These are Gemini's.
	Response     string    `json:"prompt_response"`
	Notification string    `json:"notification_type"`
	Message      string    `json:"message"`
	Details      toolInput `json:"details"`
}

type toolInput struct {
	Command      string                      `json:"command"`
	FilePath     string                      `json:"file_path"`
	NotebookPath string                      `json:"notebook_path"`
	Questions    []struct{ Question string } `json:"questions"`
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
	if e.Kind == "SessionEnd" {
		return "", e.endSession(ctx)
	}
	loc, wt, found := e.worktree()
	if found {
		recordErr := e.record(ctx, loc, wt.ID, wt.Record)
		answer, err := e.beforeTool(ctx, client, loc, wt)
		return answer, errors.Join(recordErr, err)
	}
	id, err := slug.Parse(os.Getenv(workspace.TaskVariable))
	if err != nil {
		return "", nil
	}
	if loc, err = workspace.Locate(os.Getenv("AGENT_WT_MAIN"), workspace.Console{}); err != nil {
		return "", err
	}
	return "", e.record(ctx, loc, slug.Flatten(id), &store.Record{Name: id})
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
