package provision

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// runtimes are the programs that an install or a test may start without its command naming them.
var runtimes = []string{
	"node", "npm", "pnpm", "yarn", "bun", "deno", "python", "python3", "uv", "poetry", "ruby", "bundle", "php", "composer",
	"go", "cargo", "rustc", "java", "dotnet", "swift", "elixir", "cc", "c++", "cmake",
}

// toolSettings are the files from which a tool takes its version or its settings, in a checkout or above it.
// Tools only test whether these exist, so the arrival of one could not be observed.
var toolSettings = []string{
	".tool-versions", "mise.toml", ".mise.toml", ".nvmrc", ".node-version", ".python-version", ".ruby-version",
	"rust-toolchain", "rust-toolchain.toml", ".npmrc", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs", "bunfig.toml", "uv.toml",
}

// Toolchain sums up the installed tools and the variables on which the result of hooks.prepare depends.
// It knows a tool by its file, because asking for a version can take half a second.
// Without that hook it returns "", since no tool has a part in the installed files.
func Toolchain(ctx context.Context, w *workspace.Workspace) string {
	if len(w.Settings.Hooks.Prepare) == 0 {
		return ""
	}
	return toolchain(ctx, w, w.Settings.Hooks.Prepare, slices.Concat(installVariables, placeVariables))
}

// CheckToolchain is Toolchain for the result of a check.
func CheckToolchain(ctx context.Context, w *workspace.Workspace) string {
	hooks := w.Settings.Hooks
	commands := slices.Concat(hooks.Prepare, hooks.PostCreate, hooks.Check)
	return toolchain(ctx, w, commands, slices.Concat(installVariables, placeVariables, testVariables))
}

func toolchain(ctx context.Context, w *workspace.Workspace, commands, variables []string) string {
	facts := variablesFor(commands, variables)
	dirs := toolDirs(w)
	var managers []string
	for _, name := range lists.Sorted(runtimes, wordsOf(commands)) {
		program := findProgram(dirs, name)
		home := filepath.Dir(filepath.Dir(program))
		switch {
		case program == "":
		case filepath.Base(filepath.Dir(program)) != "shims":
			facts = append(facts, name, stampTool(program))
		case disk.IsDir(filepath.Join(home, "versions")) || disk.IsDir(filepath.Join(home, "installs")):
			facts, managers = append(facts, program), append(managers, home)
		case slices.Contains(runtimes, name):
			facts = append(facts, program, askVersion(ctx, w, program))
		default:
			facts = append(facts, name, stampTool(program))
		}
	}
	for _, file := range slices.Concat(userSettings(w), managerFiles(lists.Sorted(managers))) {
		if stamp := stampTool(file); stamp != "" {
			facts = append(facts, stamp)
		}
	}
	return disk.TextDigest(strings.Join(facts, "\x00"))
}

// toolDirs returns the PATH that prepare has in a spare. It leaves out git's own directory, which is only on PATH when
// git has started us.
func toolDirs(w *workspace.Workspace) []string {
	var dirs []string
	for _, change := range ownVirtualEnv(w, filepath.Join(w.Root(), ".none")) {
		if list, isPath := strings.CutPrefix(change, "PATH="); isPath {
			dirs = filepath.SplitList(list)
		}
	}
	return slices.DeleteFunc(lists.Distinct(dirs...), func(dir string) bool {
		return !filepath.IsAbs(dir) || dir == os.Getenv("GIT_EXEC_PATH") || !disk.IsDir(dir)
	})
}

// wordsOf lists the words of shell commands that could name a program outside the checkout.
func wordsOf(commands []string) []string {
	words := strings.FieldsFunc(strings.Join(commands, " "), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(";&|()`'\"", r)
	})
	return slices.DeleteFunc(words, func(word string) bool {
		return strings.HasPrefix(word, "-") || strings.ContainsAny(word, "$=<>") || strings.Contains(word, "/") && !filepath.IsAbs(word)
	})
}

// findProgram returns the path of the program that a name starts, or "".
func findProgram(dirs []string, name string) string {
	if filepath.IsAbs(name) {
		dirs = []string{""}
	}
	for _, dir := range dirs {
		file := filepath.Join(dir, name)
		if runtime.GOOS == "windows" && disk.Exists(file+".exe") {
			return file + ".exe"
		}
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return file
		}
	}
	return ""
}

// stampTool describes a file by where it really is, its size and its time. It returns "" for a missing file.
func stampTool(file string) string {
	info, err := os.Stat(file)
	if err != nil {
		return ""
	}
	return fmt.Sprintln(disk.Canonical(file), info.Size(), info.ModTime().UnixNano())
}

// askVersion runs the shim of a version manager whose files we do not know.
func askVersion(ctx context.Context, w *workspace.Workspace, shim string) string {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	flag := "--version"
	if filepath.Base(shim) == "go" {
		flag = "version"
	}
	cmd := proc.Command(ctx, disk.Nearest(w.Root()), os.Environ(), shim, flag)
	cmd.WaitDelay = time.Second
	version, err := cmd.Output()
	return fmt.Sprint(string(version), err)
}

// managerFiles lists the files that change when a version manager selects or installs another version.
// homes are the directories that hold the shims of managers like pyenv, asdf and mise.
func managerFiles(homes []string) (files []string) {
	for _, home := range homes {
		files = append(files, filepath.Join(home, "version"), filepath.Join(home, "versions"))
		files = append(files, below(filepath.Join(home, "installs"), "")...)
	}
	rustup := disk.XDG("RUSTUP_HOME", ".rustup")
	files = append(files, filepath.Join(rustup, "settings.toml"), filepath.Join(disk.XDG("VOLTA_HOME", ".volta"), "tools/user/platform.json"))
	return append(files, below(filepath.Join(rustup, "toolchains"), "bin/rustc")...)
}

// below returns the same path below each entry of a directory.
func below(dir, name string) (files []string) {
	entries, _ := os.ReadDir(dir) // most users lack most managers
	for _, entry := range entries {
		files = append(files, filepath.Join(dir, entry.Name(), name))
	}
	return files
}

// userSettings lists the places outside a checkout where tools look for their settings.
func userSettings(w *workspace.Workspace) []string {
	settings := disk.XDG("XDG_CONFIG_HOME", ".config")
	files := []string{
		filepath.Join(settings, "mise/config.toml"), filepath.Join(settings, "uv/uv.toml"), filepath.Join(settings, "pnpm/rc"),
		filepath.Join(disk.XDG("CARGO_HOME", ".cargo"), "config.toml"),
	}
	if dir, err := os.UserConfigDir(); err == nil {
		files = append(files, filepath.Join(dir, "go/env"))
	}
	dirs := []string{disk.ExpandHome("~/")}
	for dir := w.Root(); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	for _, dir := range dirs {
		for _, name := range toolSettings {
			files = append(files, filepath.Join(dir, name))
		}
	}
	// Yarn 1 notes its last update check in the user's settings.
	return lists.Except(files, []string{filepath.Join(dirs[0], ".yarnrc")})
}
