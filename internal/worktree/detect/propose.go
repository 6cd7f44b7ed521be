// Package detect works out the settings that init proposes, from the files of the main checkout. It runs none
// of the project's code. Each package that it finds is either installed and tested, or named in a warning.
package detect

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Proposal is a commented settings file.
type Proposal struct {
	Content string
	// Warnings say what the settings leave out. Content repeats them as comments.
	Warnings []string
}

// Propose returns settings that fit the checkout at top. readsAreSeen is whether the files that prepare reads
// can be observed. If they cannot, setup.inputs is proposed only where it is sure to be complete.
func Propose(ctx context.Context, g gitcmd.Git, top string, readsAreSeen bool) (Proposal, error) {
	ignored, err := g.Ignored(ctx)
	if err != nil {
		return Proposal{}, err
	}
	s, err := newSurvey(ctx, g, top)
	if err != nil {
		return Proposal{}, err
	}
	projects := s.projects()

	var prepare, inputs, outputs, check []string
	for _, p := range projects {
		prepare = append(prepare, commandsIn(p.dir, p.install)...)
		check = append(check, commandsIn(p.dir, p.tests)...)
		if len(p.install) > 0 {
			inputs = append(inputs, pathsIn(p.dir, p.inputs)...)
			outputs = append(outputs, pathsIn(p.dir, p.outputs)...)
		}
	}
	if len(check) == 0 {
		s.warn("found no tests to run, so merge will land work unchecked: set hooks.check")
	}
	outputs = lists.Distinct(outputs...)
	hidden, err := g.CheckIgnore(ctx, outputs)
	if err != nil {
		return Proposal{}, err
	}
	for _, output := range lists.Except(outputs, hidden) {
		s.warn("add %s to .gitignore, or what prepare installs will count as work", output)
	}

	var text settingsText
	text.WriteString("# Settings for git agent-wt. Hooks here run once 'git agent-wt trust' has approved them.\n\n[setup]\n")
	copies := worthCopying(top, ignored)
	text.list("Ignored files and directories that each worktree gets a private copy of.", "copy", copies, ".env")
	switch {
	case readsAreSeen:
		text.list("prepare runs again when one of these differs, or a file that it was seen to read.", "inputs", lists.Sorted(inputs), "Makefile")
	case slices.ContainsFunc(projects, func(p project) bool { return p.readsSources }):
		text.WriteString("# inputs is unset, so prepare runs again when any file differs. Install scripts and local packages\n")
		text.WriteString("# may read your sources, and this filesystem does not show which.\n")
	default:
		text.list("prepare runs again when one of these differs. Add your sources if it builds from them.", "inputs", lists.Sorted(inputs), "Makefile")
	}
	if databases := s.sqliteDatabases(ignored); len(databases) > 0 {
		text.offer(sqliteRecipeFor(slices.Concat(copies, databases)))
	}
	text.WriteString("\n[pool]\n# The most spare checkouts to keep ready.\nmax = 6\n\n[hooks]\n")
	text.list("Installs dependencies. It runs ahead of time, in spares, so that add need not wait.", "prepare", prepare, "make deps")
	text.list("Your tests. merge runs them on the very commit that is about to land.", "check", lists.Distinct(check...), "make test")
	for _, warning := range s.warnings {
		fmt.Fprintf(&text, "# Warning: %s.\n", warning)
	}
	if s.usesVite() {
		text.offer(viteRecipe)
	}
	if s.usesPostgreSQL() {
		text.offer(postgresqlRecipe)
	}
	if slices.ContainsFunc(projects, func(p project) bool { return p.manifest == goManifest }) {
		text.WriteString("\n# Go's build cache misses at each new path unless you run: go env -w GOFLAGS=-trimpath\n")
	}
	return Proposal{Content: text.String(), Warnings: s.warnings}, nil
}

// commandsIn makes commands run in dir. Each command of a hook starts at the top of the checkout.
func commandsIn(dir string, commands []string) (moved []string) {
	if dir == "." {
		return commands
	}
	for _, command := range commands {
		// With "./", cd takes the name for no option, and does not search CDPATH.
		moved = append(moved, "cd "+shellescape.Quote("./"+dir)+" && "+command)
	}
	return moved
}

// pathsIn puts dir before paths or globs, and keeps the slash that marks a directory.
func pathsIn(dir string, names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, strings.TrimPrefix(dir+"/"+name, "./"))
	}
	return paths
}

// settingsText is the text of a settings file.
type settingsText struct{ strings.Builder }

// list writes a key with its comment. If there are no values, it writes a commented-out example instead.
func (t *settingsText) list(comment, key string, values []string, example string) {
	fmt.Fprintf(t, "# %s\n", comment)
	if len(values) == 0 {
		fmt.Fprintf(t, "# %s = [%q]\n", key, example)
		return
	}
	fmt.Fprintf(t, "%s = %s\n", key, tomlList(values))
}

func tomlList(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = strconv.Quote(value)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
