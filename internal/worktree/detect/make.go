package detect

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// makefiles are in the order in which make looks for them.
var makefiles = []string{"GNUmakefile", "makefile", "Makefile"}

// makeRule is all that a makefile says of one target.
type makeRule struct{ prerequisites, recipe []string }

type makeRules map[string]makeRule

var makeRuleLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([^\s:=#][^:=#]*)::?([^=;#]*)(?:;(.*)|#.*)?$`)
})

// readMakefile finds the rules that are written out. It expands no variable, and follows no include.
func readMakefile(text string) makeRules {
	rules := makeRules{}
	var targets []string
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		var prerequisites, recipe []string
		if command, isRecipe := strings.CutPrefix(line, "\t"); isRecipe {
			recipe = []string{command}
		} else if match := makeRuleLine().FindStringSubmatch(line); match != nil {
			targets, prerequisites, recipe = strings.Fields(match[1]), strings.Fields(match[2]), match[3:]
		} else {
			continue
		}
		for _, target := range targets {
			rule := rules[target]
			rules[target] = makeRule{append(rule.prerequisites, prerequisites...), append(rule.recipe, recipe...)}
		}
	}
	return rules
}

// script reads what making a target runs. seen holds the targets that have been reached already.
func (r makeRules) script(target string, seen map[string]bool) script {
	rule, isWritten := r[target]
	if !isWritten || seen[target] {
		return script{calls: [][]string{{target}}, canFail: true}
	}
	seen[target] = true
	var steps []script
	for _, prerequisite := range rule.prerequisites {
		steps = append(steps, r.script(prerequisite, seen))
	}
	for _, line := range rule.recipe {
		command := strings.TrimLeft(line, "@+- \t")
		step := readScript(strings.ReplaceAll(command, "$$", "$"), nil)
		if prefix := strings.TrimSuffix(line, command); strings.Contains(prefix, "-") { // make ignores its failure
			step.canFail = false
		}
		steps = append(steps, step)
	}
	return joinScripts(steps)
}

// makeTest returns the command that runs a directory's tests through make, or "" if no target does.
func (s *survey) makeTest(dir string) (command string, runs script) {
	rules := readMakefile(s.text(dir, s.first(dir, makefiles...)))
	targets := []string{"test"}
	// "check" is GNU's name for the tests. Beside a package manager it often only lints.
	if s.first(dir, slices.Concat(pythonManifests, []string{nodeManifest, goManifest, cargoManifest})...) == "" {
		targets = append(targets, "check")
	}
	for _, target := range targets {
		if _, isWritten := rules[target]; isWritten {
			return "make " + target, rules.script(target, map[string]bool{})
		}
	}
	return "", script{}
}

// makefile finds a makefile with tests. One below another makefile, or below CMake's, is a part of that build.
func (s *survey) makefile(dir string) []project {
	command, runs := s.makeTest(dir)
	if _, isPart := s.above(dir, append([]string{cmakeManifest}, makefiles...)...); isPart || command == "" {
		return nil
	}
	found := project{dir: dir, manifest: s.first(dir, makefiles...)}
	switch flaw := runs.flaw(); {
	case flaw != "":
		found.gap = "left out of the check: '" + command + "' " + flaw
	case s.has(dir, cmakeManifest) && s.hasCTests(dir) && !runs.mentions("ctest"):
		found.gap = "left out of the check, which runs CMake's tests and not '" + command + "'"
	default:
		found.tests = []string{command}
	}
	return []project{found}
}

// preferMake lets a makefile's tests stand for the guesses at the packages beside it. Packages in other
// directories keep their own, since nothing proves that make reaches them.
func preferMake(projects []project) {
	for _, maker := range projects {
		if !slices.Contains(makefiles, maker.manifest) || len(maker.tests) == 0 {
			continue
		}
		for i, p := range projects {
			if p.dir != maker.dir || p.manifest == maker.manifest {
				continue
			}
			projects[i].tests = nil
			// A package that is not even installed is still worth a warning.
			if len(p.install) > 0 || strings.HasPrefix(p.gap, noTests) {
				projects[i].gap = ""
			}
		}
	}
}
