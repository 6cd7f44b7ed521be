package detect

import (
	"encoding/json"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const nodeManifest = "package.json"

// nodePackage is what we read of a package.json.
type nodePackage struct {
	PackageManager       string            `json:"packageManager"`
	Scripts              map[string]string `json:"scripts"`
	Workspaces           workspaceGlobs    `json:"workspaces"`
	Dependencies         map[string]string `json:"dependencies"`
	DevDependencies      map[string]string `json:"devDependencies"`
	OptionalDependencies map[string]string `json:"optionalDependencies"`
	PeerDependencies     map[string]string `json:"peerDependencies"`
}

// workspaceGlobs is written either as a list, or as an object that has the list.
type workspaceGlobs []string

func (g *workspaceGlobs) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*[]string)(g))
	}
	var object struct{ Packages []string }
	err := json.Unmarshal(data, &object)
	*g = object.Packages
	return err
}

func (s *survey) nodePackage(dir string) (p nodePackage, err error) {
	err = json.Unmarshal([]byte(s.text(dir, nodeManifest)), &p)
	// npm passes over a field of the wrong type, such as a list of comments among the scripts.
	if _, isWrongType := errors.AsType[*json.UnmarshalTypeError](err); isWrongType {
		return p, nil
	}
	return p, err
}

// versions lists where each dependency comes from, such as "^1.2.0" or "file:../lib".
func (p nodePackage) versions() (all []string) {
	for _, group := range []map[string]string{p.Dependencies, p.DevDependencies, p.OptionalDependencies, p.PeerDependencies} {
		all = slices.AppendSeq(all, maps.Values(group))
	}
	return all
}

func (p nodePackage) hasInstallScript() bool {
	names := []string{"preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare", "pnpm:devPreinstall"}
	return slices.ContainsFunc(names, func(name string) bool { return p.Scripts[name] != "" })
}

// nodeManager is how one package manager installs without writing a lockfile.
type nodeManager struct {
	program   string
	lockfiles []string
	// locked installs from the lockfile, and unlocked where the project has none.
	locked, unlocked string
	settings         []string
}

const (
	pnpmWorkspace = "pnpm-workspace.yaml"
	pnpmLockfile  = "pnpm-lock.yaml"
	yarnSettings  = ".yarnrc.yml"
)

var nodeManagers = []nodeManager{
	{
		"pnpm", []string{pnpmLockfile},
		"pnpm install --frozen-lockfile --config.confirmModulesPurge=false",
		"pnpm install --no-lockfile --config.confirmModulesPurge=false",
		[]string{pnpmWorkspace},
	},
	{"bun", []string{"bun.lock", "bun.lockb"}, "bun install --frozen-lockfile", "bun install --no-save", []string{"bunfig.toml"}},
	{"yarn", []string{"yarn.lock"}, "yarn install --frozen-lockfile", "yarn install --no-lockfile", []string{".yarnrc", yarnSettings}},
	{"npm", []string{"npm-shrinkwrap.json", "package-lock.json"}, "npm ci", "npm install --no-package-lock", nil},
}

// nodeManager goes by the packageManager field, then by the lockfile, then by a manager's own settings.
func (s *survey) nodeManager(dir string, p nodePackage) nodeManager {
	for _, fits := range []func(nodeManager) bool{
		func(m nodeManager) bool { return strings.HasPrefix(p.PackageManager, m.program+"@") },
		func(m nodeManager) bool { return s.first(dir, m.lockfiles...) != "" },
		func(m nodeManager) bool { return s.first(dir, m.settings...) != "" },
	} {
		if at := slices.IndexFunc(nodeManagers, fits); at >= 0 {
			return nodeManagers[at]
		}
	}
	return nodeManagers[len(nodeManagers)-1]
}

func (s *survey) node(dir string) []project {
	if s.isNodeMember(dir) {
		return nil
	}
	found := project{dir: dir, manifest: nodeManifest}
	p, err := s.nodePackage(dir)
	if err != nil {
		found.gap = "left out, since it is not valid JSON"
		return []project{found}
	}
	manager := s.nodeManager(dir, p)
	lockfile := s.first(dir, manager.lockfiles...)
	members := s.nodeMembers(dir)
	needsInstall := lockfile != "" || len(members) > 0 || len(p.versions()) > 0 || p.hasInstallScript()
	_, isNested := s.above(dir, nodeManifest)
	isModernYarn := manager.program == "yarn" &&
		(s.has(dir, yarnSettings) || p.PackageManager != "" && !strings.HasPrefix(p.PackageManager, "yarn@1."))
	switch {
	case !needsInstall && len(p.Scripts) == 0 && dir != ".":
		return nil // it only tells Node how to load the files beside it
	case lockfile == "" && isNested && needsInstall:
		found.gap = "left out, since it has no lockfile and belongs to no workspace"
		return []project{found}
	case lockfile == "" && isModernYarn:
		found.gap = "left out, since Yarn needs a committed yarn.lock"
		return []project{found}
	case isModernYarn:
		found.install = []string{"yarn install --immutable"}
	case lockfile != "":
		found.install = []string{manager.locked}
	case needsInstall:
		found.install = []string{manager.unlocked}
	}
	found.inputs = slices.Concat([]string{"**/package.json", ".npmrc", ".nvmrc", "patches"}, manager.lockfiles, manager.settings)
	found.outputs = []string{"node_modules/"}
	found.readsSources = needsInstall && (len(members) > 0 || s.installReadsSources(dir, p, lockfile))
	found.tests, found.gap = s.nodeTests(dir, manager.program, members)
	return []project{found}
}

var localVersion = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(file:|link:|portal:|workspace:|patch:|\.\.?/)`)
})

// installReadsSources looks for local packages, and for install scripts of the package or of its dependencies.
func (s *survey) installReadsSources(dir string, p nodePackage, lockfile string) bool {
	allowsScripts := containsAny(s.text(dir, nodeManifest)+s.text(dir, pnpmWorkspace),
		"onlyBuiltDependencies", "allowBuilds", "trustedDependencies", `"@prisma/client"`)
	return p.hasInstallScript() || allowsScripts || slices.ContainsFunc(p.versions(), localVersion().MatchString) ||
		s.first(dir, "binding.gyp", ".pnpmfile.cjs") != "" ||
		containsAny(s.lockfile(dir, lockfile), `"hasInstallScript": true`, "requiresBuild: true")
}

// nodeMembers lists the packages that an install in dir installs too.
func (s *survey) nodeMembers(dir string) (members []string) {
	if known, ok := s.members[dir]; ok {
		return known
	}
	p, _ := s.nodePackage(dir) // node warns of a manifest that does not parse
	isPnpm := s.has(dir, pnpmWorkspace)
	if isPnpm || len(p.Workspaces) > 0 {
		locked := s.lockfile(dir, pnpmLockfile)
		for _, file := range s.below(dir) {
			member := path.Dir(file)
			if path.Base(file) != nodeManifest || member == "." || !isPlain(member) {
				continue
			}
			// pnpm's lockfile has a key for each package of the workspace.
			inPnpm := isPnpm && (locked == "" && !isForeign(member) || containsAny(locked, "\n  "+member+":", "\n  '"+member+"':"))
			if inPnpm || !isPnpm && selects(p.Workspaces, member) {
				members = append(members, path.Join(dir, member))
			}
		}
	}
	s.members[dir] = members
	return members
}

func (s *survey) isNodeMember(dir string) bool {
	for parent, found := s.above(dir, nodeManifest); found; parent, found = s.above(parent, nodeManifest) {
		if slices.Contains(s.nodeMembers(parent), dir) {
			return true
		}
	}
	return false
}
