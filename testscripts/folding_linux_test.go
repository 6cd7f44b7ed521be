package testscripts

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/hanwen/go-fuse/v2/fuse/nodefs"
	"github.com/hanwen/go-fuse/v2/fuse/pathfs"
	"golang.org/x/sys/unix"
	"golang.org/x/text/unicode/norm"
	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// Like APFS, this filesystem keeps the case and Unicode form of a name, and finds it by any other.
func TestScenariosWhereCaseIsFolded(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 || unix.Access("/dev/fuse", unix.W_OK) != nil {
		testenv.Lack(t, "the right to mount a FUSE filesystem")
	}
	dir := t.TempDir()
	// A process that starts programs on the filesystem which it serves can deadlock.
	server := exec.Command(os.Args[0], "-test.run=^TestServeFoldingFilesystem$")
	server.Env = append(os.Environ(), "FOLDING_DIR="+dir)
	untilEnd, err := server.StdinPipe()
	assert.NilError(t, err)
	ready, err := server.StdoutPipe()
	assert.NilError(t, err)
	assert.NilError(t, server.Start())
	t.Cleanup(func() {
		_ = unix.Unmount(dir+"/mount", unix.MNT_DETACH)
		_ = untilEnd.Close()
		_ = server.Wait()
	})
	line, _ := bufio.NewReader(ready).ReadString('\n')
	assert.Equal(t, line, "mounted\n")
	// This filesystem is slow, so most of the ordinary scenarios run on it only in CI.
	few := []string{"folding/*", "scenarios/*/add_creates_and_resumes"}
	all := slices.Concat(few, []string{
		"scenarios/*/remove_keeps_uncommitted_files", "scenarios/*/restore_brings_back_index",
		"scenarios/*/restore_never_overwrites", "scenarios/*/merge_moves_the_target",
	})
	scenarios{root: dir + "/mount"}.run(t, testenv.Size(few, all, all)...)
}

func TestServeFoldingFilesystem(t *testing.T) {
	dir := os.Getenv("FOLDING_DIR")
	if dir == "" {
		t.Skip("TestScenariosWhereCaseIsFolded starts it")
	}
	assert.NilError(t, os.Mkdir(dir+"/data", 0o777))
	assert.NilError(t, os.Mkdir(dir+"/mount", 0o777))
	files := pathfs.NewPathNodeFs(folding{pathfs.NewLoopbackFileSystem(dir + "/data"), dir + "/data"}, nil)
	connector := nodefs.NewFileSystemConnector(files.Root(), &nodefs.Options{})
	server, err := fuse.NewServer(connector.RawFS(), dir+"/mount", &fuse.MountOptions{DirectMount: true, DisableXAttrs: true})
	assert.NilError(t, err)
	go server.Serve()
	assert.NilError(t, server.WaitMount())
	fmt.Println("mounted")
	_, _ = io.Copy(io.Discard, os.Stdin)
}

type folding struct {
	pathfs.FileSystem
	top string
}

// stored spells as much of a path as exists the way that it was created.
func (f folding) stored(path string) string {
	if _, err := os.Lstat(filepath.Join(f.top, path)); err == nil || path == "" {
		return path
	}
	dir := f.stored(filepath.Dir(path))
	entries, _ := os.ReadDir(filepath.Join(f.top, dir))
	for _, entry := range entries {
		if strings.EqualFold(norm.NFC.String(entry.Name()), norm.NFC.String(filepath.Base(path))) {
			return filepath.Join(dir, entry.Name())
		}
	}
	return filepath.Join(dir, filepath.Base(path))
}

func (f folding) GetAttr(path string, c *fuse.Context) (*fuse.Attr, fuse.Status) {
	return f.FileSystem.GetAttr(f.stored(path), c)
}

func (f folding) Access(path string, mode uint32, c *fuse.Context) fuse.Status {
	return f.FileSystem.Access(f.stored(path), mode, c)
}

func (f folding) Chmod(path string, mode uint32, c *fuse.Context) fuse.Status {
	return f.FileSystem.Chmod(f.stored(path), mode, c)
}

func (f folding) Utimens(path string, read, written *time.Time, c *fuse.Context) fuse.Status {
	return f.FileSystem.Utimens(f.stored(path), read, written, c)
}

func (f folding) Truncate(path string, size uint64, c *fuse.Context) fuse.Status {
	return f.FileSystem.Truncate(f.stored(path), size, c)
}

func (f folding) Mkdir(path string, mode uint32, c *fuse.Context) fuse.Status {
	return f.FileSystem.Mkdir(f.stored(path), mode, c)
}

func (f folding) Rmdir(path string, c *fuse.Context) fuse.Status {
	return f.FileSystem.Rmdir(f.stored(path), c)
}

func (f folding) Unlink(path string, c *fuse.Context) fuse.Status {
	return f.FileSystem.Unlink(f.stored(path), c)
}

func (f folding) Rename(from, to string, c *fuse.Context) fuse.Status {
	if strings.EqualFold(from, to) {
		return f.FileSystem.Rename(f.stored(from), filepath.Join(f.stored(filepath.Dir(to)), filepath.Base(to)), c)
	}
	return f.FileSystem.Rename(f.stored(from), f.stored(to), c)
}

func (f folding) Link(from, to string, c *fuse.Context) fuse.Status {
	return f.FileSystem.Link(f.stored(from), f.stored(to), c)
}

func (f folding) Symlink(target, path string, c *fuse.Context) fuse.Status {
	return f.FileSystem.Symlink(target, f.stored(path), c)
}

func (f folding) Readlink(path string, c *fuse.Context) (string, fuse.Status) {
	return f.FileSystem.Readlink(f.stored(path), c)
}

func (f folding) Open(path string, flags uint32, c *fuse.Context) (nodefs.File, fuse.Status) {
	return f.FileSystem.Open(f.stored(path), flags, c)
}

func (f folding) Create(path string, flags, mode uint32, c *fuse.Context) (nodefs.File, fuse.Status) {
	return f.FileSystem.Create(f.stored(path), flags, mode, c)
}

func (f folding) OpenDir(path string, c *fuse.Context) ([]fuse.DirEntry, fuse.Status) {
	return f.FileSystem.OpenDir(f.stored(path), c)
}
