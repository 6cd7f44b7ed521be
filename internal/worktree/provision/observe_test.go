package provision

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// entriesOf is what a listing of dir gives.
func entriesOf(files []string, dir string) (names []string) {
	for _, file := range files {
		if rest, isBelow := strings.CutPrefix(file, dir+"/"); isBelow || dir == "." {
			name, _, _ := strings.Cut(rest, "/")
			names = append(names, name)
		}
	}
	return lists.Sorted(names)
}

func TestSummaryMissesNoChangeThatPrepareWouldSee(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		anyFile := func() (name string) {
			for range random.IntN(5) {
				name = path.Join(name, fmt.Sprint("d", random.IntN(6)))
			}
			return path.Join(name, fmt.Sprint("f", random.IntN(40)))
		}
		some := func(all []string) []string {
			return slices.DeleteFunc(slices.Clone(all), func(string) bool { return random.IntN(3) == 0 })
		}
		files := make([]string, []int{10, 60, 2500}[seed%3])
		for i := range files {
			files[i] = anyFile()
		}
		files = lists.Sorted(files)
		read, listed := some(files), some(append(lists.NewPaths(files).Parents(), "."))
		observed := summarize(read, listed, files)
		assert.Assert(t, len(observed.Read)+len(observed.Listed)+len(observed.Witnesses) <= mostObserved)
		notices := wasObserved(&observed)

		for range 60 {
			change, after := Change{Path: files[random.IntN(len(files))]}, files
			if other := anyFile(); random.IntN(3) == 0 && !slices.Contains(files, other) {
				change, after = Change{Path: other, Added: true}, append(slices.Clone(files), other)
			} else if random.IntN(2) == 0 {
				change.Removed, after = true, lists.Except(files, []string{change.Path})
			}
			isSeen := slices.Contains(read, change.Path)
			for _, dir := range append(lists.NewPaths([]string{change.Path}).Parents(), ".") {
				isSeen = isSeen || slices.Contains(listed, dir) && !slices.Equal(entriesOf(files, dir), entriesOf(after, dir))
			}
			// Only a removal, or a summary that had to be cut short, may count too much.
			isExact := !change.Removed && len(files) < mostObserved/3
			assert.Assert(t, notices(change) == isSeen || !isSeen && !isExact, "seed %d: %+v", seed, change)
		}
	}
}
