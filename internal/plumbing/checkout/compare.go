package checkout

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Difference is how a tree differs from its snapshot. No path in Residue or Deleted lies below another.
type Difference struct {
	// Residue lists the paths on disk that cannot be proved to be as they were checked out.
	Residue []string
	// Added is the part of Residue that the checkout did not have.
	Added []string
	// Deleted is what the checkout had and the disk lacks.
	Deleted []string
	// Stale are the tracked files to write again once the residue is gone.
	Stale []string
	// Tracked counts the checkout's files.
	Tracked int
	// TopChanged is whether the top directory's own mode, owner or attributes changed.
	TopChanged bool
}

type trackedFile struct {
	name string
	// blob holds the bytes of the object id, when the content has to be compared too.
	blob     string
	mode     uint32
	stat     gitdir.IndexStat
	pristine bool
	present  bool
}

type trackedDir struct {
	files     []trackedFile
	present   bool
	entered   bool
	submodule bool
}

// Compare finds how the tree at top differs from the snapshot. It walks the tree itself, because git's
// listings leave out modes, hard links and empty directories. The files in foreign always count as residue.
func (s *Snapshot) Compare(gitDir, top string, foreign map[string]bool) (Difference, error) {
	return s.compare(gitDir, top, foreign, false)
}

// CompareForReuse is Compare for a tree that is about to change hands. On a filesystem where a write can leave
// a file's times alone, it also reads the files, and each one that is not its blob counts as residue.
func (s *Snapshot) CompareForReuse(gitDir, top string, foreign map[string]bool) (Difference, error) {
	return s.compare(gitDir, top, foreign, disk.HidesMappedWrites(top))
}

func (s *Snapshot) compare(gitDir, top string, foreign map[string]bool, byContent bool) (Difference, error) {
	dirs, err := readTracked(filepath.Join(gitDir, IndexFile), len(s.Commit), byContent)
	if err != nil {
		return Difference{}, err
	}
	topInfo, err := os.Lstat(top)
	if err != nil {
		return Difference{}, err
	}
	// A snapshot from the first release has no attributes. Use those of the tree's parent, which we also created.
	expected := s.TopAttributes
	if expected == "" {
		expected, _ = disk.DirAttributes(filepath.Dir(top))
	}
	attributes, err := disk.DirAttributes(top)
	if err != nil {
		return Difference{}, err
	}
	difference := Difference{TopChanged: topInfo.Mode() != s.TopMode || !disk.OwnedByUs(top) || attributes != expected}
	probe := newProbe(s, topInfo, attributes)
	var lock sync.Mutex
	err = disk.Walk(top, func(rel string, dir *os.File, entries []fs.DirEntry) (enter []string, _ error) {
		tracked := dirs[rel]
		tracked.present, tracked.entered = true, true
		for _, entry := range entries {
			name := entry.Name()
			at, isFile := slices.BinarySearchFunc(tracked.files, name, func(f trackedFile, name string) int { return strings.Compare(f.name, name) })
			if isFile {
				file := &tracked.files[at]
				file.present = true
				file.pristine = probe.sameFile(dir, file) && (len(foreign) == 0 || !foreign[path.Join(rel, name)])
				if file.pristine {
					continue
				}
			}
			child := path.Join(rel, name)
			below := dirs[child]
			if below != nil {
				below.present = true
				if probe.plainDir(dir, name) {
					enter = append(enter, name)
					continue
				}
			}
			lock.Lock()
			difference.Residue = append(difference.Residue, child)
			if !isFile && below == nil {
				difference.Added = append(difference.Added, child)
			}
			lock.Unlock()
		}
		return enter, nil
	})
	difference.tally(dirs)
	return difference, err
}

func (d *Difference) tally(dirs map[string]*trackedDir) {
	for rel, dir := range dirs {
		if !dir.present && dirs[parentOf(rel)].entered {
			d.Deleted = append(d.Deleted, rel)
		}
		if dir.submodule && !dir.entered {
			d.Stale = append(d.Stale, rel)
		}
		d.Tracked += len(dir.files)
		for _, file := range dir.files {
			if file.pristine {
				continue
			}
			d.Stale = append(d.Stale, path.Join(rel, file.name))
			if !file.present && dir.entered {
				d.Deleted = append(d.Deleted, path.Join(rel, file.name))
			}
		}
	}
}

func parentOf(rel string) string {
	return rel[:max(strings.LastIndexByte(rel, '/'), 0)]
}

// readTracked groups an index by directory. A submodule is an empty directory.
func readTracked(file string, idLength int, withBlobs bool) (map[string]*trackedDir, error) {
	dirs := map[string]*trackedDir{"": {}}
	var ensure func(rel string) *trackedDir
	ensure = func(rel string) *trackedDir {
		if dirs[rel] == nil {
			dirs[rel] = &trackedDir{}
			ensure(parentOf(rel))
		}
		return dirs[rel]
	}
	extensions, err := gitdir.ReadIndex(file, idLength, func(entry gitdir.IndexEntry) {
		slash := bytes.LastIndexByte(entry.Path, '/')
		switch {
		case entry.SkipWorktree:
		case entry.Mode == gitdir.ModeSubmodule:
			ensure(string(entry.Path)).submodule = true
		default:
			dir := dirs[string(entry.Path[:max(slash, 0)])]
			if dir == nil {
				dir = ensure(string(entry.Path[:slash]))
			}
			file := trackedFile{name: string(entry.Path[slash+1:]), mode: entry.Mode, stat: entry.Stat}
			if withBlobs && entry.Mode != gitdir.ModeSymlink {
				file.blob = string(entry.ID)
			}
			dir.files = append(dir.files, file)
		}
	})
	if err == nil && extensions.Partial() {
		err = errors.New("the checkout's index does not list every file")
	}
	return dirs, err
}
