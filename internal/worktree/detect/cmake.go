package detect

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"
)

const cmakeManifest = "CMakeLists.txt"

var (
	cmakeProject = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)^\s*project\s*\(`)
	})
	cmakeTests = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)^\s*(add_test|\w+_discover_tests|gtest_add_tests)\s*\(`)
	})
	// cmakeTestOption matches the option that has the tests built, which is often off by default.
	cmakeTestOption = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)^\s*option\s*\(\s*((?:(?:\w+_)?(?:BUILD|ENABLE|WITH)|[a-z0-9]+)_(?:UNIT_?)?TEST(?:S|ING)?)\s`)
	})
)

// cmake builds in the check and not in prepare, because a build directory cannot move to another path.
func (s *survey) cmake(dir string) []project {
	text := s.text(dir, cmakeManifest)
	if _, isPart := s.above(dir, cmakeManifest); isPart || !cmakeProject().MatchString(text) {
		return nil
	}
	build := "build"
	for s.has(dir, build) || len(s.below(path.Join(dir, build))) > 0 {
		build += "-check"
	}
	var options string
	for _, match := range cmakeTestOption().FindAllStringSubmatch(text, -1) {
		options += " -D" + match[1] + "=ON"
	}
	command := fmt.Sprintf("cmake -S . -B %s%s && cmake --build %[1]s", build, options)
	found := project{dir: dir, manifest: cmakeManifest}
	if s.hasCTests(dir) {
		found.tests = []string{command + " && cd " + build + " && ctest --output-on-failure --no-tests=error"}
	} else {
		found.tests, found.gap = []string{command}, noTests+", so the check only builds it"
	}
	return []project{found}
}

func (s *survey) hasCTests(dir string) bool {
	for _, file := range s.below(dir) {
		isCMake := path.Base(file) == cmakeManifest || strings.HasSuffix(file, ".cmake")
		if isCMake && !isForeign(file) && cmakeTests().MatchString(s.text(dir, file)) {
			return true
		}
	}
	return false
}
