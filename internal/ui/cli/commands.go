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
	aliases         []string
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
	// isForPrograms commands are called by agent clients and launchers, so a user is never offered them.
	isForPrograms bool
}

func of[T any, P interface {
	*T
	command
}]() command {
	return P(new(T))
}

// The groups of the manual, in order.
const (
	worktrees  = "Worktrees"
	cleaningUp = "Cleaning up"
	working    = "Sessions and tasks"
	undoing    = "Checkpoints"
	reviewing  = "Reviewing and merging"
	settings   = "Settings"
	connect    = "Agents and shells"
)

// commands are in the order of the manual. Each has a file of its own.
func commands() []spec {
	return []spec{
		addSpec(), pathSpec(), listSpec(), statusSpec(), removeSpec(), restoreSpec(), adoptSpec(), warmSpec(),
		gcSpec(), trashSpec(), emptySpec(), doctorSpec(),
		enterSpec(), exitSpec(), runSpec(), execSpec(),
		watchSpec(), attachSpec(), sendSpec(), tasksSpec(), logsSpec(), waitSpec(), stopSpec(), resumeSpec(),
		restartSpec(), serveSpec(),
		checkpointSpec(), rewindSpec(),
		diffSpec(), reviewSpec(), conflictsSpec(), checkSpec(), syncSpec(), mergeSpec(), fixSpec(), publishSpec(),
		initSpec(), trustSpec(),
		shellInitSpec(), installSpec(), hookSpec(), eventSpec(), mcpSpec(), helpSpec(),
		housekeepSpec(), superviseSpec(), subagentsSpec(), turnEndSpec(), versionSpec(), completeSpec(),
	}
}

func documented() []spec {
	return slices.DeleteFunc(commands(), func(c spec) bool { return c.group == "" })
}

// offered are the commands that completion and "did you mean" suggest.
func offered() []spec {
	return slices.DeleteFunc(documented(), func(c spec) bool { return c.isForPrograms })
}

// NameArg is an existing worktree.
type NameArg struct {
	Name string `arg:"" optional:"" predictor:"worktree" help:"Give a worktree's name or path. The default is the one you are in."`
}

// TaskArg is an existing task.
type TaskArg struct {
	Task string `arg:"" optional:"" predictor:"task" help:"Give a task's id or name. The default is the task of the worktree you are in."`
}
