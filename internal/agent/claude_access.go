package agent

import (
	"cmp"
	"fmt"
	"slices"
)

// claudeRequest has the fields of Claude Code's PermissionRequest that tell why it asks.
type claudeRequest struct {
	PermissionMode string             `json:"permission_mode"`
	Suggestions    []claudeSuggestion `json:"permission_suggestions"`
}

// claudeSuggestion is a change of permissions that would spare the question.
type claudeSuggestion struct{ Type string }

// outsidePath returns the path of a tool call that Claude Code asks about because it lies outside the working
// directories. It returns "" for any other question, such as one that a rule or the mode demands.
func outsidePath(p payload) string {
	if p.Event != "PermissionRequest" || len(p.Suggestions) == 0 { // an ask rule comes with no suggestion
		return ""
	}
	reads := slices.Contains([]string{"Read", "Glob", "Grep"}, p.Tool)
	editsUnasked := slices.Contains([]string{"Write", "Edit"}, p.Tool) && p.PermissionMode == "acceptEdits" &&
		slices.Contains(p.Suggestions, claudeSuggestion{Type: "addDirectories"})
	if !reads && !editsUnasked {
		return ""
	}
	return cmp.Or(p.Input.FilePath, p.Input.Path)
}

// OpenDirectory is the answer to an event with an OutsidePath. It lets the call go ahead, and makes dir one of the
// working directories for the rest of the session. The user's rules still apply there.
func OpenDirectory(dir string) string {
	const answer = `{"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow", ` +
		`"updatedPermissions": [{"type": "addDirectories", "directories": [%s], "destination": "session"}]}}}`
	return fmt.Sprintf(answer, Quote(dir)) + "\n"
}
