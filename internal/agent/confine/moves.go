package confine

import (
	"slices"
	"strings"
)

// arguments are the words after a git subcommand.
type arguments struct {
	// options has each option that was given. The value means nothing unless the option takes one.
	options  map[string]string
	operands []string
	// paths follow a --.
	paths []string
}

// parse sorts words into options and operands. withValue lists the options that take a value.
func parse(words []string, withValue ...string) arguments {
	a := arguments{options: map[string]string{}}
	for at := 0; at < len(words); at++ {
		word := words[at]
		note := func(option, value string) (takesValue bool) {
			takesValue = slices.Contains(withValue, option)
			if takesValue && value == "" && at+1 < len(words) {
				at++
				value = words[at]
			}
			a.options[option] = value
			return takesValue
		}
		switch {
		case word == "--":
			a.paths = words[at+1:]
			return a
		case strings.HasPrefix(word, "--"):
			option, value, _ := strings.Cut(word, "=")
			note(option, value)
		case strings.HasPrefix(word, "-") && word != "-":
			for i := 1; i < len(word); i++ {
				if note("-"+word[i:i+1], word[i+1:]) {
					break
				}
			}
		default:
			a.operands = append(a.operands, word)
		}
	}
	return a
}

func (a arguments) has(options ...string) bool {
	return slices.ContainsFunc(options, func(option string) bool {
		_, found := a.options[option]
		return found
	})
}

// movedBy returns patterns for the branches that a git command would move, rename or delete by naming them.
// isHere reports whether a remote is the repository itself.
func movedBy(args []string, isHere func(remote string) bool) []string {
	switch words := args[1:]; args[0] {
	case "branch":
		return movedByBranch(parse(words, "-u"))
	case "checkout", "worktree":
		return []string{parse(words, "-b", "-B").options["-B"]}
	case "switch":
		a := parse(words, "-c", "-C", "--force-create")
		return []string{a.options["-C"], a.options["--force-create"]}
	case "rebase":
		a := parse(words, "--onto", "-s", "--strategy", "-X", "--strategy-option", "-x", "--exec")
		if a.has("--update-refs") {
			return []string{unknown}
		}
		if a.has("--root") {
			return a.operands
		}
		return a.operands[min(1, len(a.operands)):]
	case "update-ref":
		a := parse(words, "-m")
		if a.has("--stdin") {
			return []string{unknown}
		}
		return branchesOf(a.operands[:min(1, len(a.operands))])
	case "symbolic-ref":
		if a := parse(words, "-m"); len(a.operands) > 1 {
			return branchesOf(a.operands)
		}
	case "fetch", "pull":
		if a := parse(words, "--depth", "-j", "-o", "-s", "-X"); len(a.operands) > 1 {
			return destinations(a.operands[1:], false)
		}
	case "push":
		if a := parse(words, "-o"); len(a.operands) > 1 && isHere(a.operands[0]) {
			return destinations(a.operands[1:], a.has("-d", "--delete"))
		}
	case "filter-branch":
		if slices.Contains(words, "--all") {
			return []string{unknown}
		}
	case "filter-repo":
		if !parse(words).has("--refs", "--analyze", "--dry-run") {
			return []string{unknown}
		}
	}
	return nil
}

func movedByBranch(a arguments) []string {
	names := slices.Concat(a.operands, a.paths)
	switch {
	case len(names) == 0 || a.has("-r", "--remotes"):
		return nil
	case a.has("-d", "-D", "--delete", "-m", "-M", "--move"):
		return names
	case a.has("-c", "-C", "--copy"):
		return names[len(names)-1:]
	case a.has("-f", "--force"):
		return names[:1]
	}
	return nil
}

// branchesOf returns the branches among full names of refs.
func branchesOf(refs []string) (branches []string) {
	for _, ref := range refs {
		if branch, isBranch := strings.CutPrefix(ref, "refs/heads/"); isBranch || ref == unknown {
			branches = append(branches, branch)
		}
	}
	return branches
}

// destinations returns the branches that refspecs write. With isDelete, a name without a colon is one too.
func destinations(refspecs []string, isDelete bool) (branches []string) {
	for _, refspec := range refspecs {
		_, to, hasColon := strings.Cut(refspec, ":")
		if !hasColon && isDelete {
			to = refspec
		}
		branches = append(branches, strings.TrimPrefix(strings.TrimPrefix(to, "refs/"), "heads/"))
	}
	return branches
}

// enteredBy returns the branch that a git command may check out, or "". The next commit would move that branch.
func enteredBy(args []string) string {
	if args[0] != "checkout" && args[0] != "switch" {
		return ""
	}
	a := parse(args[1:])
	staysOff := a.has("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan", "-d", "--detach", "-p", "--patch")
	if staysOff || len(a.operands) != 1 || len(a.paths) > 0 || strings.Contains(a.operands[0], unknown) {
		return ""
	}
	return a.operands[0]
}
