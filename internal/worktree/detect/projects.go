package detect

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// project is a package or a workspace, with the commands that install and test it. Commands run in dir, and
// paths are relative to it.
type project struct {
	dir, manifest  string
	install, tests []string
	inputs         []string
	// outputs are what the install writes, and .gitignore must therefore list.
	outputs []string
	// readsSources is whether the install may read files that inputs does not name.
	readsSources bool
	// isListed is whether a workspace names it, which makes it a part of the project wherever it stands.
	isListed bool
	// gap says what the commands leave out. It is empty if they cover the project.
	gap string
}

func (p project) name() string { return path.Join(p.dir, p.manifest) }

// ecosystem is a kind of project.
type ecosystem struct {
	// manifests are the files that mark a directory as such a project.
	manifests []string
	// describe returns nothing for a directory that is no project, or that one above it covers.
	describe func(s *survey, dir string) []project
}

func ecosystems() []ecosystem {
	return []ecosystem{
		{[]string{nodeManifest}, (*survey).node},
		{pythonManifests, (*survey).python},
		{[]string{cargoManifest}, (*survey).cargo},
		{[]string{"Gemfile"}, (*survey).ruby},
		{[]string{"composer.json"}, (*survey).php},
		{[]string{goManifest}, (*survey).goModule},
		{[]string{cmakeManifest}, (*survey).cmake},
		{makefiles, (*survey).makefile},
		{unknownManifests, (*survey).unknown},
	}
}

var (
	// foreignDirs hold other people's code, or data for tests. A manifest in one is no part of the project.
	foreignDirs = []string{"node_modules", "vendor", "third_party", "third-party", "3rdparty", "testdata", "fixtures", "__fixtures__", "site-packages"}
	// asideDirs hold packages that a project's own tests seldom need.
	asideDirs = []string{
		"example", "examples", "sample", "samples", "demo", "demos", "doc", "docs", "template", "templates",
		"bench", "benches", "benchmark", "benchmarks", "fuzz", "test", "tests", "__tests__", "e2e", "deps", "extern", "external",
	}
)

func isForeign(dir string) bool {
	return slices.ContainsFunc(strings.Split(dir, "/"), func(name string) bool { return slices.Contains(foreignDirs, name) })
}

func isAside(dir string) bool {
	return dir != "." && slices.ContainsFunc(strings.Split(dir, "/"), func(name string) bool {
		return slices.Contains(asideDirs, strings.ToLower(name)) || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_")
	})
}

// maxProjects keeps the settings short enough to read before they are approved.
const maxProjects = 40

// projects finds what to install and test, outermost first, and warns of what it leaves out.
func (s *survey) projects() (kept []project) {
	var aside, surplus []string
	for _, p := range s.candidates() {
		switch {
		case isAside(p.dir) && !p.isListed:
			aside = append(aside, p.name())
		case len(kept) == maxProjects:
			surplus = append(surplus, p.name())
		default:
			kept = append(kept, p)
		}
	}
	if len(kept) == 0 {
		kept = s.barePython()
	}
	preferMake(kept)
	for _, p := range kept {
		if p.gap != "" {
			s.warn("%s: %s", p.name(), p.gap)
		}
	}
	if len(aside) > 0 {
		s.warn("left out as examples, docs or aids to testing: %s", phrase.Few(aside))
	}
	if len(surplus) > 0 {
		s.warn("left out after the first %d packages: %s", maxProjects, phrase.Few(surplus))
	}
	return kept
}

func (s *survey) candidates() (found []project) {
	var unreadable, unnamable []string
	for _, kind := range ecosystems() {
		var dirs []string
		for _, manifest := range kind.manifests {
			dirs = append(dirs, s.dirsWith[manifest]...)
		}
		for _, dir := range slices.DeleteFunc(lists.Sorted(dirs), isForeign) {
			manifest := s.first(dir, kind.manifests...)
			_, err := disk.ReadText(s.onDisk(dir, manifest))
			switch {
			case !isPlain(dir):
				unnamable = append(unnamable, strconv.Quote(dir))
			case err != nil || !disk.Exists(s.onDisk(dir, manifest)):
				unreadable = append(unreadable, path.Join(dir, manifest))
			default:
				found = append(found, kind.describe(s, dir)...)
			}
		}
	}
	if len(unreadable) > 0 {
		s.warn("left out as not checked out, or not readable: %s", phrase.Few(unreadable))
	}
	if len(unnamable) > 0 {
		s.warn("left out for the special characters in its name: %s", phrase.Few(lists.Sorted(unnamable)))
	}
	slices.SortStableFunc(found, func(a, b project) int { return cmp.Compare(depth(a.dir), depth(b.dir)) })
	return found
}

func depth(dir string) int {
	if dir == "." {
		return 0
	}
	return strings.Count(dir, "/") + 1
}

const noTests = "found no tests to run"

// unknownManifests mark the projects for which we know no commands.
var unknownManifests = []string{
	"pom.xml", "build.gradle", "build.gradle.kts", "build.sbt", "mix.exs", "Package.swift", "pubspec.yaml", "deno.json", "deno.jsonc",
	"meson.build", "build.zig", "stack.yaml", "cabal.project", "dune-project", "MODULE.bazel", "configure.ac", "global.json",
}

func (s *survey) unknown(dir string) []project {
	if _, isPart := s.above(dir, unknownManifests...); isPart {
		return nil
	}
	return []project{{dir: dir, manifest: s.first(dir, unknownManifests...), gap: "left out, since init knows no commands for it"}}
}
