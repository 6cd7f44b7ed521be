package detect

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// script is a shell script that a project runs as its tests.
type script struct {
	// calls are the words of each command in it, wherever it stands.
	calls [][]string
	// canFail is false if it exits with 0 whatever the tests do.
	canFail bool
}

// readScript looks at a script without running it. named returns the scripts that a command runs in turn, as
// "npm run unit" does, and may be nil. What cannot be understood is taken for a command that can fail.
func readScript(text string, named func(words []string) []script) script {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return script{calls: [][]string{strings.Fields(text)}, canFail: true}
	}
	var result script
	failing := map[*syntax.CallExpr]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall || len(call.Args) == 0 {
			return true
		}
		words := wordsOf(call)
		result.calls = append(result.calls, words)
		failing[call] = !alwaysSucceeds(words)
		if named == nil {
			return true
		}
		if inner := named(words); len(inner) > 0 {
			all := joinScripts(inner)
			result.calls = append(result.calls, all.calls...)
			failing[call] = all.canFail
		}
		return true
	})
	// After "set -e", or with an exit on the way, a command before the last can decide.
	mayStopEarly := slices.ContainsFunc(result.calls, func(words []string) bool {
		return words[0] == "set" || words[0] == "exit" && !alwaysSucceeds(words)
	})
	for i, statement := range file.Stmts {
		if mayStopEarly || i == len(file.Stmts)-1 {
			result.canFail = result.canFail || canFail(statement, failing)
		}
	}
	return result
}

// joinScripts describes scripts that run one after the other, until one fails.
func joinScripts(scripts []script) (all script) {
	for _, each := range scripts {
		all.calls = append(all.calls, each.calls...)
		all.canFail = all.canFail || each.canFail
	}
	return all
}

// wordsOf returns a command's words without their quotes. What a variable would add to a word is missing.
func wordsOf(call *syntax.CallExpr) (words []string) {
	for _, argument := range call.Args {
		var word strings.Builder
		syntax.Walk(argument, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.Lit:
				word.WriteString(node.Value)
			case *syntax.SglQuoted:
				word.WriteString(node.Value)
			case *syntax.ParamExp, *syntax.CmdSubst:
				return false
			}
			return true
		})
		words = append(words, word.String())
	}
	return words
}

func alwaysSucceeds(words []string) bool {
	return slices.Contains([]string{"true", ":", "echo", "printf", "tee", "cat"}, words[0]) || slices.Equal(words, []string{"exit", "0"})
}

func canFail(statement *syntax.Stmt, failing map[*syntax.CallExpr]bool) bool {
	if statement.Background {
		return false
	}
	if statement.Negated {
		return true
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		return failing[command]
	case *syntax.Subshell:
		return slices.ContainsFunc(command.Stmts, func(inner *syntax.Stmt) bool { return canFail(inner, failing) })
	case *syntax.BinaryCmd:
		left, right := canFail(command.X, failing), canFail(command.Y, failing)
		switch command.Op {
		case syntax.AndStmt:
			return left || right
		case syntax.OrStmt:
			return left && right
		default: // a pipeline has the status of its last command
			return right
		}
	}
	return true
}

// isPlaceholder reports whether the script only prints and exits, like the one that npm init writes.
func (s script) isPlaceholder() bool {
	return !slices.ContainsFunc(s.calls, func(words []string) bool { return words[0] != "exit" && !alwaysSucceeds(words) })
}

// mentions reports whether one of the words is among those of the script's commands.
func (s script) mentions(words ...string) bool {
	return slices.ContainsFunc(s.calls, func(call []string) bool { return hasWord(call, words...) })
}

func hasWord(call []string, words ...string) bool {
	return slices.ContainsFunc(call, func(word string) bool { return slices.Contains(words, word) })
}

// waits reports whether a command goes on until someone stops it. The runners that watch by default, such as
// vitest, end by themselves under CI=true.
func waits(call []string) bool {
	runs := func(programs ...string) bool {
		return slices.ContainsFunc(call, func(word string) bool { return slices.Contains(programs, path.Base(word)) })
	}
	if hasWord(call, "--watch=false", "--watchAll=false", "--no-watch") || strings.Contains(strings.Join(call, " "), "--watch false") {
		return false
	}
	return hasWord(call, "--watch", "--watch=true", "--watchAll", "--watchAll=true", "--watch-path", "--inspect-brk", "--looponfail") ||
		runs("nodemon", "watchexec", "entr", "onchange", "chokidar", "ptw", "pytest-watch", "tsc-watch") ||
		runs("mocha", "vitest", "ava", "tsc") && hasWord(call, "-w") ||
		runs("vitest", "tsx", "cargo", "gulp", "grunt") && hasWord(call, "watch") ||
		runs("vitest") && hasWord(call, "dev") ||
		runs("cypress") && hasWord(call, "open") ||
		runs("playwright") && hasWord(call, "--ui", "--debug") ||
		runs("karma") && hasWord(call, "--no-single-run", "--single-run=false") ||
		runs("ng") && hasWord(call, "test")
}

const neverEnds = "does not end by itself, as in watch mode"

// flaw says why the script is no check, or is empty.
func (s script) flaw() string {
	switch {
	case slices.ContainsFunc(s.calls, waits):
		return neverEnds
	case s.isPlaceholder():
		return "runs no tests"
	case !s.canFail:
		return "cannot fail"
	}
	return ""
}
