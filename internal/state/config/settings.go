// Package config reads settings: the user's, the committed ones and this
// clone's, later over earlier. What the committed file could use to run
// commands or delete things has no effect until it is trusted.
package config

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-wt/git-agent-wt/slug"
)

// CommittedFile is the name of a repository's own settings.
const CommittedFile = ".agent-wt.toml"

// DefaultBranch is the default of Settings.Branch.
const DefaultBranch = "worktree-{flat}"

// Settings are all keys. Root is empty unless someone set it.
type Settings struct {
	Root       string           `toml:"root"`
	Branch     string           `toml:"branch"`
	Background bool             `toml:"background"`
	Base       string           `toml:"base"`
	Agent      string           `toml:"agent"`
	GC         GC               `toml:"gc"`
	Trash      Trash            `toml:"trash"`
	Checkpoint Checkpoint       `toml:"checkpoint"`
	Setup      Setup            `toml:"setup"`
	Pool       Pool             `toml:"pool"`
	Check      Check            `toml:"check"`
	Tasks      Tasks            `toml:"tasks"`
	Hooks      Hooks            `toml:"hooks"`
	Hosts      map[string]Host  `toml:"hosts"`
	Agents     map[string]Agent `toml:"agents"`
}

// GC says which worktrees are ephemeral, and when they are stale.
type GC struct {
	Auto      bool     `toml:"auto"`
	OlderThan Duration `toml:"older-than"`
	Patterns  []string `toml:"patterns"`
}

// Trash says how long removals can be undone.
type Trash struct {
	Keep    Duration `toml:"keep"`
	MaxSize Size     `toml:"max-size"`
}

// Setup says what a new worktree needs.
type Setup struct {
	Copy       []string `toml:"copy"`
	Symlink    []string `toml:"symlink"`
	Sparse     []string `toml:"sparse"`
	Submodules bool     `toml:"submodules"`
	// Inputs are globs of the files that the result of hooks.prepare depends on.
	Inputs []string `toml:"inputs"`
}

// Pool says how many spares are kept, and which ignored files pass from a removed worktree to the next.
type Pool struct {
	Keep    []string `toml:"keep"`
	Max     int      `toml:"max"`
	MaxSize Size     `toml:"max-size"`
	// Timeout ends a prepare that hangs in a spare.
	Timeout Duration `toml:"timeout"`
}

// Check says what passes from one check to the next, and how long a check may take.
type Check struct {
	// Keep are globs of the build caches that the user knows to be safe.
	Keep []string `toml:"keep"`
	// Timeout ends a check that hangs. Zero means no limit.
	Timeout Duration `toml:"timeout"`
}

// Hooks are the lifecycle commands.
type Hooks struct {
	Prepare    Commands `toml:"prepare"`
	PostCreate Commands `toml:"post-create"`
	PostStart  Commands `toml:"post-start"`
	PreRemove  Commands `toml:"pre-remove"`
	PreMerge   Commands `toml:"pre-merge"`
	Check      Commands `toml:"check"`
	TaskDone   Commands `toml:"task-done"`
	TurnDone   Commands `toml:"turn-done"`
	Attention  Commands `toml:"attention"`
	Create     Commands `toml:"create"`
	Remove     Commands `toml:"remove"`
}

// Host is a way to reach another machine.
type Host struct {
	Command []string `toml:"command"`
	Program string   `toml:"program"`
	Send    []string `toml:"send"`
	Env     []string `toml:"env"`
}

func defaults() Settings {
	return Settings{
		Branch:     DefaultBranch,
		Background: true,
		GC: GC{
			Auto:      true,
			OlderThan: Duration(24 * time.Hour),
			Patterns:  []string{`agent-[0-9a-f]{7,}`, `wf_[0-9a-f]{8}-[0-9a-f]{3}-\d+`},
		},
		Trash:      Trash{Keep: Duration(14 * 24 * time.Hour), MaxSize: 10e9},
		Setup:      Setup{Submodules: true},
		Checkpoint: Checkpoint{Auto: true, Every: Duration(30 * time.Second), MaxSize: 2e9},
		Check:      Check{Timeout: Duration(30 * time.Minute)},
		Pool:       Pool{Max: MaxSpares, MaxSize: 10e9, Timeout: Duration(30 * time.Minute)},
	}
}

// BranchFor returns the branch of the worktree with that name.
func (s *Settings) BranchFor(name string) string {
	return strings.NewReplacer("{name}", name, "{flat}", slug.Flatten(name)).Replace(s.Branch)
}

// Ephemeral returns a test of whether a whole name matches one of the patterns.
func (g GC) Ephemeral() func(name string) bool {
	var patterns []*regexp.Regexp
	for _, pattern := range g.Patterns {
		if compiled, err := wholeName(pattern); err == nil { // validate has refused the others
			patterns = append(patterns, compiled)
		}
	}
	return func(name string) bool {
		return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(name) })
	}
}

func wholeName(pattern string) (*regexp.Regexp, error) {
	return regexp.Compile(`^(?:` + pattern + `)$`)
}

// MaxSpares is the most spares that a repository can have.
const MaxSpares = 64

// HasInput reports whether the result of hooks.prepare depends on one of the paths.
func (s Setup) HasInput(paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return len(s.Inputs) == 0 || matchesAny(s.Inputs, path) })
}

// HasInputIn is HasInput for a directory, and also true if a glob names something inside it.
func (s Setup) HasInputIn(dir string) bool {
	return s.HasInput(dir) || slices.ContainsFunc(s.Inputs, func(glob string) bool { return strings.HasPrefix(glob, dir+"/") })
}

// Checkpoint says when checkpoints are taken, and how much room they get.
type Checkpoint struct {
	Auto    bool     `toml:"auto"`
	Every   Duration `toml:"every"`
	MaxSize Size     `toml:"max-size"`
}

// Links reports whether setup.symlink shares a path of the main checkout with the worktrees.
func (s Setup) Links(path string) bool { return matchesAny(s.Symlink, path) }

func matchesAny(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path)
	})
}

// Agent says how run --agent starts an agent. Each list holds the words of a command line, in which names
// such as {prompt} are replaced.
type Agent struct {
	// Command starts the command line. One of the next four lists follows, depending on the mode.
	Command           []string `toml:"command"`
	Interactive       []string `toml:"interactive"`
	Headless          []string `toml:"headless"`
	ResumeInteractive []string `toml:"resume-interactive"`
	ResumeHeadless    []string `toml:"resume-headless"`
	Env               []string `toml:"env"`
	// Client names the agent client whose hooks this agent uses.
	Client string `toml:"client"`
}
