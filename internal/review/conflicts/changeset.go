package conflicts

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

type pathSet map[string]bool

// shared returns the paths that are in both sets. It takes time in proportion to the smaller set.
func (s pathSet) shared(other pathSet) []string {
	if len(other) < len(s) {
		s, other = other, s
	}
	var both []string
	for each := range s {
		if other[each] {
			both = append(both, each)
		}
	}
	return both
}

// changeSet holds the paths that one side of a merge changed. A rename counts under both of its names.
type changeSet struct {
	files pathSet
	// parents are the directories above the files.
	parents pathSet
	// removedDirs are the directories that the side removed entirely. Git may treat them as renamed.
	removedDirs pathSet
}

func newChangeSet() changeSet { return changeSet{pathSet{}, pathSet{}, pathSet{}} }

func (f changeSet) add(file string) {
	f.files[file] = true
	for dir := path.Dir(file); dir != "." && !f.parents[dir]; dir = path.Dir(dir) {
		f.parents[dir] = true
	}
}

// plus returns the set with the files added. It does not change f.
func (f changeSet) plus(files []string) changeSet {
	if len(files) == 0 {
		return f
	}
	sum := changeSet{maps.Clone(f.files), maps.Clone(f.parents), f.removedDirs}
	for _, file := range files {
		sum.add(file)
	}
	return sum
}

// clashes lists the paths that both sides write: as a file, or one as a file and one as a directory.
func (f changeSet) clashes(other changeSet) []string {
	return slices.Concat(f.files.shared(other.files), f.files.shared(other.parents), f.parents.shared(other.files))
}

// meets lists the paths at which a merge of the two sides could conflict. If there are none, the merge is clean.
func (f changeSet) meets(other changeSet) []string {
	return slices.Concat(f.clashes(other), f.removedDirs.shared(other.parents), f.parents.shared(other.removedDirs))
}

// changeSets caches the change set of each step from one commit to another.
type changeSets map[gitcmd.Step]changeSet

// read fills the cache for the steps that it lacks, with one git process.
func (known changeSets) read(ctx context.Context, g gitcmd.Git, steps []gitcmd.Step) error {
	steps = slices.DeleteFunc(slices.Clone(steps), func(step gitcmd.Step) bool { return known[step].files != nil })
	changed, err := g.ChangedPaths(ctx, steps)
	for _, step := range steps {
		set := newChangeSet()
		set.removedDirs = lists.Set(changed[step].RemovedDirs)
		for _, file := range changed[step].Files {
			set.add(file)
		}
		known[step] = set
	}
	return err
}

// Paths returns the files in which a merge conflicts. If git names no file, it returns the paths at which the
// two sides' changes meet.
func Paths(ctx context.Context, g gitcmd.Git, base string, merged gitcmd.MergePair, result gitcmd.MergeResult) ([]string, error) {
	if len(result.Conflicts) > 0 {
		return result.Conflicts, nil
	}
	ours, theirs := gitcmd.Step{From: base, To: merged.Ours}, gitcmd.Step{From: base, To: merged.Theirs}
	known := changeSets{}
	err := known.read(ctx, g, []gitcmd.Step{ours, theirs})
	return lists.Sorted(known[ours].meets(known[theirs])), err
}
