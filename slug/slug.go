// Package slug validates, flattens and generates worktree names.
//
// A valid name is also a valid ref and, flattened, a directory name on every
// platform.
package slug

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

const maxLength = 64

// Parse accepts a name in either spelling, and returns it with slashes.
// Its error states the rule that was broken.
func Parse(text string) (string, error) {
	name := strings.ReplaceAll(text, "+", "/")
	if rule := brokenRule(name); rule != "" {
		return "", fault.New(fault.BadName, "invalid name %.80q: %s", text, rule).
			Try("use a name such as fix-login or user/feature")
	}
	return name, nil
}

// Flatten returns the spelling for directories and branches: a/b becomes a+b.
func Flatten(name string) string {
	return strings.ReplaceAll(name, "/", "+")
}

func brokenRule(name string) string {
	switch {
	case name == "":
		return "it is empty"
	case strings.ContainsFunc(name, func(r rune) bool { return r != '/' && !allowed(r) }):
		return "only A-Z a-z 0-9 . _ - and / are allowed"
	case len(name) > maxLength:
		return fmt.Sprintf("it is longer than %d characters", maxLength)
	case name[0] == '-':
		return "it starts with a dash"
	case strings.Contains(name, ".."):
		return "it contains two dots in a row"
	}
	for segment := range strings.SplitSeq(name, "/") {
		switch {
		case segment == "":
			return "it has an empty segment: a slash may only stand between two others"
		case segment[0] == '.':
			return "a segment starts with a dot"
		case strings.HasSuffix(segment, "."):
			return "a segment ends with a dot"
		case strings.HasSuffix(segment, ".lock"):
			return "a segment ends with .lock"
		case isDevice(segment):
			return segment + " is a reserved device name on Windows"
		}
	}
	return ""
}

func allowed(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '_' || r == '-'
}

func isDevice(segment string) bool {
	stem, _, _ := strings.Cut(strings.ToUpper(segment), ".")
	if len(stem) == 4 && '0' <= stem[3] && stem[3] <= '9' {
		return stem[:3] == "COM" || stem[:3] == "LPT"
	}
	return slices.Contains([]string{"CON", "PRN", "AUX", "NUL"}, stem)
}

// Derive makes a valid name out of other text, such as a branch or a directory.
func Derive(text string) string {
	if name, err := Parse(text); err == nil {
		return name
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return !allowed(r) || r == '.' || r == '-' })
	name := strings.Join(words, "-")
	name = name[:min(len(name), maxLength)]
	if brokenRule(name) != "" {
		return Readable()
	}
	return name
}
