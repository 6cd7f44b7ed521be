// Package cli parses a command line, calls one function below, and renders its
// result. Results go to stdout, and everything else to stderr.
package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/agent-wt/git-agent-wt/internal/agent/confine"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

// Main runs one command, and returns its exit code.
func Main(version string, args []string) int {
	if len(args) > 1 && args[0] == confine.ExecCommand { // the words are another program's, so they are not parsed
		fmt.Fprintln(os.Stderr, "error:", confine.Exec(args[1:]))
		return 126 // as from a shell, for a program that cannot be run
	}
	own, _ := splitAtDashes(args)
	s := &invocation{version: versionOf(version), json: slices.Contains(own, "--json"), out: term.NewStream(os.Stdout), err: term.NewStream(os.Stderr)}
	chosen, rest, err := choose(args)
	if err != nil {
		return s.finish(spec{}, outcome{}, err)
	}
	result, err := s.dispatch(untilSignal(!chosen.handlesSignals), chosen, rest)
	return s.finish(chosen, result, err)
}

// choose finds the command, so that only its part of the model has to be built.
func choose(args []string) (spec, []string, error) {
	at := slices.IndexFunc(args, func(arg string) bool { return arg != "--json" })
	if at < 0 {
		help, err := find("help")
		return help, args, err
	}
	name, rest := args[at], slices.Concat(args[:at], args[at+1:])
	switch name {
	case "-h", "--help":
		name = "help"
	case "--version", "-V":
		name = "version"
	}
	if second := slices.IndexFunc(rest, func(arg string) bool { return !strings.HasPrefix(arg, "-") }); second >= 0 {
		if found, ok := lookUp(name + " " + rest[second]); ok {
			return found, slices.Delete(rest, second, second+1), nil
		}
	}
	found, err := find(name)
	return found, rest, err
}

func lookUp(name string) (spec, bool) {
	all := commands()
	if at := slices.IndexFunc(all, func(c spec) bool { return c.name == name || slices.Contains(c.aliases, name) }); at >= 0 {
		return all[at], true
	}
	return spec{}, false
}

func find(name string) (spec, error) {
	if found, ok := lookUp(name); ok {
		return found, nil
	}
	return spec{}, unknownCommand(name)
}

// JSONFlag is part of every command that has a result.
type JSONFlag struct {
	JSON bool `name:"json" help:"Print the result as one JSON object."`
}

func (f JSONFlag) wantsJSON() bool { return f.JSON }

func parser(c command) (*kong.Kong, error) {
	return kong.New(c, kong.Name("git agent-wt"), kong.NoDefaultHelp())
}

func (s *invocation) dispatch(ctx context.Context, chosen spec, args []string) (outcome, error) {
	c := chosen.make()
	own := args
	if taker, ok := c.(interface {
		takeRest(args []string) (own []string)
	}); ok {
		own = taker.takeRest(args)
	}
	flags, _ := splitAtDashes(own)
	if slices.Contains(flags, "-h") || slices.Contains(flags, "--help") {
		return (&helpCmd{Command: strings.Fields(chosen.name)}).run(ctx, s)
	}
	// An unset shell variable must not mean "the worktree that I stand in".
	if slices.Contains(own, "") {
		return outcome{}, fault.New(fault.BadName, "invalid argument: it is empty").Try("check the variable that it came from")
	}
	k, err := parser(c)
	if err == nil {
		_, err = k.Parse(own)
	}
	if err != nil {
		return outcome{}, misused(chosen, err)
	}
	flag, hasFlag := c.(interface{ wantsJSON() bool })
	s.json = hasFlag && flag.wantsJSON()
	result, err := c.run(ctx, s)
	looker, mayLook := c.(interface{ changesNothing() bool })
	s.close(ctx, chosen.isQuery || mayLook && looker.changesNothing())
	return result, err
}

// splitAtDashes returns the words before --, and those after it.
func splitAtDashes(args []string) (before, after []string) {
	if end := slices.Index(args, "--"); end >= 0 {
		return args[:end], args[end+1:]
	}
	return args, nil
}
