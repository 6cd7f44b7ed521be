package forge

import (
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// flag is a flag of the command that opens a request.
type flag struct {
	long, short string
	takesValue  bool
	// update is the flag that does the same to a request that exists. It is empty if there is none.
	update string
}

// createFlags has the flags that cannot simply be passed on. It also has the flags whose value could be
// mistaken for a flag.
var createFlags = map[program][]flag{
	gh: {
		{"--repo", "-R", true, ""},
		{"--head", "-H", true, ""},
		{"--title", "-t", true, "--title"},
		{"--body", "-b", true, "--body"},
		{"--body-file", "-F", true, "--body-file"},
		{"--base", "-B", true, "--base"},
		{"--milestone", "-m", true, "--milestone"},
		{"--assignee", "-a", true, "--add-assignee"},
		{"--label", "-l", true, "--add-label"},
		{"--project", "-p", true, "--add-project"},
		{"--reviewer", "-r", true, "--add-reviewer"},
		{"--template", "-T", true, ""},
		{"--recover", "", true, ""},
		{"--draft", "-d", false, ""},
		{"--editor", "-e", false, ""},
		{"--fill", "-f", false, ""},
		{"--fill-first", "", false, ""},
		{"--fill-verbose", "", false, ""},
		{"--no-maintainer-edit", "", false, ""},
		{"--web", "-w", false, ""},
	},
	glab: {
		{"--repo", "-R", true, ""},
		{"--head", "-H", true, ""},
		{"--source-branch", "-s", true, ""},
		{"--title", "-t", true, "--title"},
		{"--description", "-d", true, "--description"},
		{"--target-branch", "-b", true, "--target-branch"},
		{"--related-issue", "-i", true, ""},
		{"--allow-collaboration", "", false, ""},
		{"--auto-merge", "", false, ""},
		{"--copy-issue-labels", "", false, ""},
		{"--create-source-branch", "", false, ""},
		{"--no-editor", "", false, ""},
		{"--push", "", false, ""},
		{"--recover", "", false, ""},
		{"--signoff", "", false, ""},
		{"--web", "-w", false, ""},
		// glab mr update toggles these two, so a second publish would undo the first.
		{"--remove-source-branch", "", false, ""},
		{"--squash-before-merge", "", false, ""},
	},
}

// words are the user's arguments for gh or glab, sorted by their use.
type words struct {
	create, update []string
	// createOnly names the flags that update lacks.
	createOnly []string
	// project is the value of --repo.
	project string
}

// readWords sorts the user's words. The words that open a request can then also update it.
func readWords(p program, given []string) (sorted words, err error) {
	rest := slices.Clone(given)
	for len(rest) > 0 {
		word := rest[0]
		rest = rest[1:]
		known, value, hasValue := findFlag(p, word)
		if known == nil {
			sorted.create = append(sorted.create, word)
			sorted.update = append(sorted.update, word)
			continue
		}
		if known.takesValue && !hasValue {
			if len(rest) == 0 {
				return words{}, fault.New(fault.Usage, "%s needs a value", word).Try("see '%s --help'", p)
			}
			value, hasValue = rest[0], true
			rest = rest[1:]
		}
		// A bundle such as -dw has several short flags. The next round reads the ones after the first.
		if isBundle := !known.takesValue && hasValue && !strings.HasPrefix(word, "--") && word[2] != '='; isBundle {
			rest = slices.Insert(rest, 0, "-"+value)
			hasValue = false
		}
		suffix := ""
		if hasValue {
			suffix = "=" + value
		}
		switch {
		case known.long == "--head", known.long == "--source-branch":
			const problem = "%s after -- would make the request for another branch than the pushed one"
			return words{}, fault.New(fault.Usage, problem, known.long).Try("name the branch with --head before the --")
		case known.long == "--repo":
			sorted.project = value
		case known.update == "":
			sorted.create = append(sorted.create, known.long+suffix)
			sorted.createOnly = append(sorted.createOnly, known.long)
		default:
			sorted.create = append(sorted.create, known.long+suffix)
			sorted.update = append(sorted.update, known.update+suffix)
		}
	}
	return sorted, nil
}

// findFlag returns the flag that a word begins with, or nil, and the value that is attached to it.
func findFlag(p program, word string) (known *flag, value string, hasValue bool) {
	for _, one := range createFlags[p] {
		if name, value, hasValue := strings.Cut(word, "="); name == one.long {
			return &one, value, hasValue
		}
		if value, found := strings.CutPrefix(word, one.short); found && one.short != "" {
			return &one, strings.TrimPrefix(value, "="), value != ""
		}
	}
	return nil, "", false
}
