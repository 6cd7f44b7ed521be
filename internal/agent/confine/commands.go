package confine

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// gitCall is one call of git in a shell command.
type gitCall struct {
	// dir is where it runs. args begin with the subcommand.
	dir  string
	args []string
}

// unknown stands for the part of a word that only the shell can work out, such as a variable.
// No branch has it in its name, and as a pattern it matches every name.
const unknown = "*"

// maxScript keeps the parser, which recurses, from exhausting the stack.
const maxScript = 256 << 10

var (
	shells = []string{"sh", "bash", "zsh", "dash"}
	// wrappers run the command that follows their own arguments.
	wrappers = []string{"command", "env", "exec", "nice", "nohup", "sudo", "time", "timeout", "xargs"}
	escaped  = regexp.MustCompile(`\\(.)`)
)

// gitCalls finds the calls of git in a script that starts in dir, as far as the script can be parsed.
func gitCalls(script, dir string) (calls []gitCall) {
	if len(script) > maxScript || !strings.Contains(script, "git") {
		return nil
	}
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(script)) {
		if err != nil {
			break
		}
		calls = append(calls, callsIn(statement, &dir)...)
	}
	return calls
}

// callsIn finds the calls of git in a part of a script, and follows its cd commands in dir.
func callsIn(part syntax.Node, dir *string) (calls []gitCall) {
	syntax.Walk(part, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst:
			if inner := *dir; node != part {
				calls = append(calls, callsIn(node, &inner)...)
				return false
			}
		case *syntax.CallExpr:
			var words []string
			for _, word := range node.Args {
				words = append(words, spell(word.Parts))
			}
			calls = append(calls, callsOf(words, dir)...)
		}
		return true
	})
	return calls
}

// callsOf finds the calls of git in one simple command.
func callsOf(words []string, dir *string) []gitCall {
	if len(words) < 2 {
		return nil
	}
	switch program := filepath.Base(words[0]); {
	case program == "git":
		return []gitCall{afterOptions(words[1:], *dir)}
	case program == "cd" || program == "pushd":
		*dir = enter(*dir, words[len(words)-1])
	case program == "eval":
		return gitCalls(strings.Join(words[1:], " "), *dir)
	case slices.Contains(shells, program):
		if at := slices.IndexFunc(words[:len(words)-1], isCommandOption); at >= 0 {
			return gitCalls(words[at+1], *dir)
		}
	case slices.Contains(wrappers, program):
		at := slices.IndexFunc(words, isGitOrShell)
		if at >= 0 && program == "xargs" {
			return callsOf(append(words[at:], unknown), dir)
		}
		if at >= 0 {
			return callsOf(words[at:], dir)
		}
	}
	return nil
}

func isGitOrShell(word string) bool {
	return filepath.Base(word) == "git" || slices.Contains(shells, word)
}

// isCommandOption reports whether a word is a shell's -c, alone or with other letters.
func isCommandOption(word string) bool {
	return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.Contains(word, "c")
}

// enter returns the directory after a cd, or unknown.
func enter(dir, to string) string {
	to = disk.ExpandHome(to)
	if strings.Contains(to, unknown) || to == "-" || dir == unknown && !filepath.IsAbs(to) {
		return unknown
	}
	return disk.From(dir, to)
}

// afterOptions reads the options that come before git's subcommand.
func afterOptions(args []string, dir string) gitCall {
	for len(args) > 1 && strings.HasPrefix(args[0], "-") {
		option := args[0]
		if option == "-C" {
			dir = enter(dir, args[1])
		}
		if strings.HasPrefix(option, "--git-dir") {
			dir = unknown
		}
		if slices.Contains([]string{"-C", "-c", "--git-dir", "--work-tree", "--namespace"}, option) {
			args = args[1:]
		}
		args = args[1:]
	}
	return gitCall{dir: dir, args: args}
}

// spell returns a word without its quotes.
func spell(parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(escaped.ReplaceAllString(part.Value, "$1"))
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(spell(part.Parts))
		default:
			word.WriteString(unknown)
		}
	}
	return word.String()
}
