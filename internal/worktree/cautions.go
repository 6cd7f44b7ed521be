package worktree

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"
	"github.com/bmatcuk/doublestar/v4"
	"github.com/cli/safeexec"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/setup"
)

// warnOfPitfalls warns of setup that succeeds but does not do what its user expects.
// Each warning is given once in a clone.
func warnOfPitfalls(w *workspace.Workspace, wt workspace.Worktree, placed setup.Manifest) {
	for _, file := range placed.Files {
		if real := disk.Canonical(filepath.Join(wt.Path, file)); !disk.Within(wt.Path, real) {
			w.WarnOnce("link "+file, "%s is a link to %s, so a write to it reaches every checkout; for a private copy, make it a plain file", file, real)
		}
	}
	for _, link := range placed.Symlinks {
		if filepath.Base(link) == "node_modules" && hasWorkspaces(wt.Path) {
			w.WarnOnce("workspaces", "through the linked %s, workspace packages are the main checkout's source; install them with hooks.prepare instead", link)
		}
	}
	if w.Main == "" && disk.Exists(filepath.Join(wt.Path, ".worktreeinclude")) {
		w.WarnOnce("bare", "a bare repository has no main checkout for .worktreeinclude to copy from; copy the files in hooks.post-create")
	}
	isWhole := len(wt.Sparse) == 0 && w.MainPatterns().Text == ""
	if onlyMainLacksHusky(w, wt) {
		w.WarnOnce("husky", "an install has turned on husky's hooks for all checkouts, and the main checkout lacks their files; install there too")
	}
	if inputs := w.Settings.Setup.Inputs; len(w.Settings.Hooks.Prepare) > 0 && isWhole && nameNoFile(wt.Path, inputs) {
		w.WarnOnce(fmt.Sprint("inputs", inputs), "setup.inputs names no file (%s), so a changed lockfile would not run prepare again", phrase.Few(inputs))
	}
	warnOfEnvironment(w, wt)
	for _, path := range missingSiblings(w.Main, wt.Path) {
		w.WarnOnce("sibling "+path, "the dependency %s cannot be found from a worktree; link it with: ln -s %s %s", path,
			shellescape.Quote(filepath.Join(w.Main, path)), shellescape.Quote(filepath.Join(wt.Path, path)))
	}
}

// nameNoFile reports whether none of the globs matches a file.
// A glob with ** counts as matching, since trying it would walk every installed file.
func nameNoFile(top string, globs []string) bool {
	return len(globs) > 0 && !slices.ContainsFunc(globs, func(glob string) bool {
		if strings.Contains(glob, "**") {
			return true
		}
		matches, _ := doublestar.Glob(os.DirFS(top), glob) // the settings have been checked
		return len(matches) > 0
	})
}

// onlyMainLacksHusky reports whether husky's generated directory is in the worktree and not in the main checkout.
// Since husky 9, that directory is the hooks path itself.
func onlyMainLacksHusky(w *workspace.Workspace, wt workspace.Worktree) bool {
	hooksPath := w.GitConfig.Get("core.hookspath")
	if w.Main == "" || !filepath.IsLocal(hooksPath) {
		return false
	}
	generated := filepath.Join(strings.TrimSuffix(hooksPath, "/_"), "_")
	return !disk.Exists(filepath.Join(w.Main, generated)) && disk.Exists(filepath.Join(wt.Path, generated))
}

func hasWorkspaces(top string) bool {
	manifest, _ := disk.ReadText(filepath.Join(top, "package.json")) // only advice depends on it
	return strings.Contains(manifest, `"workspaces"`) || disk.Exists(filepath.Join(top, "pnpm-workspace.yaml"))
}

func warnOfEnvironment(w *workspace.Workspace, wt workspace.Worktree) {
	commands := strings.Join(w.Settings.Hooks.PostCreate, "\n")
	for _, tool := range []struct{ file, cure string }{{".envrc", "direnv allow"}, {"mise.toml", "mise trust"}} {
		if !disk.Exists(filepath.Join(wt.Path, tool.file)) || strings.Contains(commands, tool.cure) {
			continue
		}
		program, _, _ := strings.Cut(tool.cure, " ")
		if _, err := safeexec.LookPath(program); err == nil {
			w.WarnOnce(program, "%s approves %s by its path, so it is blocked in each new worktree; add '%s' to hooks.post-create", program, tool.file, tool.cure)
		}
	}
	if active, _ := proc.MainVirtualEnv(w.Main, wt.Path); active != "" {
		w.WarnOnce("virtualenv", "the main checkout's virtualenv, %s, is active; tasks and hooks switch to a worktree's own if it has one, and a shell has to activate that", active)
	}
}

var siblingPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:[\s"'=:])((?:\.\./)+[\w.@-]+)`) })

// missingSiblings lists the paths such as ../lib in a project's manifests that exist only from the main checkout.
func missingSiblings(main, top string) (missing []string) {
	for _, name := range []string{"go.mod", "go.work", "package.json", "Cargo.toml", "pyproject.toml", "requirements.txt", "Gemfile", "composer.json"} {
		text, _ := disk.ReadText(filepath.Join(top, name)) // only advice depends on it
		if main == "" || !strings.Contains(text, "../") {
			continue
		}
		for _, match := range siblingPath().FindAllStringSubmatch(text, -1) {
			if disk.Exists(filepath.Join(main, match[1])) && !disk.Exists(filepath.Join(top, match[1])) {
				missing = append(missing, match[1])
			}
		}
	}
	return lists.Sorted(missing)
}
