package setup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// installer is how one package manager installs without changing its lockfile.
type installer struct {
	ecosystem string
	// files must all be there.
	files   []string
	command string
	inputs  []string
	// output is a directory that the command fills, and that .gitignore must therefore list.
	output string
}

// installers are tried in order, and the first of each ecosystem that fits is used.
func installers() []installer {
	const venv = "python3 -m venv .venv && .venv/bin/pip install "
	node := func(command string, files ...string) installer {
		return installer{"node", files, command, append([]string{"**/package.json", ".npmrc", ".nvmrc", "patches"}, files...), "node_modules/"}
	}
	pnpm := node("pnpm install --frozen-lockfile --config.confirmModulesPurge=false", "pnpm-lock.yaml")
	pnpm.inputs = append(pnpm.inputs, "pnpm-workspace.yaml")
	python := []string{"**/pyproject.toml", "setup.py", "setup.cfg", ".python-version"}
	return []installer{
		pnpm,
		node("bun install --frozen-lockfile", "bun.lock"),
		node("bun install --frozen-lockfile", "bun.lockb"),
		node("yarn install --immutable", "yarn.lock", ".yarnrc.yml"),
		node("yarn install --frozen-lockfile", "yarn.lock"),
		node("npm ci", "package-lock.json"),
		{"python", []string{"uv.lock"}, "uv sync --frozen", append([]string{"uv.lock"}, python...), ""},
		{"python", []string{"poetry.lock"}, "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install", append([]string{"poetry.lock"}, python...), ""},
		{"python", []string{"Pipfile.lock"}, "PIPENV_VENV_IN_PROJECT=1 pipenv sync", []string{"Pipfile", "Pipfile.lock"}, ""},
		{"python", []string{"requirements.txt"}, venv + "-r requirements.txt", append([]string{"requirements*.txt", "requirements"}, python...), ".venv/"},
		{"python", []string{"pyproject.toml"}, venv + "-e .", python, ".venv/"},
		{"rust", []string{"Cargo.lock"}, "cargo test --workspace --no-run --locked", []string{"Cargo.lock", "**/Cargo.toml", "rust-toolchain*", ".cargo"}, "target/"},
		{"rust", []string{"Cargo.toml"}, "cargo test --workspace --no-run", []string{"**/Cargo.toml", "rust-toolchain*", ".cargo"}, "target/"},
		{"ruby", []string{"Gemfile.lock"}, "BUNDLE_FROZEN=true bundle install", []string{"Gemfile", "Gemfile.lock", "*.gemspec", ".ruby-version"}, ""},
		{"php", []string{"composer.lock"}, "composer install --no-interaction", []string{"composer.json", "composer.lock"}, "vendor/"},
	}
}

// Propose returns a short, commented .agent-wt.toml that fits the main checkout's lockfiles and ignored files.
func Propose(repo git.Repo, main string) (string, error) {
	ctx := context.Background()
	c := gitcmd.Checkout(main, repo.CommonDir).ReadOnly()
	ignored, err := c.Ignored(ctx)
	if err != nil {
		return "", err
	}
	// A new worktree lacks an ignored lockfile.
	lacks := func(name string) bool {
		return !disk.Exists(filepath.Join(main, name)) || slices.Contains(ignored, name)
	}
	var commands, inputs, served, outputs []string
	for _, each := range installers() {
		// A pyproject.toml without [project] holds only the settings of tools, and there is nothing to install.
		isNoPackage := each.files[0] == "pyproject.toml" && !mentions(main, "pyproject.toml", "[project]")
		if !slices.ContainsFunc(each.files, lacks) && !slices.Contains(served, each.ecosystem) && !isNoPackage {
			served = append(served, each.ecosystem)
			commands = append(commands, each.command)
			inputs = append(inputs, each.inputs...)
			outputs = append(outputs, each.output)
		}
	}
	outputs = lists.Distinct(outputs...)
	hidden, err := c.CheckIgnore(ctx, outputs)
	if err != nil {
		return "", err
	}

	var text proposal
	text.WriteString("# Settings for git agent-wt. Hooks here run once 'git agent-wt trust' has approved them.\n\n[setup]\n")
	text.list("Ignored files and directories that each worktree gets a private copy of.", "copy", worthCopying(main, ignored), ".env")
	text.list("prepare runs again when one of these differs. Add your sources if it builds from them.", "inputs", lists.Sorted(inputs), "Makefile")
	text.WriteString("\n[pool]\n# The most spare checkouts to keep ready.\nmax = 6\n\n[hooks]\n")
	text.list("Installs dependencies. It runs ahead of time, in spares, so that add need not wait.", "prepare", commands, "make deps")
	text.list("Your tests. merge runs them on the very commit that is about to land.", "check", testCommands(main, commands), "make test")
	for _, output := range lists.Except(outputs, hidden) {
		fmt.Fprintf(&text, "# Add %s to .gitignore, or what this installs will count as work.\n", output)
	}
	if !lacks("go.mod") {
		text.WriteString("\n# Go's build cache misses at each new path unless you run: go env -w GOFLAGS=-trimpath\n")
	}
	return text.String(), nil
}

