package detect

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"
)

const goManifest = "go.mod"

// goModule tests one module. "./..." stops at the next go.mod, in a workspace too, so each needs a command.
func (s *survey) goModule(dir string) []project {
	inWorkspace, isUsed := s.goWorkspace(dir)
	found := project{dir: dir, manifest: goManifest, isListed: isUsed}
	switch {
	case !s.hasGoPackage(dir):
		found.gap = noTests
	case inWorkspace && !isUsed:
		found.tests = []string{"GOWORK=off go test ./..."}
	default:
		found.tests = []string{"go test ./..."}
	}
	return []project{found}
}

var neverBuilt = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^//go:build (tools|ignore)$`)
})

// hasGoPackage reports whether "./..." matches anything. go test fails in a module that only pins tools.
func (s *survey) hasGoPackage(dir string) bool {
	return slices.ContainsFunc(s.below(dir), func(file string) bool {
		if !strings.HasSuffix(file, ".go") || isForeign(file) {
			return false
		}
		module, _ := s.above(path.Join(dir, file), goManifest)
		return module == dir && !neverBuilt().MatchString(s.text(dir, file))
	})
}

// goWorkspace reports whether a go.work applies to the module, and whether it uses the module. Go refuses to test
// a module that the go.work above it does not use.
func (s *survey) goWorkspace(dir string) (applies, uses bool) {
	top, found := s.above(path.Join(dir, goManifest), "go.work")
	if !found {
		return false, false
	}
	work, err := modfile.ParseWork("go.work", []byte(s.text(top, "go.work")), nil)
	if err != nil {
		return false, false // go will name the error
	}
	return true, slices.ContainsFunc(work.Use, func(use *modfile.Use) bool { return path.Join(top, use.Path) == dir })
}
