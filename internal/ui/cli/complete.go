package cli

import (
	"context"
	"embed"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

//go:embed completions
var completionScripts embed.FS

// completionScript is the script for bash, zsh or fish. Packages ship the same files.
func completionScript(shell string) string {
	script, _ := completionScripts.ReadFile("completions/git-agent-wt." + shell)
	return string(script)
}

// offer is what a shell may put at the cursor: our candidates, or a kind that it knows better.
type offer struct {
	kind       offerKind
	candidates []candidate
}

type offerKind string

const (
	offerWords    offerKind = "words"
	offerDirs     offerKind = "dirs"
	offerFiles    offerKind = "files"
	offerPrograms offerKind = "programs"
)

type candidate struct{ word, about string }

func words(all ...string) offer {
	listed := offer{kind: offerWords}
	for _, word := range all {
		listed.candidates = append(listed.candidates, candidate{word: word})
	}
	return listed
}

// ownArguments reads past git, its options and its aliases, to the words that we will get.
func ownArguments(ctx context.Context, line []string) (dir string, args []string) {
	args = line[1:]
	if !strings.HasSuffix("/"+line[0], "/git") {
		return dir, args
	}
	for expansions := 0; len(args) > 0 && expansions < 10; {
		switch word := args[0]; {
		case word == "agent-wt" || word == "git-agent-wt":
			return dir, args[1:]
		case word == "-C" && len(args) > 1:
			dir, args = disk.From(dir, disk.ExpandHome(args[1])), args[2:]
		case slices.Contains([]string{"-c", "--git-dir", "--work-tree", "--namespace"}, word) && len(args) > 1:
			args = args[2:]
		case word == "git" || strings.HasPrefix(word, "-"):
			args = args[1:]
		default:
			alias, _ := gitcmd.Git{Dir: dir}.ConfigValue(ctx, "alias."+word)
			args = append(strings.Fields(strings.TrimPrefix(alias, "!")), args[1:]...)
			expansions++
		}
	}
	return dir, []string{"--"}
}

type completer struct {
	current string
	// dir is where git -C leads, or empty.
	dir string
}

func (c completer) complete(ctx context.Context, args []string) offer {
	if len(args) == 0 {
		return commandsAfter("", offered())
	}
	chosen, rest, err := choose(args)
	if err != nil {
		return words()
	}
	k, err := parser(chosen.make())
	if err != nil {
		return words()
	}
	var awaited *kong.Flag
	var positionals []string
	for at, word := range rest {
		switch {
		case awaited != nil:
			awaited = nil
		case word == "--" && strings.Contains(chosen.rest, "CMD") && at == len(rest)-1:
			return offer{kind: offerPrograms}
		case word == "--" && chosen.rest != "":
			return offer{kind: offerFiles}
		case strings.HasPrefix(word, "-"):
			awaited = takingValue(k.Model.Flags, word)
		default:
			positionals = append(positionals, word)
		}
	}
	switch arguments := k.Model.Positional; {
	case awaited != nil:
		return c.predict(ctx, awaited.Value, nil)
	case strings.HasPrefix(c.current, "-"):
		return flagsOf(k.Model.Flags)
	case len(positionals) < len(arguments):
		return c.predict(ctx, arguments[len(positionals)], nil)
	case len(arguments) > 0 && arguments[len(arguments)-1].IsCumulative():
		return c.predict(ctx, arguments[len(arguments)-1], positionals)
	}
	return commandsAfter(chosen.name+" ", offered())
}

func takingValue(flags []*kong.Flag, word string) *kong.Flag {
	for _, flag := range flags {
		if (word == "--"+flag.Name || word == "-"+string(flag.Short)) && !flag.IsBool() {
			return flag
		}
	}
	return nil
}

func flagsOf(flags []*kong.Flag) offer {
	listed := words()
	for _, flag := range flags {
		if flag.Hidden {
			continue
		}
		listed.candidates = append(listed.candidates, candidate{"--" + flag.Name, flag.Help})
		if flag.Tag.Negatable != "" {
			listed.candidates = append(listed.candidates, candidate{"--no-" + flag.Name, flag.Help})
		}
	}
	return listed
}

// commandsAfter offers the next word of the commands that begin with prefix.
func commandsAfter(prefix string, among []spec) offer {
	listed := words()
	for _, c := range among {
		if word, ok := strings.CutPrefix(c.name, prefix); ok && !strings.Contains(word, " ") {
			listed.candidates = append(listed.candidates, candidate{word, c.summary})
		}
	}
	return listed
}

func completeSpec() spec {
	return spec{
		name: "__complete", make: of[completeCmd],
	}
}

// completeCmd serves the scripts. It takes a command line up to the cursor, and
// prints the kind of offer, then a line for each candidate. It never fails aloud.
type completeCmd struct{ line []string }

func (c *completeCmd) takeRest(args []string) []string {
	c.line = args
	return nil
}

func (c *completeCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	if len(c.line) < 2 {
		return outcome{}, nil
	}
	typed := c.line[:len(c.line)-1]
	current := c.line[len(c.line)-1]
	if flag, value, joined := strings.Cut(current, "="); joined && strings.HasPrefix(flag, "--") {
		typed = append(typed, flag)
		current = value
	}
	dir, args := ownArguments(ctx, typed)
	found := completer{current, dir}.complete(ctx, args)
	var text strings.Builder
	text.WriteString(string(found.kind) + "\n")
	for _, each := range found.candidates {
		if strings.HasPrefix(each.word, current) && each.word == phrase.Plain(each.word) {
			text.WriteString(each.word + "\t" + phrase.Plain(each.about) + "\n")
		}
	}
	return outcome{text: func() { s.out.Raw(text.String()) }}, nil
}
