package setup

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/disk"
	"github.com/agent-wt/git-agent-wt/internal/gitcmd"
)

// installers are tried in order. The first of each ecosystem whose lockfile exists is used.
// output is a directory that it fills, and that does not ignore itself.
var installers = []struct{ ecosystem, lockfile, output, command string }{
	{"node", "pnpm-lock.yaml", "node_modules/", "pnpm install --frozen-lockfile"},
	{"node", "bun.lock", "node_modules/", "bun install --frozen-lockfile"},
	{"node", "bun.lockb", "node_modules/", "bun install --frozen-lockfile"},
	{"node", "yarn.lock", "node_modules/", "yarn install"},
	{"node", "package-lock.json", "node_modules/", "npm install"},
	{"python", "uv.lock", "", "uv sync"},
	{"python", "poetry.lock", "", "poetry install"},
	{"python", "Pipfile.lock", "", "pipenv sync"},
	{"python", "requirements.txt", ".venv/", "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt"},
	{"ruby", "Gemfile.lock", "", "bundle install"},
	{"php", "composer.lock", "vendor/", "composer install"},
}

// Propose returns a short, commented .agent-wt.toml that fits the main checkout's lockfiles and ignored files.
func Propose(repo git.Repo, main string) (string, error) {
	ctx := context.Background()
	c := gitcmd.Checkout(main, repo.CommonDir).ReadOnly()
	ignored, err := c.Ignored(ctx)
	if err != nil {
		return "", err
	}
	has := func(name string) bool { return disk.Exists(filepath.Join(main, name)) }
	var copies, keep, commands, served, outputs []string
	for _, installer := range installers {
		if has(installer.lockfile) && !slices.Contains(served, installer.ecosystem) {
			served = append(served, installer.ecosystem)
			commands = append(commands, installer.command)
			if installer.output != "" {
				outputs = append(outputs, installer.output)
			}
		}
	}
	hidden, err := c.CheckIgnore(ctx, outputs)
	if err != nil {
		return "", err
	}
	// pnpm and bun link from a store faster than any copy.
	copyModules := slices.Contains(commands, "npm install") || slices.Contains(commands, "yarn install")
	for _, entry := range ignored {
		path, isDir := strings.CutSuffix(entry, "/")
		switch name := filepath.Base(path); {
		case strings.ContainsAny(path, "*?[]{}\\") || !strconv.CanBackquote(path):
		case !isDir && (name == ".env" || name == ".envrc" || strings.HasPrefix(name, ".env.")):
			copies = append(copies, path)
		case isDir && name == "node_modules" && copyModules:
			copies = append(copies, workspaceGlob(path))
		}
	}
	if copyModules {
		copies = append(copies, "node_modules")
	}
	if has("Cargo.toml") {
		keep = append(keep, "target")
	}
	slices.Sort(copies)

	var text strings.Builder
	text.WriteString("# Settings for git agent-wt. Hooks here run once 'git agent-wt trust' has approved them.\n")
	section := func(table, comment, key string, values []string, example string) {
		fmt.Fprintf(&text, "\n[%s]\n# %s\n", table, comment)
		if len(values) == 0 {
			fmt.Fprintf(&text, "# %s = [%q]\n", key, example)
			return
		}
		for i, value := range values {
			values[i] = strconv.Quote(value)
		}
		fmt.Fprintf(&text, "%s = [%s]\n", key, strings.Join(values, ", "))
	}
	section("setup", "Ignored files and directories that each worktree gets a private copy of.", "copy", slices.Compact(copies), ".env")
	section("pool", "Build output that a recycled worktree hands to its next user.", "keep", keep, "build")
	section("hooks", "Runs in each new worktree, and add waits for it.", "post-create", commands, "make deps")
	for _, output := range outputs {
		if !slices.Contains(hidden, output) {
			fmt.Fprintf(&text, "# Add %s to .gitignore, or what this installs will count as work.\n", output)
		}
	}
	if has("go.mod") {
		text.WriteString("\n# Go's build cache misses at each new path unless you run: go env -w GOFLAGS=-trimpath\n")
	}
	return text.String(), nil
}

// workspaceGlob turns packages/api/node_modules into packages/*/node_modules.
func workspaceGlob(path string) string {
	if parts := strings.Split(path, "/"); len(parts) == 3 {
		return parts[0] + "/*/" + parts[2]
	}
	return path
}
