package adapted

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// This file merges the user's edits with what the hook writes, line by line.
// Git's merge is of no use here: it sees a conflict where the user has added a line right after one of the hook's,
// which is the usual edit to a .env.

// text is a file's lines, each with its line end.
type text []string

func split(content []byte) text { return slices.Collect(strings.Lines(string(content))) }

func (t text) bytes() []byte { return []byte(strings.Join(t, "")) }

func bare(line string) string { return strings.TrimRight(line, "\r\n") }

// without returns the lines that other lacks, without their line ends. A line that is repeated counts each time.
func (t text) without(other text) (rest []string) {
	count := map[string]int{}
	for _, line := range other {
		count[bare(line)]++
	}
	for _, line := range t {
		count[bare(line)]--
		if count[bare(line)] < 0 {
			rest = append(rest, bare(line))
		}
	}
	return rest
}

// last returns the place of the last line that matches, or -1. The last setting of a variable is the one that counts.
func (t text) last(matches func(line string) bool) int {
	for i, line := range slices.Backward(t) {
		if matches(bare(line)) {
			return i
		}
	}
	return -1
}

// set replaces a line, and keeps its line end.
func (t text) set(at int, line string) { t[at] = line + t[at][len(bare(t[at])):] }

func (t text) add(line string) text {
	if end := len(t) - 1; end >= 0 && !strings.HasSuffix(t[end], "\n") {
		t[end] += "\n"
	}
	return append(t, line+"\n")
}

var word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[[:alnum:]]+`) })

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

// subject is what a line sets: the text before its "=", or else the line without its numbers and IDs.
func subject(line string) string {
	if name, _, ok := strings.Cut(line, "="); ok {
		return strings.TrimSpace(name)
	}
	return word().ReplaceAllStringFunc(line, func(one string) string {
		if hasDigit(one) {
			return "0"
		}
		return one
	})
}

func setsSameAs(line string) func(string) bool {
	wanted := subject(line)
	return func(other string) bool { return subject(other) == wanted }
}

// merge applies to the user's version the difference between the hook's last result and its new one.
// A line that the user has changed stays, unless it still has a word that the hook has replaced, such as the old port.
// Such a line gives way to the hook's, and isWhole is then false.
func merge(users, last, now []byte) (merged []byte, isWhole bool) {
	if bytes.Equal(users, last) {
		return now, true
	}
	result, isWhole := split(users), true
	removed, added := split(last).without(split(now)), split(now).without(split(last))
	areInStep := len(removed) == len(added)
	for _, old := range removed {
		at := result.last(func(line string) bool { return line == old })
		successor := slices.IndexFunc(added, setsSameAs(old))
		if successor < 0 && areInStep {
			successor = 0
		}
		if successor < 0 {
			if at >= 0 {
				result = slices.Delete(result, at, at+1)
			}
			continue
		}
		fresh := added[successor]
		added = slices.Delete(added, successor, successor+1)
		if at < 0 {
			at = result.last(isOutdated(old, fresh))
			isWhole = isWhole && at < 0
		}
		if at >= 0 {
			result.set(at, fresh)
		}
	}
	for _, line := range added {
		result = result.add(line)
	}
	return result.bytes(), isWhole
}

// isOutdated matches an edited form of the line old that still has a word which fresh no longer has.
func isOutdated(old, fresh string) func(string) bool {
	gone := text(word().FindAllString(old, -1)).without(word().FindAllString(fresh, -1))
	isGone := func(one string) bool { return slices.Contains(gone, one) }
	setsSame := setsSameAs(old)
	return func(line string) bool {
		return setsSame(line) && slices.ContainsFunc(word().FindAllString(line, -1), isGone)
	}
}

// salvage is for a file without notes, on which the hook has run as the user left it. It adds the lines that the
// hook has dropped, except those of the original. isWhole is false if the hook has set one of them to something else.
func salvage(users, original, now []byte) (merged []byte, isWhole bool) {
	result, isWhole := split(now), true
	written := map[string]bool{}
	for _, line := range result.without(split(users)) {
		written[subject(line)] = true
	}
	for _, line := range text(split(users).without(result)).without(split(original)) {
		if written[subject(line)] {
			isWhole = false
		} else {
			result = result.add(line)
		}
	}
	return result.bytes(), isWhole
}

// refit adapts a saved file to this worktree. It takes over each line of the hook's that can differ between
// worktrees, which is a line with a number, an ID or the worktree's name.
func refit(saved []byte, c change, name string) []byte {
	result, after := split(saved), split(c.After)
	foreign := result.without(after)
	for _, line := range text(after.without(split(c.Before))).without(result) {
		if !hasDigit(line) && !strings.Contains(line, name) {
			continue
		}
		// The hook's line came before any that the user has added for the same subject.
		old := slices.IndexFunc(foreign, setsSameAs(line))
		if old < 0 {
			result = result.add(line)
			continue
		}
		result.set(result.last(func(other string) bool { return other == foreign[old] }), line)
		foreign = slices.Delete(foreign, old, old+1)
	}
	return result.bytes()
}
