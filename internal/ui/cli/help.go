package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

const tagline = "give every coding agent its own worktree"

// everyday are the commands of the short help, which must fit a terminal of 80 by 24.
var everyday = []struct {
	heading string
	names   []string
}{
	{"Start", []string{"init", "run", "add", "enter"}},
	{"Follow", []string{"watch", "list", "diff", "review"}},
	{"Finish", []string{"fix", "merge", "publish", "remove", "restore"}},
}

func (s *invocation) printEverydayCommands() {
	s.printUsage()
	for _, section := range everyday {
		s.printHeading(section.heading)
		for _, name := range section.names {
			c, _ := lookUp(name)
			s.printSummary(c)
		}
	}
	s.out.Lines("\n'git agent-wt help --all' lists the rest, and 'help COMMAND' describes one.")
}

func (s *invocation) printAllCommands() {
	s.printUsage()
	group := ""
	for _, c := range documented() {
		if c.group != group {
			group = c.group
			s.printHeading(group)
		}
		s.printSummary(c)
	}
	s.out.Lines("\nSee 'git agent-wt help COMMAND' for flags and examples.\n" +
		"See 'git agent-wt --version' for the version.")
}

func (s *invocation) printUsage() {
	s.out.Lines("git agent-wt: " + tagline + "\nUsage: git agent-wt COMMAND [FLAGS]")
}

func (s *invocation) printHeading(text string) { s.out.Raw("\n" + s.out.Paint(term.Bold, text) + "\n") }

func (s *invocation) printSummary(c spec) { s.out.Line("  %-12s %s", c.name, c.summary) }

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
		name: "help", group: connect, make: of[helpCmd], summary: "Show the everyday commands, or describe one command",
		examples: []string{"git agent-wt help add", "git agent-wt help --all"},
	}
}

type helpCmd struct {
	Command []string `arg:"" optional:"" predictor:"command" help:"Describe this command, with its flags and examples."`
	All     bool     `help:"List every command, and not only the everyday ones."`
}

func (c *helpCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	s.json = false
	if len(c.Command) == 0 && c.All {
		return outcome{text: s.printAllCommands}, nil
	}
	if len(c.Command) == 0 {
		return outcome{text: s.printEverydayCommands}, nil
	}
	chosen, err := find(strings.Join(c.Command, " "))
	if err != nil {
		return outcome{}, err
	}
	described, err := describe(chosen)
	return outcome{text: func() { s.printPage(described) }}, err
}
