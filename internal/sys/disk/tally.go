package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// Tally adds up the space that trees take, in parts. A file with several hard links counts once, in the part that
// met it first. Blocks that reflinks share cannot be seen, so each such copy counts in full.
type Tally struct {
	mutex  sync.Mutex
	linked map[fileID]*linkedFile
	// walks counts the calls of Add.
	walks int
	// Unreadable lists the directories whose content could not be counted.
	Unreadable []string
}

// Part is some trees that would be deleted together.
type Part struct {
	tally *Tally
	// Size is the space of the files that no earlier part has.
	Size int64
}

type fileID struct{ device, inode uint64 }

// linkedFile is a file with more than one hard link.
type linkedFile struct {
	owner *Part
	size  int64
	// links is how many links it has. seen counts those in all parts, and owned those in its owner.
	links, seen, owned uint64
	lastWalk           int
}

// NewPart returns an empty part.
func (t *Tally) NewPart() *Part {
	if t.linked == nil {
		t.linked = map[fileID]*linkedFile{}
	}
	return &Part{tally: t}
}

// Add counts files and trees, which must not overlap with any that were added. It follows no symbolic link, and skips
// a path that is not there. It returns the space that these paths would take without any others.
func (p *Part) Add(paths ...string) (alone int64) {
	t := p.tally
	t.walks++
	for _, top := range paths {
		info, err := os.Lstat(top)
		if err != nil {
			continue
		}
		alone += p.count(info)
		if !info.IsDir() {
			continue
		}
		err = Walk(top, func(rel string, _ *os.File, entries []fs.DirEntry) (enter []string, _ error) {
			infos := make([]fs.FileInfo, 0, len(entries))
			for _, entry := range entries {
				if info, err := entry.Info(); err == nil { // otherwise it has just been deleted
					infos = append(infos, info)
				}
				if entry.IsDir() && t.canEnter(filepath.Join(top, rel, entry.Name())) {
					enter = append(enter, entry.Name())
				}
			}
			t.mutex.Lock()
			defer t.mutex.Unlock()
			for _, info := range infos {
				alone += p.count(info)
			}
			return enter, nil
		})
		if err != nil && !Absent(err) {
			t.Unreadable = append(t.Unreadable, top)
		}
	}
	return alone
}

// canEnter keeps one unreadable directory from ending a whole walk.
func (t *Tally) canEnter(path string) bool {
	dir, err := openDir(path)
	if err == nil {
		_ = dir.Close()
		return true
	}
	if !Absent(err) {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.Unreadable = append(t.Unreadable, path)
	}
	return false
}

// count adds one directory entry. It returns the file's size, or 0 if this walk has met the file before.
func (p *Part) count(info fs.FileInfo) int64 {
	size := allocated(info)
	id, links := hardLinks(info)
	if info.IsDir() || links < 2 {
		p.Size += size
		return size
	}
	file := p.tally.linked[id]
	if file == nil {
		file = &linkedFile{owner: p, size: size, links: links}
		p.tally.linked[id] = file
		p.Size += size
	}
	file.seen++
	if file.owner == p {
		file.owned++
	}
	if file.lastWalk == p.tally.walks {
		return 0
	}
	file.lastWalk = p.tally.walks
	return size
}

// Exclusive is the space that deleting the part would free. It leaves out the files that have a link elsewhere.
func (p *Part) Exclusive() int64 {
	size := p.Size
	for _, file := range p.tally.linked {
		if file.owner == p && file.owned < file.links {
			size -= file.size
		}
	}
	return size
}

// LinkedOutside is the space of the files that also have a link outside all parts.
func (t *Tally) LinkedOutside() (size int64) {
	for _, file := range t.linked {
		if file.seen < file.links {
			size += file.size
		}
	}
	return size
}
