package detect

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// testScripts are the usual names of a script that runs the tests once, the best first.
var testScripts = []string{"test", "test:ci", "test:run", "test:once", "test:unit"}

// nodeTest is the way to test one package.
type nodeTest struct {
	// command is empty if there is none.
	command string
	script  script
	// flaw says what is wrong with the script named test, if there is one.
	flaw string
}

// nodeTests returns the commands that test a package and the members of its workspace, and what they leave out.
func (s *survey) nodeTests(dir, program string, members []string) (commands []string, gap string) {
	var ofMembers, flawed []string
	memberWaits := false
	for _, member := range members {
		test := s.nodeTest(member, program)
		memberWaits = memberWaits || test.flaw == neverEnds
		if test.command != "" {
			ofMembers = append(ofMembers, commandsIn(relativeTo(dir, member), []string{test.command})...)
		} else if test.flaw != "" {
			flawed = append(flawed, fmt.Sprintf("the test script of %s %s", member, test.flaw))
		}
	}
	own := s.nodeTest(dir, program)
	runsMembers := len(members) > 0 &&
		own.script.mentions("-r", "--recursive", "--workspaces", "-ws", "workspaces", "turbo", "nx", "lerna")
	switch {
	case own.command == "" && own.flaw != "":
		flawed = slices.Insert(flawed, 0, "its test script "+own.flaw)
		commands = ofMembers
	case runsMembers && memberWaits, runsMembers && len(ofMembers) == 0 && len(flawed) > 0:
		flawed = slices.Insert(flawed, 0, "its test script runs those of its packages")
		commands = ofMembers
	case runsMembers:
		commands = []string{own.command}
	case own.command != "":
		commands = slices.Insert(ofMembers, 0, own.command)
	default:
		commands = ofMembers
	}
	switch {
	case len(flawed) > 0:
		return commands, "left out of the check: " + phrase.Few(flawed)
	case len(commands) == 0:
		return nil, noTests
	}
	return commands, ""
}

// bunTestFile matches the files that bun test runs.
var bunTestFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[._](test|spec)\.[cm]?[jt]sx?$`)
})

func (s *survey) nodeTest(dir, program string) (test nodeTest) {
	p, _ := s.nodePackage(dir) // without scripts there is no command
	for _, name := range testScripts {
		if p.Scripts[name] == "" {
			continue
		}
		read := p.script(name, map[string]bool{})
		flaw := read.flaw()
		if s.karmaWaits(dir, read) {
			flaw = neverEnds
		}
		if flaw == "" {
			test.command, test.script = "CI=true "+program+" run "+name, read
			// "bun test" is Bun's own runner, and not the script.
			if name == "test" && program != "bun" {
				test.command = "CI=true " + program + " test"
			}
			return test
		}
		if name == "test" {
			test.flaw = flaw
		}
	}
	if program == "bun" && !s.isNodeMember(dir) && slices.ContainsFunc(s.below(dir), bunTestFile().MatchString) {
		test.command = "CI=true bun test"
	}
	return test
}

// karmaWaits reports whether a script starts Karma, which watches unless it is told to run once.
func (s *survey) karmaWaits(dir string, read script) bool {
	if !read.mentions("karma") || read.mentions("--single-run", "--singleRun", "--single-run=true") {
		return false
	}
	settings := s.text(dir, s.first(dir, "karma.conf.js", "karma.conf.cjs", "karma.conf.ts"))
	return !strings.Contains(settings, "singleRun") || strings.Contains(settings, "singleRun: false")
}

// script reads a script with its pre and post scripts, and all that they run. seen holds the scripts that have
// been reached already, so that a loop among them ends.
func (p nodePackage) script(name string, seen map[string]bool) script {
	if seen[name] {
		return script{canFail: true}
	}
	seen[name] = true
	named := func(words []string) (inner []script) {
		for _, called := range p.scriptsRunBy(words) {
			inner = append(inner, p.script(called, seen))
		}
		return inner
	}
	return joinScripts([]script{
		readScript(p.Scripts["pre"+name], named), readScript(p.Scripts[name], named), readScript(p.Scripts["post"+name], named),
	})
}

// scriptsRunBy lists the package's own scripts that a command runs.
func (p nodePackage) scriptsRunBy(words []string) (names []string) {
	switch words[0] {
	case "npm", "pnpm", "yarn", "bun":
		rest := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool {
			return slices.Contains([]string{"run", "run-script", "-s", "--silent"}, word)
		})
		isElsewhere := hasWord(words, "--workspaces", "-ws", "--workspace", "-w", "--prefix", "-r", "--recursive", "--filter")
		isBunRunner := words[0] == "bun" && !hasWord(words, "run")
		if len(rest) > 0 && p.Scripts[rest[0]] != "" && !isElsewhere && !isBunRunner {
			return rest[:1]
		}
	case "run-s", "run-p", "npm-run-all":
		for _, name := range slices.Sorted(maps.Keys(p.Scripts)) {
			// In their patterns a star stops at a colon, as it stops at a slash in a path.
			if slices.ContainsFunc(words[1:], func(pattern string) bool {
				matches, _ := path.Match(strings.ReplaceAll(pattern, ":", "/"), strings.ReplaceAll(name, ":", "/"))
				return matches
			}) {
				names = append(names, name)
			}
		}
	}
	return names
}
