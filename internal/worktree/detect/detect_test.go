package detect

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
)

type files map[string]string

// propose returns the settings for a new repository with those files, and the warnings as one text.
func propose(t *testing.T, content files, readsAreSeen bool) (settings config.Settings, warnings string) {
	t.Helper()
	return proposeIn(t, t.TempDir(), content, readsAreSeen)
}

func proposeIn(t *testing.T, top string, content files, readsAreSeen bool) (settings config.Settings, warnings string) {
	t.Helper()
	assert.NilError(t, exec.Command("git", "init", "--quiet", "--template=", top).Run())
	content[".gitignore"] += "node_modules/\n.venv/\ntarget/\n"
	for name, text := range content {
		assert.NilError(t, os.MkdirAll(filepath.Dir(filepath.Join(top, name)), 0o777))
		assert.NilError(t, os.WriteFile(filepath.Join(top, name), []byte(text), 0o666))
	}
	proposal, err := Propose(t.Context(), gitcmd.Checkout(top, filepath.Join(top, ".git")), top, readsAreSeen)
	assert.NilError(t, err)
	_, err = toml.Decode(proposal.Content, &settings)
	assert.NilError(t, err)
	return settings, strings.Join(proposal.Warnings, "\n")
}

func withTest(script string) string {
	quoted, _ := json.Marshal(script)
	return `{"scripts": {"test": ` + string(quoted) + `}}`
}

func TestProjectsAreCoveredOrNamed(t *testing.T) {
	const ctest = " && cmake --build build && cd build && ctest --output-on-failure --no-tests=error"
	for name, c := range map[string]struct {
		files                   files
		prepare, check, warning string
	}{
		"npm without a lockfile": {
			files:   files{"package.json": "\uFEFF{\r\n\"devDependencies\": {\"ava\": \"6\"}, \"scripts\": {\"test\": \"ava\"}}\r\n"},
			prepare: "npm install --no-package-lock", check: "CI=true npm test",
		},
		"an ignored lockfile": {
			files:   files{".gitignore": "yarn.lock\n", "yarn.lock": "", "package.json": `{"dependencies": {"a": "1"}}`},
			prepare: "npm install --no-package-lock", warning: "package.json: found no tests",
		},
		"Bun's own runner": {
			files:   files{"package.json": "{}", "bun.lock": "", "src/sum.test.ts": ""},
			prepare: "bun install --frozen-lockfile", check: "CI=true bun test",
		},
		"a script that ends, beside one that watches": {
			files: files{"package.json": `{"scripts": {"test": "npm run unit", "unit": "jest --watch", "test:ci": "jest"}}`},
			check: "CI=true npm run test:ci",
		},
		"scripts that run each other": {
			files: files{"package.json": `{"scripts": {"test": "npm run a", "a": "jest && npm test"}}`},
			check: "CI=true npm test",
		},
		"a workspace with tests in its packages": {
			files:   files{"package.json": `{"workspaces": {"packages": ["p/*"]}}`, "yarn.lock": "", "p/a/package.json": withTest("jest")},
			prepare: "yarn install --frozen-lockfile", check: "cd ./p/a && CI=true yarn test",
		},
		"a workspace that would run a watcher": {
			files: files{
				"package.json": withTest("pnpm -r test"), "pnpm-workspace.yaml": "", "pnpm-lock.yaml": "importers:\n  a: {}\n  b: {}\n",
				"a/package.json": withTest("jest"), "b/package.json": withTest("mocha -w"),
			},
			prepare: nodeManagers[0].locked, check: "cd ./a && CI=true pnpm test", warning: "script of b does not end",
		},
		"a manifest that does not parse": {files: files{"web/package.json": "{"}, warning: "web/package.json: left out"},
		"a name that would be a glob":    {files: files{"[a]\n/go.mod": ""}, warning: `"[a]\n"`},
		"a module below a makefile": {
			files: files{"Makefile": "test:\n\tgo test ./...\n", "go.mod": "", "a.go": "", "b/go.mod": "", "b/b.go": ""},
			check: "make test; cd ./b && go test ./...",
		},
		"a module that only pins tools": {
			files: files{"go.mod": "", "a.go": "", "tools/go.mod": "", "tools/tools.go": "//go:build tools\n"},
			check: "go test ./...", warning: "tools/go.mod: found no tests",
		},
		"a make target whose failure is ignored": {
			files: files{"Makefile": "test: unit\n\t@echo done\nunit:\n\t-go test ./...\n", "go.mod": "", "a.go": ""},
			check: "go test ./...", warning: "'make test' cannot fail",
		},
		"CMake beside a makefile for a demo": {
			files: files{
				"Makefile": "test: demo\n\t./demo\n", "CMakeLists.txt": "project(a C)\noption(A_BUILD_TESTS \"\" OFF)\n",
				"tests/CMakeLists.txt": "add_test(NAME a COMMAND a)\n",
			},
			check: "cmake -S . -B build -DA_BUILD_TESTS=ON" + ctest, warning: "not 'make test'",
		},
		"a crate outside the workspace": {
			files: files{
				"Cargo.toml": "[workspace]\nmembers = ['a']\nexclude = ['b']", "Cargo.lock": "", "a/Cargo.toml": "", "b/Cargo.toml": "", "b/Cargo.lock": "",
			},
			prepare: "cargo test --workspace --no-run --locked; cd ./b && cargo test --workspace --no-run --locked",
			check:   "cargo test --workspace; cd ./b && cargo test --workspace",
		},
		"pytest in an extra": {
			files:   files{"api/pyproject.toml": "[project.optional-dependencies]\ndev = ['pytest']", "api/tests/test_a.py": ""},
			prepare: "cd ./api && python3 -m venv .venv && .venv/bin/pip install -e '.[dev]'", check: "cd ./api && .venv/bin/python -m pytest",
		},
		"the requirements of a side script": {
			files:   files{"requirements.txt": "", "scripts/requirements.txt": ""},
			prepare: "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt", warning: "scripts/requirements.txt: left out",
		},
		"Python with no manifest": {files: files{"tests/test_a.py": "import unittest"}, check: "python3 -m unittest discover -s ./tests"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			settings, warnings := propose(t, c.files, true)
			assert.Check(t, cmp.Equal(strings.Join(settings.Hooks.Prepare, "; "), c.prepare))
			assert.Check(t, cmp.Equal(strings.Join(settings.Hooks.Check, "; "), c.check))
			assert.Check(t, cmp.Contains(warnings, c.warning))
			assert.Check(t, c.warning != "" || warnings == "", warnings)
		})
	}
}