func mentions(main, name, word string) bool {
	text, _ := disk.ReadText(filepath.Join(main, name)) // only a proposal depends on it
	return strings.Contains("\n"+text, word)
}

// worthCopying picks secrets and an agent's instructions from the ignored paths.
func worthCopying(main string, ignored []string) (copies []string) {
	if slices.Contains(ignored, ".claude/") {
		entries, _ := os.ReadDir(filepath.Join(main, ".claude"))
		for _, entry := range entries {
			ignored = append(ignored, ".claude/"+entry.Name())
		}
	}
	forAgents := []string{"CLAUDE.local.md", ".claude/settings.json", ".claude/CLAUDE.md", ".claude/agents", ".claude/commands", ".claude/hooks", ".claude/rules", ".claude/skills"}
	for _, entry := range ignored {
		path, isDir := strings.CutSuffix(entry, "/")
		name := filepath.Base(path)
		isSecret := !isDir && (name == ".env" || name == ".envrc" || strings.HasPrefix(name, ".env."))
		isPlain := !strings.ContainsAny(path, "*?[]{}\\") && strconv.CanBackquote(path)
		if isSecret && isPlain || slices.Contains(forAgents, path) {
			copies = append(copies, path)
		}
	}
	return lists.Sorted(copies)
}

type proposal struct{ strings.Builder }

// list writes a key with its comment. If there are no values, it writes a commented-out example instead.
func (p *proposal) list(comment, key string, values []string, example string) {
	fmt.Fprintf(p, "# %s\n", comment)
	if len(values) == 0 {
		fmt.Fprintf(p, "# %s = [%q]\n", key, example)
		return
	}
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = strconv.Quote(value)
	}
	fmt.Fprintf(p, "%s = [%s]\n", key, strings.Join(quoted, ", "))
}

// testCommands guesses how the project is tested, from how it is installed.
func testCommands(main string, installs []string) (tests []string) {
	if mentions(main, "Makefile", "\ntest:") {
		return []string{"make test"}
	}
	usesPytest := disk.Exists(filepath.Join(main, "pytest.ini")) || mentions(main, "pyproject.toml", "pytest") || mentions(main, "requirements.txt", "pytest")
	hasScript := mentions(main, "package.json", `"test":`) && !mentions(main, "package.json", "no test specified")
	for _, each := range []struct {
		install, test string
		applies       bool
	}{
		{"pnpm install", "CI=true pnpm test", hasScript},
		{"bun install", "CI=true bun run test", hasScript},
		{"yarn install", "CI=true yarn test", hasScript},
		{"npm ci", "CI=true npm test", hasScript},
		{"uv sync", "uv run --frozen pytest", usesPytest},
		{"poetry install", "poetry run pytest", usesPytest},
		{"pipenv sync", "pipenv run pytest", usesPytest},
		{"pip install", ".venv/bin/python -m pytest", usesPytest},
		{"cargo test", "cargo test --workspace", true},
		{"bundle install", "bundle exec rake", disk.Exists(filepath.Join(main, "Rakefile"))},
		{"composer install", "composer test", mentions(main, "composer.json", `"test":`)},
	} {
		if each.applies && slices.ContainsFunc(installs, func(command string) bool { return strings.Contains(command, each.install) }) {
			tests = append(tests, each.test)
		}
	}
	if disk.Exists(filepath.Join(main, "go.mod")) {
		tests = append(tests, "go test ./...")
	}
	return tests
}
