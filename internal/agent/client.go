// Package agent describes the agent clients: how each one is started, what its hooks tell us, and which
// settings connect it to us.
//
// Each client is one Client value in a file of its own. Other packages read that value, and never ask
// which client they have.
package agent

import (
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/state/config"
)

// Client is what we know of one agent client. An editor that has no hooks fills in only Name, Editor
// and Settings.
type Client struct {
	// Name is the argument of install and event, and the value of agents.NAME.client.
	Name string
	// PresetName is the argument of run --agent, and Preset says how that command starts the client.
	PresetName string
	Preset     config.Agent
	// Editor is the program that opens a client which has no preset.
	Editor string
	// Hooks are the events that tell us what the agent is doing, in the order in which they are installed.
	Hooks []Hook
	// Tools names the tools that we act on before they run.
	Tools Tools
	// Menu has the keys that answer a question on the client's screen.
	Menu Menu
	// Settings are the files that install edits.
	Settings Settings

	// prepare turns our hooks on for one launch, and fits the launch to the user's own settings and words.
	prepare func(c *Client, l *Launch) error
	// refusal is the answer that stops a tool call. Its %s takes the reason as a JSON string.
	refusal string
	// readEnding does the work of Ending.
	readEnding func(transcript string) Meaning
	// readScreen knows the layout of the client's screen. It starts from the bottom, and goes by the client's own
	// rules and frames, because the conversation above them may hold any text.
	readScreen func(rows) Screen
}

// Clients lists every client that we know.
var Clients = []*Client{ClaudeCode, Codex, Cursor, Gemini, Opencode, VSCode}

// Named returns the client with that name, or nil.
func Named(name string) *Client {
	at := slices.IndexFunc(Clients, func(c *Client) bool { return c.Name == name })
	if at < 0 {
		return nil
	}
	return Clients[at]
}

// Tools has a client's names for its tools.
type Tools struct {
	// Shell tools run a command, so a checkpoint is taken first.
	Shell []string
	// File tools write one file, which must not be in another checkout.
	File []string
}

// Menu has the keys, by their names in tmux, for the menu in which a client asks a question.
type Menu struct {
	// Allow and Deny answer a request to use a tool.
	Allow, Deny string
	// Close leaves the menu, so that a message can be typed.
	Close string
}
