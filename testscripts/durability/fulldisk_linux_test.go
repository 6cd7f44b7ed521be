package durability

import (
	"os"
	"regexp"
	"testing"

	"golang.org/x/sys/unix"
	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

func smallDisk(t *testing.T, options string) string {
	dir := t.TempDir()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, options); err != nil {
		testenv.Lack(t, "the right to mount a tmpfs")
	}
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
	return dir
}

func TestCrowdLosesNothingOnADiskThatFills(t *testing.T) {
	t.Parallel()
	// Git does not pass on the cause of every failed write.
	full := regexp.MustCompile(`(?i)no space left|out of diskspace|unable to write|couldn't (write|close)|failed to write|could not write|^note: `)
	dir := smallDisk(t, "size="+testenv.Size("1m", "4m", "10m"))
	s := newSite(t, dir)
	workers := s.crowd(t, testenv.Size(2, 2, 12), full)
	assert.NilError(t, unix.Mount("", dir, "", unix.MS_REMOUNT, "size=200m"))
	assert.Assert(t, s.assertNothingLost(t, workers) > 0, "the disk never filled")
}

func TestSpaceCanBeFreedOnAFullDisk(t *testing.T) {
	t.Parallel()
	s := newSite(t, smallDisk(t, "size=4m"))
	s.Sh(s.add("old").Path, "head -c 1000000 /dev/zero > large")
	kept := s.add("kept").Path
	s.WT("remove", "--discard-changes", "old")
	before := s.state(kept)
	fill := func(name string) {
		assert.ErrorIs(t, os.WriteFile(s.Dir+"/"+name, make([]byte, 4<<20), 0o666), unix.ENOSPC)
	}

	fill("ballast")
	for _, command := range []string{"add new", "remove kept", "restore old"} {
		result := s.Try(s.Repo, "sh", "-c", "git agent-wt "+command)
		assert.Equal(t, result.Code, 1, command)
		assert.Assert(t, regexp.MustCompile(`hint: .*space`).MatchString(result.Stderr), result.Stderr)
	}
	s.assertState(kept, before)
	s.WT("warm", "0")
	fill("more ballast")
	s.WT("trash", "empty", "--yes")
	s.assertFresh(s.add("new").Path)
	s.assertSound()
}
