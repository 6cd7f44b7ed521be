package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

const tagline = "give every coding agent its own worktree"

func (s *invocation) printCommands() {
	s.out.Lines("git agent-wt: " + tagline + "\n\nUsage: git agent-wt COMMAND [FLAGS]\n")
	s.out.Raw("\n" + s.out.Paint(term.Bold, "Every day") + "\n")
	for _, name := range everyday {
		c, _ := lookUp(name)
		s.out.Line("  %-17s %s", c.name, c.summary)
	}
	group := ""
	for _, c := range documented() {
		if slices.Contains(everyday, c.name) {
			continue
		}
		if c.group != group {
			group = c.group
			s.out.Raw("\n" + s.out.Paint(term.Bold, group) + "\n")
		}
		s.out.Line("  %-17s %s", c.name, c.summary)
	}
	s.out.Lines("\nSee 'git agent-wt help COMMAND' for flags and examples, and --version for the version.")
}

// page is a command as every form of the manual shows it.
type page struct {
	spec
	usage string
	items []item
}

func (p page) description() string {
	text := strings.TrimSpace(p.summary + ". " + p.detail)
	if len(p.aliases) > 0 {
		text += " It is also called " + strings.Join(p.aliases, " or ") + "."
	}
	return text
}

// item is an argument or a flag.
type item struct{ spelling, help string }

func describe(c spec) (page, error) {
	k, err := parser(c.make())
	if err != nil {
		return page{}, err
	}
	described := page{spec: c, usage: "git agent-wt " + c.name}
	if len(k.Model.Flags) > 0 {
		described.usage += " [FLAGS]"
	}
	for _, argument := range k.Model.Positional {
		name := strings.ToUpper(argument.Name)
		if argument.IsCumulative() {
			name += "..."
		}
		described.items = append(described.items, item{name, argument.Help})
		if !argument.Required {
			name = "[" + name + "]"
		}
		described.usage += " " + name
	}
	described.usage = strings.TrimSpace(described.usage + " " + c.rest)
	for _, flag := range k.Model.Flags {
		if !flag.Hidden {
			described.items = append(described.items, item{spelling(flag), flag.Help})
		}
	}
	return described, nil
}

func spelling(flag *kong.Flag) string {
	text := "--" + flag.Name
	if flag.Tag.Negatable != "" {
		text = "--[no-]" + flag.Name
	}
	if flag.Short != 0 {
		text = fmt.Sprintf("-%c, %s", flag.Short, text)
	}
	return strings.TrimSpace(text + " " + flag.PlaceHolder)
}

func (s *invocation) printPage(p page) {
	s.out.Lines("Usage: " + p.usage + "\n\n" + wrap(p.description(), 0) + "\n\n")
	const indent = 24
	for _, each := range p.items {
		s.out.Lines(fmt.Sprintf("  %-*s %s", indent-3, each.spelling, wrap(each.help, indent)))
	}
	if len(p.items) > 0 {
		s.out.Raw("\n")
	}
	s.out.Lines("Example:\n  " + strings.Join(p.examples, "\n  "))
}

// wrap fills lines of 80 columns, of which the first indent are taken.
func wrap(text string, indent int) string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && indent+len(lines[last])+1+len(word) <= 80 {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n"+strings.Repeat(" ", indent))
}

func helpSpec() spec {
	return spec{
		name: "help", group: connect, make: of[helpCmd], summary: "Show the commands, or the flags of one",
		examples: []string{"git agent-wt help add"},
	}
}

type helpCmd struct {
	Command []string `arg:"" optional:"" predictor:"command" help:"The command to describe."`
}

func (c *helpCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	s.json = false
	if len(c.Command) == 0 {
		return outcome{text: s.printCommands}, nil
	}
	chosen, err := find(strings.Join(c.Command, " "))
	if err != nil {
		return outcome{}, err
	}
	described, err := describe(chosen)
	return outcome{text: func() { s.printPage(described) }}, err
}

// everyday are the commands that help shows first.
var everyday = []string{"init", "run", "watch", "list", "add", "enter", "diff", "check", "sync", "merge", "rewind", "remove"}
