package durability

import (
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

func TestEmptyingTheTrashSparesWhatIsMountedInIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir())
	top := s.add("trainer").Path
	s.Sh(top, "mkdir build ../../datasets; echo precious > ../../datasets/table")
	if unix.Mount(s.Dir+"/datasets", top+"/build", "", unix.MS_BIND, "") != nil {
		testenv.Lack(t, "the right to mount")
	}
	unmount := func() {
		trashed, _ := filepath.Glob(s.root + "/.store/trash/*/*/build")
		for _, dir := range append(trashed, top+"/build") {
			_ = unix.Unmount(dir, unix.MNT_DETACH)
		}
	}
	t.Cleanup(unmount)
	s.WT("remove", "trainer")

	refusal := s.try("trash", "empty", "--yes")
	assert.Equal(t, s.Sh(s.Dir, "cat datasets/table"), "precious")
	assert.Assert(t, is.Contains(refusal.Stderr, "something is mounted"))
	unmount()
	s.assertNoDebris()
}
