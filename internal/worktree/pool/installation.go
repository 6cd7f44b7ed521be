package pool

import (
	"context"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/relocate"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// installation describes the files that setup and prepare added to an empty checkout, and what they were made from.
type installation struct {
	// Prepared lists, among the inputs, the single copies that prepare saw. Those files are deleted afterwards.
	store.Prepared
	Commit string           `json:"commit"`
	Recipe *checkout.Recipe `json:"recipe"`
	// Setup sums up the settings that say what is copied and linked.
	Setup string `json:"setup"`
	// Tools sums up the installed tools and the variables that prepare had.
	Tools string `json:"tools"`
	// Dirs are the copied directories, each with the fingerprint of its original.
	// The fingerprint is empty for a directory that prepare keeps up to date.
	Dirs []store.Copy `json:"dirs"`
	// Roots are the untracked paths at and below which the installed files lie.
	Roots      []string          `json:"roots"`
	Mentions   relocate.Mentions `json:"mentions"`
	Size       int64             `json:"size"`
	FinishedAt time.Time         `json:"finishedAt"`
	// NotInMain are the files that prepare made and the main checkout lacked.
	// If one appears there, the installation is out of date, because setup might have copied that file.
	NotInMain []string `json:"notInMain"`
}

// need describes the checkout that an installation is wanted for.
type need struct {
	commit string
	recipe *checkout.Recipe
	tools  string
	// placed is what setup gave the checkout. It is nil before setup, and the main checkout's files then stand in.
	placed *placed
}

// placed is what setup has copied into a checkout.
type placed struct {
	copies []store.Copy
	dirs   []string
}

func (p Pool) needAt(ctx context.Context, commit string, recipe *checkout.Recipe) need {
	return need{commit: commit, recipe: recipe, tools: provision.Toolchain(ctx, p.Workspace)}
}

// serves reports whether an installation is what a fresh one would be for the checkout.
// If so, it also returns the move from the installation's commit to the checkout's.
func (p Pool) serves(ctx context.Context, made *installation, wanted need) (move, bool) {
	if !p.hasSameSurroundings(made, wanted) || !p.hasSameCopies(made, wanted.placed) {
		return move{}, false
	}
	planned, err := p.planProvisioned(ctx, made.Commit, wanted.commit, made.Dirs)
	return planned, err == nil && p.outlasts(made, planned.changes())
}

// hasSameSurroundings compares what lies outside the checkout: settings, tools and variables.
func (p Pool) hasSameSurroundings(made *installation, wanted need) bool {
	return made.Recipe.Equal(wanted.recipe) && made.Tools == wanted.tools &&
		made.Setup == provision.SetupDigest(p.Workspace) && slices.Equal(made.Commands, p.Settings.Hooks.Prepare)
}

// hasSameCopies reports whether setup would give prepare the same files today.
func (p Pool) hasSameCopies(made *installation, given *placed) bool {
	for _, dir := range made.Dirs {
		if dir.Digest != "" && provision.Fingerprints(p.Main, []string{dir.Path})[0] != dir {
			return false
		}
	}
	if anyExists(p.Main, made.NotInMain) {
		return false
	}
	if given == nil {
		given = &placed{copies: p.originalsOf(made.Copies)}
	}
	for _, dir := range lists.Except(given.dirs, pathsOf(made.Dirs)) {
		if provision.IsInputDir(p.Workspace, &made.Prepared, dir) {
			return false
		}
	}
	return !provision.NeedsPrepare(p.Workspace, &made.Prepared, given.copies)
}

// outlasts reports whether an installation still holds after these changes.
func (p Pool) outlasts(made *installation, changes []provision.Change) bool {
	roots := lists.NewPaths(made.Roots)
	isInTheWay := func(change provision.Change) bool { return roots.Meets(change.Path) }
	return !provision.DependsOn(p.Workspace, &made.Prepared, changes) && !slices.ContainsFunc(changes, isInTheWay)
}

// originalsOf returns the copies as setup would make them now.
func (p Pool) originalsOf(copies []store.Copy) []store.Copy {
	return provision.AddCopies(nil, p.Main, pathsOf(copies))
}

func pathsOf(copies []store.Copy) (paths []string) {
	for _, copied := range copies {
		paths = append(paths, copied.Path)
	}
	return paths
}
