package gitcmd

import (
	"context"
	"strconv"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
)

// Untracked lists the files at or below paths that git status would show as new.
func (g Git) Untracked(ctx context.Context, paths []string) ([]string, error) {
	return g.fieldsByPath(ctx, paths, "ls-files", "-z", "--others", "--exclude-standard")
}

// Ignored lists all that git ignores. A directory ends in a slash, and comes without its contents.
func (g Git) Ignored(ctx context.Context) ([]string, error) {
	return g.fields(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
}

// UntrackedMatching lists the untracked files at or below paths that a file of gitignore patterns matches.
func (g Git) UntrackedMatching(ctx context.Context, patternFile string, paths []string) ([]string, error) {
	return g.fieldsByPath(ctx, paths, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+patternFile)
}

// WithExcludesFile replaces the user's own ignore rules.
func (g Git) WithExcludesFile(path string, ignoreCase bool) Git {
	return g.config("core.excludesFile="+path, "core.ignoreCase="+strconv.FormatBool(ignoreCase))
}

// IgnoreRule is the last pattern that matches a path.
type IgnoreRule struct{ File, Pattern, Path string }

// IgnoreRules returns the ignore rule of each path that has one, whether or not the path is tracked. It
// passes --no-index, because git would otherwise scan the index for each path.
func (g Git) IgnoreRules(ctx context.Context, paths []string) (rules []IgnoreRule, err error) {
	if len(paths) == 0 {
		return nil, nil
	}
	// The prefix keeps a name that starts with a colon from being read as pathspec magic.
	spelled := make([]string, len(paths))
	for i, path := range paths {
		spelled[i] = "./" + path
	}
	fields, err := g.input("\x00", spelled...).fields(ctx, "check-ignore", "-z", "--stdin", "--no-index", "--verbose")
	if git.Exited(err, 1) {
		return nil, nil
	}
	for ; len(fields) >= 4; fields = fields[4:] {
		rules = append(rules, IgnoreRule{File: fields[0], Pattern: fields[2], Path: strings.TrimPrefix(fields[3], "./")})
	}
	return rules, err
}

// CheckIgnore returns the paths that git's rules ignore. A directory's path must end in a slash.
func (g Git) CheckIgnore(ctx context.Context, paths []string) (ignored []string, err error) {
	rules, err := g.IgnoreRules(ctx, paths)
	for _, rule := range rules {
		// A blank line that ends in CRLF is an empty pattern, which matches the empty name after a directory's slash.
		if rule.Pattern != "" && !strings.HasPrefix(rule.Pattern, "!") {
			ignored = append(ignored, rule.Path)
		}
	}
	return ignored, err
}
