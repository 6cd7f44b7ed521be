package durability

import (
	"os/exec"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

func xfsDisk(t *testing.T) string {
	testenv.Need(t, "mkfs.xfs")
	dir := t.TempDir()
	mount := exec.Command("sh", "-ec", "truncate -s 400M image; mkfs.xfs -q -m reflink=1 image; mkdir xfs; mount -o loop image xfs")
	mount.Dir = dir
	if mount.Run() != nil {
		testenv.Lack(t, "the right to mount an XFS image")
	}
	t.Cleanup(func() { _ = unix.Unmount(dir+"/xfs", unix.MNT_DETACH) })
	return dir + "/xfs"
}

// The main checkout has dirty, converted and filtered files, which must not be cloned.
const trapsForCloning = `git config filter.upper.smudge 'tr a-z A-Z'; git config filter.upper.clean 'tr A-Z a-z'
printf 'crlf.txt eol=crlf\nfiltered filter=upper\nident.txt ident\n' > .gitattributes
for name in crlf.txt filtered ident.txt same-size mode; do echo 'text $id$ $Id$' > $name; done; echo text > filtered
head -c 20000000 /dev/urandom > large; git add -A; git commit -qm Traps; git update-ref refs/remotes/origin/main HEAD
touch -r same-size time; echo 'TEXT $id$ $Id$' > same-size; touch -r time same-size; chmod 700 mode`

func TestClonedTreeIsFresh(t *testing.T) {
	t.Parallel()
	s := newSite(t, xfsDisk(t))
	s.Sh(s.Repo, trapsForCloning)
	free := func() int64 {
		var stat unix.Statfs_t
		s.Sh(s.Dir, "sync -f .")
		assert.NilError(t, unix.Statfs(s.Dir, &stat))
		return int64(stat.Bavail) * stat.Bsize
	}
	before := free()
	first := s.add("first")
	assert.Assert(t, before-free() < 5e6, "the large file was not cloned")
	s.assertFresh(first.Path)
	s.WT("remove", "first")
	s.Sh(s.Repo, "git rm -q large; git commit -qm Small; git update-ref refs/remotes/origin/main HEAD")

	rapid.Check(t, func(t *rapid.T) {
		s.T = t
		s.WT("warm", "0")
		s.Sh(s.Repo, drawWork(t, committable, 8))
		time.Sleep(30 * time.Millisecond) // a file that has only just changed is never cloned
		made := s.add("next")
		assert.Equal(t, made.Source, "checkout")
		s.assertFresh(made.Path)
		s.WT("remove", "next")
	})
}
