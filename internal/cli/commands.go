package cli

import (
	"context"
	"slices"
)

// command is a struct of flags that kong fills.
type command interface {
	run(context.Context, *invocation) (outcome, error)
}

// spec is a command's place in the manual. One without a group is internal.
type spec struct {
	name, group     string
	summary, detail string
	examples        []string
	make            func() command
	// rest is how the manual shows what follows the command's own arguments.
	rest string
	// likeTimeout commands pass on a task's exit code, and use 124 and 125 for their own.
	likeTimeout    bool
	handlesSignals bool
	// isQuery commands leave housekeeping that is due to the next command.
	isQuery bool
}

func of[T any, P interface {
	*T
	command
}]() command {
	return P(new(T))
}

// The groups of the manual, in order.
const (
	worktrees = "Worktrees"
	upkeep    = "Cleaning up"
	working   = "Sessions and tasks"
	reviewing = "Bringing the work home"
	settings  = "Settings"
	connect   = "Agents and shells"
)

func commands() []spec {
	return slices.Concat(worktreeCommands(), upkeepCommands(), sessionCommands(), taskCommands(), reviewCommands(), settingsCommands(), shellInitCommands(), helpCommands())
}

func documented() []spec {
	return slices.DeleteFunc(commands(), func(c spec) bool { return c.group == "" })
}
