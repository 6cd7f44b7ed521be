// Package remote runs a task's command on another machine.
//
// A remote task has a worktree here like any other. Its state goes to the
// host, which runs an ordinary detached task on a copy, and the copy's state
// comes back. The host lets go only after that, and a task never starts twice.
package remote

import (
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
)

// A connection opens with the greeting, the protocol's version and a newline. Frames follow:
//
//	host:  Hello
//	local: attach
//	host:  task state
//	local: job, its objects, the files of send, and then go   (unless the task is known there)
//	host:  started, the log, result, and the objects of a changed one
//	local: confirm
//	host:  released
const (
	greeting = "git-agent-wt serve protocol "
	protocol = 1
)

// kind is the first byte of a frame.
type kind byte

const (
	kindHello     kind = 'H'
	kindAttach    kind = 'A'
	kindTaskState kind = 'S'
	kindJob       kind = 'J'
	kindGo        kind = 'G'
	kindStarted   kind = 'T'
	kindResult    kind = 'R'
	kindConfirm   kind = 'C'
	kindReleased  kind = 'L'
	// A stream is data frames, and an end frame.
	kindData kind = 'd'
	kindEnd  kind = 'e'
	// These may come between any two others.
	kindPing    kind = 'p'
	kindStop    kind = 's'
	kindFailure kind = 'f'
)

// Hello is what the host says of itself.
type Hello struct {
	Version   string `json:"version"`
	Machine   string `json:"machine"`
	Directory string `json:"directory"`
	// Site names the storage of Directory. Nodes that share a home are one site.
	Site string `json:"site"`
}

type attach struct {
	Project      string `json:"project"`
	ObjectFormat string `json:"objectFormat"`
	Task         string `json:"task"`
	Attempt      int    `json:"attempt"`
	// LogOffset is how much of the log has been received.
	LogOffset int64 `json:"logOffset"`
	// Received skips to the confirmation.
	Received bool `json:"arrived"`
	// TakesExact is whether the sender knows result.Exact. The first release does not.
	TakesExact bool `json:"takesExact,omitempty"`
}

type taskState struct {
	Known bool `json:"known"`
	// Haves are commits that the host has, with their history.
	Haves []string `json:"haves"`
}

type jobMessage struct {
	Plan     task.Plan       `json:"plan"`
	Name     string          `json:"name"`
	Branch   string          `json:"branch"`
	BaseRef  string          `json:"baseRef"`
	Sparse   []string        `json:"sparse"`
	Parent   task.Parent     `json:"parent"`
	Notice   string          `json:"notice"`
	Snapshot capture.Commits `json:"snapshot"`
	// Shallow are the commits at which a shallow clone's history ends.
	Shallow []string `json:"shallow"`
	// Environment has NAME=VALUE pairs.
	Environment [][]byte `json:"environment"`
	UserName    string   `json:"userName"`
	UserEmail   string   `json:"userEmail"`
	// Prepare is nil for a task without setup, and from the first release.
	Prepare *prepareSettings `json:"prepare,omitempty"`
}

type started struct {
	Path string `json:"path"`
}

type result struct {
	task.Ending
	// Snapshot is nil when nothing changed.
	Snapshot *capture.Commits `json:"snapshot"`
	// Exact is set when an archive follows the objects, with the files as they are on disk.
	Exact bool `json:"exact,omitempty"`
	// Stopped is set when processes that the task left behind had to be ended.
	Stopped bool `json:"stopped,omitempty"`
	// Gone is set when someone has removed the worktree there.
	Gone bool `json:"gone"`
	// NotTransferable is why no snapshot could be made. The sender then confirms nothing, and the copy stays.
	NotTransferable string `json:"stranded"`
}

type released struct {
	// Kept is why the host keeps its copy, if it does.
	Kept string `json:"kept"`
	// Ignored are the ignored files that the task wrote, which are in the host's trash.
	Ignored []string `json:"ignored"`
}

type signal struct{}

// prepareSettings let the host prepare spares. The plan's PostCreate begins with the same commands, for a worktree
// that is not prepared.
type prepareSettings struct {
	Commands []string `json:"commands"`
	Inputs   []string `json:"inputs"`
	// Sent are the globs of the ignored files that go along, which a spare there lacks.
	Sent []string `json:"sent"`
}