// The shell itself says whether each script fails when its tests do.
func TestScriptCanFailIfTheShellSaysSo(t *testing.T) {
	for _, text := range []string{
		"true", "echo none", "exit 0", "runner", "runner || true", "runner || echo failed", "runner; exit 0", "runner; echo done",
		"runner && echo done", "echo start && runner", "runner | tee", "runner &", "(runner || :)", "A=1 runner",
		"set -e; runner; echo done", "runner; code=$?; echo done; exit $code", "runner || exit 1; echo done",
	} {
		fails := exec.Command("sh", "-c", "runner() { return 1; }; "+text).Run() != nil
		assert.Check(t, cmp.Equal(readScript(text, nil).flaw() == "", fails), text)
	}
}

func TestScriptsThatWaitAreNoCheck(t *testing.T) {
	for text, want := range map[string]bool{
		"jest --watchAll": true, "tsc && vitest watch": true, "npx nodemon test.js": true, "ng test": true, "cypress open": true,
		"vitest": false, "jest -w 2": false, "ng test --watch=false": false, "node test/watch.js": false,
	} {
		assert.Check(t, cmp.Equal(readScript(text, nil).flaw() == neverEnds, want), text)
	}
}

func TestInputsAreUnsetWhereTheyMayBeIncomplete(t *testing.T) {
	for name, c := range map[string]struct {
		files        files
		readsSources bool
	}{
		"registry packages":     {files{"package.json": `{"dependencies": {"a": "^1"}}`}, false},
		"an install script":     {files{"web/package.json": `{"scripts": {"postinstall": "make"}}`}, true},
		"a local package":       {files{"package.json": `{"dependencies": {"a": "file:a"}}`}, true},
		"a dependency's script": {files{"package.json": "{}", "package-lock.json": `{"hasInstallScript": true}`}, true},
		"plain requirements":    {files{"requirements.txt": "flask==3\n"}, false},
		"a local requirement":   {files{"requirements.txt": "flask\n./lib\n"}, true},
		"a Python package":      {files{"pyproject.toml": "[project]\nname = 'a'"}, true},
		"Cargo":                 {files{"Cargo.toml": "", "build.rs": ""}, false},
	} {
		unseen, _ := propose(t, c.files, false)
		assert.Check(t, cmp.Equal(len(unseen.Setup.Inputs) == 0, c.readsSources), name)
		seen, _ := propose(t, c.files, true)
		assert.Check(t, len(seen.Setup.Inputs) > 0, name)
	}
}

func TestCheckFailsForEachBrokenGoModule(t *testing.T) {
	top := t.TempDir()
	content := files{"go.work": "go 1.21\nuse (\n.\n./examples\n)\n"}
	modules := []string{".", "examples", "unused"}
	for i, dir := range modules {
		content[dir+"/go.mod"] = fmt.Sprintf("module example.com/m%d\ngo 1.21\n", i)
		content[dir+"/a.go"] = "package a\n"
	}
	settings, _ := proposeIn(t, top, content, true)
	passes := func() bool {
		return !slices.ContainsFunc(settings.Hooks.Check, func(command string) bool {
			cmd := exec.Command("sh", "-c", command)
			cmd.Dir = top
			return cmd.Run() != nil
		})
	}
	assert.Assert(t, passes())
	for _, dir := range modules {
		broken := filepath.Join(top, dir, "broken.go")
		assert.NilError(t, os.WriteFile(broken, []byte("not Go"), 0o666))
		assert.Check(t, !passes(), dir)
		assert.NilError(t, os.Remove(broken))
	}
}
