package agent

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

const (
	codexConfigFile = ".codex/config.toml"
	codexTrusted    = "trusted"
)

// codexLayer is what one file, or one of the user's words, says of Codex's permissions.
type codexLayer struct {
	SandboxMode string `toml:"sandbox_mode"`
	Profile     string `toml:"default_permissions"`
	Permissions map[string]struct {
		Extends string
		// Filesystem gives each path an access, or a table with the access of the paths below it.
		Filesystem tomlTable
	}
	Projects map[string]struct {
		Trust string `toml:"trust_level"`
	}
	Features struct{ Hooks *bool }
	// table is the whole of it.
	table tomlTable
}

// codexSettings are the layers of settings for one launch. In each list, a later layer wins.
type codexSettings struct {
	// user has the files of the system and the user, and managed is the administrator's file.
	user    []codexLayer
	managed codexLayer
	// own and main are the files at the top of the agent's checkout and of the main checkout.
	// below has the files on the way down to the agent's directory.
	own, main codexLayer
	below     []codexLayer
	words     []codexLayer
	// trust is the project's trust_level, or "" if Codex has not asked yet.
	trust string
}

func readCodexSettings(l *Launch) (codexSettings, error) {
	var s codexSettings
	var failure error
	read := func(path ...string) codexLayer {
		layer, err := readCodexFile(filepath.Join(path...))
		failure = cmp.Or(failure, err)
		return layer
	}
	home := userDir("CODEX_HOME", "~/.codex")
	s.user, s.managed = []codexLayer{read("/etc/codex/config.toml")}, read("/etc/codex/managed_config.toml")
	if !l.hasFlag("--ignore-user-config") {
		s.user = append(s.user, read(home, "config.toml"))
	}
	for _, profile := range flagValues(l.Args, "--profile", "-p") {
		s.user = append(s.user, read(home, profile+".config.toml"))
	}
	s.words = codexWords(l)

	top := cmp.Or(l.Top, l.Main, l.Cwd)
	for _, dir := range []string{l.Main, top, l.Cwd} { // the nearest decides
		for _, layer := range slices.Concat(s.user, s.words) {
			for path, project := range layer.Projects {
				if project.Trust != "" && disk.Canonical(path) == dir {
					s.trust = project.Trust
				}
			}
		}
	}
	if s.trust == "" && l.hasFlag("--trust") {
		s.trust = codexTrusted
	}
	if s.trust != "" && s.trust != codexTrusted {
		return s, failure
	}
	s.own, s.main = read(top, codexConfigFile), read(cmp.Or(l.Main, top), codexConfigFile)
	for dir := l.Cwd; dir != top && disk.Within(top, dir); dir = filepath.Dir(dir) {
		s.below = slices.Insert(s.below, 0, read(dir, codexConfigFile))
	}
	return s, failure
}

func readCodexFile(path string) (codexLayer, error) {
	text, err := disk.ReadText(path)
	if err != nil {
		return codexLayer{}, err
	}
	layer, err := decodeCodexLayer(text)
	if err != nil {
		return layer, fault.New(fault.BadConfig, "cannot tell what %s permits: %w", path, err).Try("correct the file")
	}
	return layer, nil
}

func decodeCodexLayer(text string) (codexLayer, error) {
	var layer codexLayer
	if _, err := toml.Decode(text, &layer.table); err != nil {
		return layer, err
	}
	_, err := toml.Decode(text, &layer)
	return layer, err
}

// codexWords returns the settings that the user's own words make.
func codexWords(l *Launch) (layers []codexLayer) {
	for _, setting := range flagValues(l.Args, "--config", "-c") {
		layer, err := decodeCodexLayer(setting)
		if err != nil { // Codex takes a value that is not TOML for a string
			key, value, _ := strings.Cut(setting, "=")
			layer, _ = decodeCodexLayer(key + "=" + Quote(strings.TrimSpace(value)))
		}
		layers = append(layers, layer)
	}
	for _, mode := range flagValues(l.Args, "--sandbox", "-s") {
		layers = append(layers, codexLayer{SandboxMode: mode})
	}
	if l.hasFlag("--approve-for-me") {
		layers = append(layers, codexLayer{SandboxMode: "workspace-write"})
	}
	if l.hasFlag("--dangerously-bypass-approvals-and-sandbox", "--yolo") {
		layers = append(layers, codexLayer{SandboxMode: "danger-full-access"})
	}
	return layers
}

func (s codexSettings) project() []codexLayer {
	return slices.Concat([]codexLayer{s.own}, s.below, []codexLayer{s.main})
}

// inForce returns the layers that apply. The project's layers apply only once it is trusted.
func (s codexSettings) inForce() []codexLayer {
	var project []codexLayer
	if s.trust == codexTrusted {
		project = s.project()
	}
	return slices.Concat(s.user, project, []codexLayer{s.managed}, s.words)
}

// sandbox returns the sandbox mode or the permission profile that the settings choose, if they do.
func (s codexSettings) sandbox() (string, bool) { return lastCodexChoice(s.inForce()) }

func (s codexSettings) projectChoosesSandbox() bool {
	_, isChosen := lastCodexChoice(s.project())
	return isChosen
}

func lastCodexChoice(layers []codexLayer) (choice string, isChosen bool) {
	for _, layer := range layers {
		choice = cmp.Or(layer.Profile, layer.SandboxMode, choice)
	}
	return choice, choice != ""
}

func (s codexSettings) runsHooks() bool {
	isOn := true
	for _, layer := range s.inForce() {
		if layer.Features.Hooks != nil {
			isOn = *layer.Features.Hooks
		}
	}
	return isOn
}

// allowsCommits reports whether a mode or a profile lets the agent write its checkout, and does not close
// git's directories by name. A profile that cannot be followed to its end allows nothing.
func (s codexSettings) allowsCommits(choice string, l *Launch) bool {
	const roots = ":workspace_roots"
	// access has the access of each path. A profile's own entries win over the ones that it inherits.
	access := map[string]string{}
	for seen := map[string]bool{}; choice != "" && !seen[choice]; {
		seen[choice] = true
		entries, parent := s.profile(choice)
		maps.Copy(entries, access)
		access, choice = entries, parent
	}
	for path, mode := range access {
		isInRepository := filepath.IsAbs(path) && disk.Within(l.Main, path)
		holdsGitDir := slices.ContainsFunc(l.GitDirs, func(dir string) bool { return disk.Within(path, dir) })
		if mode != "write" && isInRepository && holdsGitDir {
			return false
		}
	}
	hidesGit := access[filepath.Join(roots, ".git")] == "deny"
	return !hidesGit && cmp.Or(access[roots], access[l.Top], access[":root"]) == "write"
}

// profile returns the access that a mode or a profile gives to each path, and the profile that it extends.
func (s codexSettings) profile(name string) (access map[string]string, parent string) {
	access = map[string]string{}
	switch name {
	case "workspace-write", ":workspace", "danger-full-access", ":danger-full-access":
		access[":workspace_roots"] = "write"
	}
	for _, layer := range s.inForce() {
		parent = cmp.Or(layer.Permissions[name].Extends, parent)
		for path, entry := range layer.Permissions[name].Filesystem {
			below, isTable := entry.(tomlTable)
			if !isTable {
				below = tomlTable{".": entry}
			}
			for relative, mode := range below {
				access[filepath.Join(disk.ExpandHome(path), relative)], _ = mode.(string)
			}
		}
	}
	return access, parent
}
