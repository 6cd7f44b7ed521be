package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/agent-wt/git-agent-wt/internal/state/config"
)

func projects(l *lab) {
	l.useRegistry()
	l.generatedProject("npm", npmFiles, "npm install", "npm test")
	l.generatedProject("python3", pipFiles, "", ".venv/bin/python -c 'import shop'")
	l.generatedProject("cargo", cargoFiles, "cargo generate-lockfile", "cargo test --workspace --lib")
}

var npmFiles = map[string]string{
	"package.json": `{"name": "shop", "private": true, "workspaces": ["packages/*"],
		"scripts": {"prepare": "husky", "test": "node packages/app/test.js"},
		"devDependencies": {"eslint": "8.57.1", "husky": "9.1.7", "typescript": "5.6.3"}}`,
	".husky/pre-commit":            "npm test\n",
	"packages/prices/package.json": `{"name": "@shop/prices", "version": "1.0.0", "dependencies": {"lodash": "4.17.21"}}`,
	"packages/prices/index.js":     `exports.total = require("lodash").sum;`,
	"packages/app/package.json":    `{"name": "@shop/app", "version": "1.0.0", "dependencies": {"@shop/prices": "1.0.0"}}`,
	"packages/app/test.js":         `require("node:assert").equal(require("@shop/prices").total([1, 2]), 3);`,
}

// prepared measures the given repository with the settings that init writes.
func prepared(l *lab) {
	l.useRegistry()
	l.untilUsable(l.clone(), filepath.Base(l.source), l.test, 60)
}

// useRegistry takes over the user's settings that say where packages and toolchains are.
func (l *lab) useRegistry() {
	home, err := os.UserHomeDir()
	l.check(err)
	l.env = append([]string{"npm_config_userconfig=" + filepath.Join(home, ".npmrc"), "RUSTUP_HOME=" + filepath.Join(home, ".rustup")}, l.env...)
	l.env = append(l.env, "npm_config_audit=false", "npm_config_fund=false", "npm_config_update_notifier=false", "npm_config_prefer_offline=true")
}

func (l *lab) generatedProject(program string, files map[string]string, lock, test string) {
	if _, err := exec.LookPath(program); err != nil {
		l.note("The project for %s was not measured: it is not installed.", program)
		return
	}
	dir := l.path(program)
	for name, content := range files {
		l.write(filepath.Join(dir, name), content)
	}
	l.run(dir, "sh", "-ec", "git init -q -b main; printf '.venv\ntarget\n__pycache__\n' >> .git/info/exclude\n"+lock)
	l.untilUsable(l.commitAll(dir), program, test, 30)
}

// untilUsable compares add with a checkout and the same install, and then the first test run in each.
func (l *lab) untilUsable(r repo, name, test string, target float64) {
	const plain = "git and the install"
	usable, firstRun := name+": `add` until usable", name+": the first test run"
	sides := l.sides(r)
	for _, r := range sides {
		l.wt(r, "init")
		l.wt(r, "trust", "--yes")
		l.wt(r, "warm", "1")
	}
	var settings config.Settings
	_, err := toml.Decode(l.read(filepath.Join(r.dir, config.CommittedFile)), &settings)
	l.check(err)
	l.expect(len(settings.Hooks.Prepare) > 0, "init finds nothing to install in %s", name)
	git := l.git(r)
	l.interleave(l.rounds, inTurn(sides, func(r repo) {
		made := l.add(r, "spare")
		l.expect(strings.Contains(made.stdout, `"prepared": "ahead"`), "%s was not prepared ahead of time", made.name)
		l.record(usable, r.side(), made.sample)
		l.record(firstRun, r.side(), l.run(made.dir, "sh", "-ec", test))
		l.wt(r, "remove", "--force", made.name)
		l.wt(r, "trash", "empty", "--yes")
	}), func() {
		made := git.add(false)
		l.record(usable, plain, made.plus(l.run(made.dir, "sh", "-ec", strings.Join(settings.Hooks.Prepare, "\n"))))
		l.record(firstRun, plain, l.run(made.dir, "sh", "-ec", test))
		git.remove(made, true)
	})
	l.faster(usable, plain, target)
	l.within(firstRun, plain, 1.1)
	l.memory(usable, l.inspect(r.dir, ours, "add"), memoryLimit)
}

var cargoFiles = map[string]string{
	"Cargo.toml":       "[workspace]\nresolver = '2'\nmembers = ['app', 'words']\n",
	"app/Cargo.toml":   "[package]\nname = 'app'\nedition = '2021'\n[dependencies]\nwords = { path = '../words' }\n",
	"app/src/lib.rs":   "#[test]\nfn counts() { assert_eq!(words::count(\"a b\"), 2); }\n",
	"words/Cargo.toml": "[package]\nname = 'words'\nedition = '2021'\n",
	"words/src/lib.rs": "pub fn count(text: &str) -> usize { text.split(' ').count() }\n",
}

// Its build backend needs no registry.
var pipFiles = map[string]string{
	"src/shop.py":    "",
	"pyproject.toml": "[project]\nname = 'shop'\nversion = '1'\n[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
	"backend.py": `import os, zipfile
def build_editable(directory, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(directory + "/shop-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("shop.pth", os.path.abspath("src"))
        wheel.writestr("shop-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: shop\nVersion: 1\n")
        wheel.writestr("shop-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("shop-1.dist-info/RECORD", "")
    return "shop-1-py3-none-any.whl"
`,
}
