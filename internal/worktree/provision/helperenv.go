package provision

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// activeVariables make an installer take an environment for the active one, and install there.
var activeVariables = []string{
	"VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT", "POETRY_ACTIVE", "PIPENV_ACTIVE", "HATCH_ENV_ACTIVE",
	"CONDA_PREFIX", "CONDA_DEFAULT_ENV", "UV_SYSTEM_PYTHON", "PIP_USER",
}

// placeVariables name where a tool installs or builds. A value that leads out of the checkout is shared with others.
var placeVariables = []string{
	"UV_PROJECT_ENVIRONMENT", "PIP_TARGET", "PIP_PREFIX", "COMPOSER_VENDOR_DIR", "NX_CACHE_DIRECTORY", "NX_WORKSPACE_DATA_DIRECTORY",
	"CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "MIX_BUILD_ROOT", "MIX_BUILD_PATH", "MIX_DEPS_PATH",
}

// sourceVariables name sources, which a command must take from its own checkout.
var sourceVariables = []string{"PYTHONPATH", "NODE_PATH", "BUNDLE_GEMFILE", "GOWORK"}

// installers are often installed in a virtualenv, and work on another one when that is not active.
var installers = []string{"uv", "uvx", "poetry", "pipenv", "pdm", "hatch"}

// HelperEnviron returns the changes to our environment that keep a command in the checkout at top away from the
// caller's active environments and from shared build directories. They have the form of hooks.RunOptions.Environ.
func HelperEnviron(w *workspace.Workspace, top string) []string {
	changes := slices.Clone(activeVariables)
	for _, name := range placeVariables {
		if value := os.Getenv(name); value != "" && !filepath.IsLocal(value) {
			changes = append(changes, name)
		}
	}
	for _, name := range sourceVariables {
		if value := os.Getenv(name); value != "" {
			changes = append(changes, name+"="+inOwnCheckout(w, top, value))
		}
	}
	if os.Getenv("CONDA_PREFIX") != "" { // its programs stay on PATH, since they are the toolchain
		changes = append(changes, "PIP_REQUIRE_VIRTUALENV=true")
	}
	return slices.Concat(changes, ownVirtualEnv(w, top), ownBuildDirs(top))
}

// ownVirtualEnv takes the installed programs of other checkouts and of the active virtualenv off PATH.
// If a virtualenv was active and the checkout has one, that becomes the active one.
func ownVirtualEnv(w *workspace.Workspace, top string) (changes []string) {
	active := os.Getenv("VIRTUAL_ENV")
	if active != "" {
		active = disk.Canonical(active)
	}
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		real := disk.Canonical(dir)
		parent := filepath.Dir(real)
		isInstalled := filepath.Base(parent) == "node_modules" && filepath.Base(real) == ".bin" || isVirtualEnv(parent)
		return filepath.IsAbs(dir) && (disk.Within(active, real) || isInstalled && checkoutOf(w, real) != "")
	})
	if active != "" {
		for _, own := range []string{inOwnCheckout(w, top, active), filepath.Join(top, ".venv")} {
			if disk.Within(top, own) && isVirtualEnv(own) && disk.Within(disk.Canonical(top), disk.Canonical(own)) {
				dirs = slices.Insert(dirs, 0, filepath.Join(own, "bin"))
				changes = append(changes, "VIRTUAL_ENV="+own)
				break
			}
		}
		dirs = append(dirs, linkInstallers(w, active)...)
		if disk.Within(active, disk.Canonical(filepath.Dir(os.Getenv("UV_PYTHON")))) {
			changes = append(changes, "UV_PYTHON")
		}
	}
	return append(changes, "PATH="+strings.Join(dirs, string(filepath.ListSeparator)))
}

// linkInstallers keeps the installers of a virtualenv within reach. It returns the directory for PATH, if there are any.
func linkInstallers(w *workspace.Workspace, virtualEnv string) (dirs []string) {
	dir := w.Store.Path("installers", disk.TextDigest(virtualEnv)[:16])
	for _, name := range installers {
		if program := filepath.Join(virtualEnv, "bin", name); isProgram(program) && os.MkdirAll(dir, 0o777) == nil {
			_ = os.Symlink(program, filepath.Join(dir, name)) // it may be there from an earlier run
			dirs = []string{dir}
		}
	}
	return dirs
}

func isVirtualEnv(dir string) bool { return disk.Exists(filepath.Join(dir, "pyvenv.cfg")) }

// checkoutOf returns the top of the main checkout or of the worktree that holds a canonical path, or "".
func checkoutOf(w *workspace.Workspace, path string) string {
	if root := w.Root(); disk.Within(root, path) && path != root {
		name, _, _ := strings.Cut(path[len(root)+1:], string(filepath.Separator))
		return filepath.Join(root, name)
	}
	if disk.Within(w.Main, path) {
		return w.Main
	}
	return ""
}

// inOwnCheckout rewrites a list of paths, so that those in another checkout name the same place below top.
func inOwnCheckout(w *workspace.Workspace, top, list string) string {
	paths := filepath.SplitList(list)
	for i, path := range paths {
		real := disk.Canonical(path)
		if other := checkoutOf(w, real); other != "" && filepath.IsAbs(path) {
			paths[i] = top + real[len(other):]
		}
	}
	return strings.Join(paths, string(filepath.ListSeparator))
}

// ownBuildDirs overrides the build directories that are shared without a variable saying so.
func ownBuildDirs(top string) []string {
	// In a linked worktree, Turborepo uses the main checkout's cache.
	changes := []string{"TURBO_CACHE_DIR=" + filepath.Join(top, ".turbo", "cache")}
	target, build := cargoDirs(top)
	if target != "" && !disk.Within(top, target) {
		changes = append(changes, "CARGO_TARGET_DIR="+filepath.Join(top, "target"))
	}
	if build != "" && !disk.Within(top, build) {
		changes = append(changes, "CARGO_BUILD_BUILD_DIR="+filepath.Join(top, "target"))
	}
	return changes
}

// cargoDirs returns the build.target-dir and build.build-dir that Cargo's config files set for the checkout at top.
// The nearest file wins, and a relative path starts at the parent of the file's directory.
func cargoDirs(top string) (target, build string) {
	var places []string
	for dir := top; !slices.Contains(places, filepath.Join(dir, ".cargo")); dir = filepath.Dir(dir) {
		places = append(places, filepath.Join(dir, ".cargo"))
	}
	for _, place := range append(places, disk.XDG("CARGO_HOME", ".cargo")) {
		for _, name := range []string{"config", "config.toml"} {
			var config struct {
				Build struct {
					Target string `toml:"target-dir"`
					Build  string `toml:"build-dir"`
				}
			}
			_, _ = toml.DecodeFile(filepath.Join(place, name), &config) // Cargo reports a file that does not parse
			if dir := config.Build.Target; dir != "" {
				target = cmp.Or(target, disk.From(filepath.Dir(place), dir))
			}
			if dir := config.Build.Build; dir != "" {
				build = cmp.Or(build, disk.From(filepath.Dir(place), dir))
			}
		}
	}
	return target, build
}
