package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// unknownCommand names the command that was probably meant.
func unknownCommand(name string) error {
	unknown := fault.New(fault.Usage, "%.40q is not a command", name)
	if meant := meantBy(name); meant != "" {
		return unknown.Try("did you mean %s? see 'git agent-wt help %[1]s'", meant)
	}
	return unknown.Try("see 'git agent-wt help --all'")
}

func meantBy(name string) string {
	switch name { // the words of git and of other worktree tools
	case "new", "create":
		return "add"

	case "delete":
		return "remove"
	case "undo":
		return "restore"
	case "prune", "clean":
		return "gc"
	case "cd", "switch", "checkout":
		return "enter"
	case "foreach":
		return "exec"
	case "kill":
		return "stop"
	}
	distance := func(c spec) int { return levenshtein.ComputeDistance(fmt.Sprintf("%.20s", name), c.name) }
	nearest := slices.MinFunc(offered(), func(a, b spec) int { return distance(a) - distance(b) })
	if distance(nearest) > min(2, len(name)/2) { // two edits make anything of a short word
		return ""
	}
	return nearest.name
}

// misused words the parser's complaint as the manual would, and shows how the command is called.
func misused(c spec, complaint error) error {
	described, err := describe(c)
	if err != nil {
		return err
	}
	message := complaint.Error()
	if named := regexp.MustCompile(`^(expected )?"?<(\w+)>( \.\.\.)?"?`).FindStringSubmatch(message); named != nil {
		argument := strings.ToUpper(named[2])
		message = argument + message[len(named[0]):]
		at := slices.IndexFunc(described.items, func(each item) bool { return strings.TrimSuffix(each.spelling, "...") == argument })
		if named[1] != "" && at >= 0 {
			message = argument + " is missing\n" + described.items[at].help
		}
	}
	return fault.New(fault.Usage, "%s", message).Try("the usage is '%s'; see 'git agent-wt help %s'", described.usage, c.name)
}
