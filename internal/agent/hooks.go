package agent

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Hook is one event of a client that we listen to.
type Hook struct {
	// Event is the client's name for the event.
	Event string
	// read says what the event means.
	read func(payload) Meaning
	// precedesTool marks the event that fires before a tool runs, and whose answer can refuse the call.
	precedesTool bool
	// precedesPrompt marks the event that fires before the model gets a prompt, and whose answer can add to it.
	precedesPrompt bool
}

// hookCommand is what the client runs for each event. Its text must not change: Codex's approval depends on it,
// and uninstalling looks for it.
//
// The command always succeeds. Settings get committed, a teammate may have an older release or none, and
// exit status 2 would block their agent.
func (c *Client) hookCommand() string {
	return "git-agent-wt event " + c.Name + " 2>/dev/null || true"
}

// hookGroup is the element of an event's list that runs a command.
func hookGroup(command string) string {
	return `{"hooks": [{"type": "command", "command": "` + command + `"}]}`
}

// hookEntries are the client's hooks, as entries for one of its settings files.
func (c *Client) hookEntries() []JSONEntry {
	var entries []JSONEntry
	for _, hook := range c.Hooks {
		entries = append(entries, JSONEntry{
			Path:     []string{"hooks", hook.Event},
			Value:    hookGroup(c.hookCommand()),
			HookMark: "agent-wt event " + c.Name,
		})
	}
	return entries
}

// hookSettings is a whole settings file with nothing but the client's hooks.
func (c *Client) hookSettings() []byte {
	var members []string
	for _, hook := range c.Hooks {
		members = append(members, fmt.Sprintf("\n  %q: [%s]", hook.Event, hookGroup(c.hookCommand())))
	}
	return []byte(`{"hooks": {` + strings.Join(members, ",") + "\n}}\n")
}

// HasHooks reports whether a settings file has our hooks.
func HasHooks(file string) bool {
	data, _ := disk.ReadLimited(file) // a file that cannot be read has no hooks
	return hasOurHook(data)
}

// hasOurHook reports whether a settings file, or a part of one, runs our program.
func hasOurHook(settings []byte) bool { return bytes.Contains(settings, []byte("git-agent-wt")) }

// ShareHooks gives a worktree the main checkout's hooks, for each client that reads them only from the checkout
// that it runs in. It leaves alone a file that the worktree already has, such as a committed one.
func ShareHooks(main, top string) error {
	for _, client := range Clients {
		name := client.Settings.PerCheckout
		file := filepath.Join(main, name)
		if main == "" || name == "" || !HasHooks(file) {
			continue
		}
		data, err := disk.ReadLimited(file)
		if err != nil {
			return err
		}
		if err := placeIgnored(top, name, data); err != nil {
			return err
		}
	}
	return nil
}

// placeIgnored writes a file that the worktree lacks, with a .gitignore beside it that hides both from git.
func placeIgnored(top, name string, data []byte) error {
	file := filepath.Join(top, name)
	ignore := filepath.Join(filepath.Dir(file), ".gitignore")
	if top == "" || disk.Exists(file) || disk.Exists(ignore) || disk.Obstructed(top, name) {
		return nil
	}
	if err := disk.WriteAtomic(ignore, []byte("/.gitignore\n/"+filepath.Base(file)+"\n")); err != nil {
		return err
	}
	return disk.WriteAtomic(file, data)
}
