//go:build unix

package installs

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"gotest.tools/v3/assert"
)

// The exit codes of check and merge.
const (
	passes    = 0
	fails     = 1
	conflicts = 5
)

// reference is what a fresh clone gives.
type reference struct {
	code int
	// files are those after the install and before the tests. They are nil if it did not get that far.
	files listing
}

// reference clones a commit, merges any others into it, installs with an empty store, and runs the tests.
func (h *history) reference(commit string, merged ...string) reference {
	dir := filepath.Join(h.Dir, h.name("reference"))
	clone := filepath.Join(dir, "clone")
	fresh := *h.World
	fresh.Env = slices.Concat(h.Env, []string{"HOME=" + dir})
	fresh.Git(h.Dir, "clone", "-q", "--template=", "--shared", "--no-checkout", h.Repo, clone)
	fresh.Git(clone, "checkout", "-q", "--detach", commit)
	for _, other := range merged {
		if result := fresh.Try(clone, "git", "merge", "--no-edit", other); result.Code != 0 {
			assert.Assert(h.t, strings.Contains(result.Stdout, "CONFLICT"), result.Stderr)
			return reference{code: conflicts}
		}
	}
	tree := fresh.Git(clone, "rev-parse", "HEAD^{tree}")
	if known, found := h.references[tree]; found {
		return known
	}
	result := reference{code: fails}
	if fresh.Try(clone, "sh", "-c", h.installer.command).Code == 0 {
		result.files = h.list(clone, clone)
		if fresh.Try(clone, "sh", "test.sh").Code == 0 {
			result.code = passes
		}
	}
	h.references[tree] = result
	return result
}

// listing has every path of a checkout, apart from .git.
type listing map[string]entry

type entry struct {
	mode fs.FileMode
	// content is a file's text or a link's target, with $TOP for the path of the checkout.
	content string
}

// datedFiles differ between any two installs by pnpm, so only their modes are compared.
var datedFiles = []string{".modules.yaml", ".pnpm-workspace-state.json", ".pnpm-workspace-state-v1.json"}

// list reads dir, which is the checkout at top or a copy of it.
func (h *history) list(dir, top string) listing {
	files := listing{}
	assert.NilError(h.t, filepath.WalkDir(dir, func(path string, found fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		if found.Name() == ".git" {
			if found.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		info, err := found.Info()
		if err != nil {
			return err
		}
		content, err := contentOf(path, info)
		files[strings.TrimPrefix(path, dir+"/")] = entry{info.Mode(), strings.ReplaceAll(content, top, "$TOP")}
		return err
	}))
	return files
}

func contentOf(path string, info fs.FileInfo) (string, error) {
	switch {
	case info.Mode().Type() == fs.ModeSymlink:
		return os.Readlink(path)
	case info.IsDir() || slices.Contains(datedFiles, info.Name()):
		return "", nil
	}
	data, err := os.ReadFile(path)
	return string(data), err
}

// mustEqual ends the history unless two listings agree.
func (h *history) mustEqual(what string, got, want listing) {
	var differences []string
	for path, wanted := range want {
		if found, exists := got[path]; !exists {
			differences = append(differences, path+" is missing")
		} else if found != wanted {
			differences = append(differences, fmt.Sprintf("%s is %v %.200q, and should be %v %.200q", path, found.mode, found.content, wanted.mode, wanted.content))
		}
	}
	for path := range got {
		if _, exists := want[path]; !exists {
			differences = append(differences, path+" should not be there")
		}
	}
	if len(differences) > 0 {
		slices.Sort(differences)
		h.t.Fatalf("seed %d: in %s:\n%s", h.seed, what, strings.Join(differences, "\n"))
	}
}

// recordsReads says whether the filesystem of dir keeps access times. Without them, setup.inputs must be complete.
func recordsReads(t *testing.T, dir string) bool {
	path := filepath.Join(dir, "probe")
	past := time.Now().Add(-time.Hour)
	assert.NilError(t, os.WriteFile(path, []byte("probe"), 0o666))
	assert.NilError(t, os.Chtimes(path, past, past))
	_, err := os.ReadFile(path)
	assert.NilError(t, err)
	var stat unix.Stat_t
	assert.NilError(t, unix.Stat(path, &stat))
	return time.Unix(stat.Atim.Unix()).After(past.Add(time.Minute))
}
