//go:build unix

package installed

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/relocate"
)

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = dir
	output, err := command.CombinedOutput()
	assert.NilError(t, err, "%s", output)
	return string(output)
}

// cloned returns a small install with a store beside it, and a clone of it.
func cloned(t *testing.T) (original, clone Tree) {
	dir := t.TempDir()
	t.Cleanup(func() { _ = disk.RemoveTree(dir) })
	shell(t, dir, `mkdir -p store original.git clone.git clone original/deps/a original/deps/empty original/deps/sealed original/pkg
		echo shared >store/s; cd original; ln ../store/s deps/a/shared
		echo source >source; ln source deps/a/inner
		echo own >deps/a/own; echo other >deps/other; echo /at/original/x >deps/shim; chmod 755 deps/shim; ln -s a deps/link
		echo x >deps/sealed/x; chmod 555 deps/sealed; echo made >pkg/made`)
	original = Tree{filepath.Join(dir, "original"), filepath.Join(dir, "original.git")}
	clone = Tree{filepath.Join(dir, "clone"), filepath.Join(dir, "clone.git")}
	assert.NilError(t, Scan(t.Context(), original, "one", []string{"deps/", "deps/a", "pkg/made"}))
	assert.NilError(t, Clone(t.Context(), original, clone))
	return original, clone
}

func compared(t *testing.T, tree Tree) Difference {
	t.Helper()
	difference, err := Compare(t.Context(), tree)
	assert.NilError(t, err)
	slices.Sort(difference.Changed)
	slices.Sort(difference.Deleted)
	return difference
}

// contents describes the installed files with the system's own tools.
func contents(t *testing.T, tree Tree) string {
	return shell(t, tree.Top, `(find deps pkg -exec ls -ld {} + | sed "s| .* \\([dp][ek][pg]\\)| \\1|"; find deps pkg -type f -exec grep -H "" {} +) | sort`)
}

func TestCloneLinksOnlyTheStore(t *testing.T) {
	original, clone := cloned(t)
	assert.Equal(t, contents(t, clone), contents(t, original))
	for file, isLinked := range map[string]bool{"deps/a/shared": true, "deps/a/inner": false, "deps/a/own": false} {
		assert.Equal(t, disk.SameFile(filepath.Join(original.Top, file), filepath.Join(clone.Top, file)), isLinked, file)
	}
	assert.Assert(t, compared(t, original).Empty())
	assert.Assert(t, compared(t, clone).Empty())
	assert.DeepEqual(t, Describe(clone.GitDir).Roots, []string{"deps", "pkg/made"})
	assert.ErrorIs(t, Clone(t.Context(), original, clone), os.ErrExist)
}

func TestCompareFindsAndRefillUndoes(t *testing.T) {
	for script, want := range map[string]Difference{
		"echo new >deps/a/new":                         {Added: []string{"deps/a/new"}},
		"rm -r deps/a pkg/made":                        {Deleted: []string{"deps/a", "pkg/made"}},
		"chmod 700 deps/a":                             {Changed: []string{"deps/a"}},
		"touch deps/empty/x":                           {Changed: []string{"deps/empty"}},
		"ln -sfn b deps/link":                          {Changed: []string{"deps/link"}},
		"ln -sfn a deps/link":                          {},
		"echo y >deps/sealed/x":                        {Changed: []string{"deps/sealed"}},
		"ln deps/other ../other":                       {Changed: []string{"deps/other"}},
		"mv deps/a ../moved; ln -s ../../moved deps/a": {Changed: []string{"deps/a"}},
		"rm deps/a/shared; echo mine >deps/a/shared":   {Changed: []string{"deps/a/shared"}},
		"cp -p deps/a/own ../t; echo OWN >deps/a/own; touch -r ../t deps/a/own": {Changed: []string{"deps/a/own"}},
	} {
		t.Run(script, func(t *testing.T) {
			original, clone := cloned(t)
			shell(t, clone.Top, script)
			assert.DeepEqual(t, compared(t, clone), want)
			assert.NilError(t, Refill(t.Context(), original, clone))
			assert.Equal(t, contents(t, clone), contents(t, original))
			assert.Assert(t, compared(t, clone).Empty())
		})
	}
}

func TestAnEditInTheStore(t *testing.T) {
	original, clone := cloned(t)
	shell(t, clone.Top, "echo more >>deps/a/shared")
	edited := compared(t, clone).Edited
	assert.Equal(t, len(edited), 1)
	assert.Assert(t, edited[0].IsIn(original.Top))
	assert.ErrorIs(t, Refill(t.Context(), original, clone), ErrChanged)
}

func TestRefillFromAnotherInstall(t *testing.T) {
	original, clone := cloned(t)
	shell(t, original.Top, "echo two >deps/other; rm pkg/made")
	assert.NilError(t, Scan(t.Context(), original, "two", []string{"deps"}))
	assert.NilError(t, Refill(t.Context(), original, clone))
	assert.Equal(t, contents(t, clone), contents(t, original))
}

func TestRelocatedFilesStayUntouched(t *testing.T) {
	original, clone := cloned(t)
	assert.NilError(t, Relocate(clone, relocate.Mentions{Files: []string{"deps/shim"}}, "original", "clone"))
	assert.Equal(t, shell(t, clone.Top, "cat deps/shim"), "/at/clone/x\n")
	assert.Assert(t, compared(t, clone).Empty())
	assert.NilError(t, Refill(t.Context(), original, clone))
	assert.Equal(t, contents(t, clone), contents(t, original))
}

func TestAWriteThroughAMapping(t *testing.T) {
	_, clone := cloned(t)
	file, err := os.OpenFile(filepath.Join(clone.Top, "deps/other"), os.O_RDWR, 0)
	assert.NilError(t, err)
	defer file.Close()
	mapped, err := unix.Mmap(int(file.Fd()), 0, 5, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	assert.NilError(t, err)
	mapped[0] = mapped[1]
	assert.NilError(t, unix.Msync(mapped, unix.MS_SYNC))
	assert.NilError(t, unix.Munmap(mapped))
	assert.DeepEqual(t, compared(t, clone).Changed, []string{"deps/other"})
}

func TestADamagedListingProvesNothing(t *testing.T) {
	_, clone := cloned(t)
	path := filepath.Join(clone.GitDir, listingFile)
	data, err := os.ReadFile(path)
	assert.NilError(t, err)
	for at := range data {
		damaged := slices.Clone(data)
		damaged[at] ^= 1
		assert.NilError(t, os.WriteFile(path, damaged, 0o666))
		if difference, err := Compare(t.Context(), clone); err == nil {
			t.Fatalf("damage at byte %d went unnoticed: %+v", at, difference)
		}
	}
}
