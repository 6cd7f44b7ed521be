package checkout

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// The files of a snapshot, in the git dir of its checkout.
const (
	snapshotFile = "agent-wt-checkout.json"
	// IndexFile is a second name for the index that the checkout wrote. Git
	// replaces an index and never edits one, so this one stays as it was.
	IndexFile = "agent-wt-checkout.index"
)

// Snapshot records a checkout just after it was written, so that later changes can be detected.
type Snapshot struct {
	Commit string `json:"commit"`
	Recipe Recipe `json:"recipe"`
	// TakenAt is the time of the snapshot by the filesystem's clock, in nanoseconds. Only an older file can
	// be proved unchanged, since a file of the same tick could have changed again.
	TakenAt int64       `json:"takenAt"`
	TopMode fs.FileMode `json:"topMode"`
	// TopAttributes describes the group, flags and extended attributes that a new directory had. The first release has none.
	TopAttributes string `json:"topAttributes,omitempty"`
	IndexSize     int64  `json:"indexSize"`
	IndexTime     int64  `json:"indexTime"`
}

// Take records the checkout that gitDir's index describes.
func Take(gitDir, top, commit string, recipe *Recipe) error {
	if recipe == nil {
		return nil
	}
	if err := KeepIndex(gitDir); err != nil {
		return err
	}
	return record(gitDir, top, commit, recipe)
}

// KeepIndex keeps the current index as IndexFile, by a hard link.
func KeepIndex(gitDir string) error {
	kept := filepath.Join(gitDir, IndexFile)
	_ = os.Remove(kept) // if this fails, so does Link
	return os.Link(gitdir.Index(gitDir), kept)
}

func record(gitDir, top, commit string, recipe *Recipe) error {
	kept, err := os.Stat(filepath.Join(gitDir, IndexFile))
	if err != nil {
		return err
	}
	snapshot := Snapshot{Commit: commit, Recipe: *recipe, IndexSize: kept.Size(), IndexTime: kept.ModTime().UnixNano()}
	if snapshot.TopAttributes, err = disk.DirAttributes(top); err != nil {
		return err
	}
	// Wait briefly for the clock to pass the time of the last files, so that they can be proved unchanged.
	for range 12 {
		snapshot.TakenAt, snapshot.TopMode, err = stamp(top)
		if err != nil || snapshot.TakenAt > snapshot.IndexTime {
			break
		}
		time.Sleep(time.Millisecond)
	}
	data, marshalErr := json.Marshal(snapshot)
	if err := errors.Join(err, marshalErr); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(gitDir, snapshotFile), data, 0o666)
}

// Load returns gitDir's snapshot, or nil when it has no sound one.
func Load(gitDir string) *Snapshot {
	data, _ := os.ReadFile(filepath.Join(gitDir, snapshotFile))
	kept, err := os.Stat(filepath.Join(gitDir, IndexFile))
	var snapshot Snapshot
	if err != nil || json.Unmarshal(data, &snapshot) != nil ||
		kept.Size() != snapshot.IndexSize || kept.ModTime().UnixNano() != snapshot.IndexTime {
		return nil
	}
	return &snapshot
}

// Revoke withdraws gitDir's snapshot, before its checkout is changed.
func Revoke(gitDir string) error {
	return os.RemoveAll(filepath.Join(gitDir, snapshotFile))
}

// Large reports whether reading every file's metadata takes more than a few milliseconds.
func (s *Snapshot) Large() bool { return s.IndexSize > largeIndex }

// RacyBytes is how much git would hash on every status, because it compares
// whole seconds and these files are as new as the index.
func (s *Snapshot) RacyBytes(gitDir string) (total int64) {
	_, _ = gitdir.ReadIndex(filepath.Join(gitDir, IndexFile), len(s.Commit), func(entry gitdir.IndexEntry) {
		if int64(entry.Stat.MtimeSec) >= s.IndexTime/int64(time.Second) {
			total += int64(entry.Stat.Size)
		}
	})
	return total
}

// TopUntouched reports whether top's own entries are as they were when the snapshot was taken.
func (s *Snapshot) TopUntouched(top string) bool {
	changed, _, err := changeTime(top)
	return err == nil && changed == s.TakenAt
}

// stamp returns the filesystem's current time and top's mode. It gets the time by touching top.
func stamp(top string) (int64, fs.FileMode, error) {
	if err := os.Chtimes(top, time.Time{}, time.Now()); err != nil {
		return 0, 0, err
	}
	return changeTime(top)
}

// Size estimates the space that the checkout's files take.
func (s *Snapshot) Size(gitDir string) (total int64) {
	const block = 4096
	_, _ = gitdir.ReadIndex(filepath.Join(gitDir, IndexFile), len(s.Commit), func(entry gitdir.IndexEntry) {
		total += (int64(entry.Stat.Size) + block - 1) / block * block
	})
	return total
}

// IsLarge is Large for the checkout of any git dir.
func IsLarge(gitDir string) bool {
	info, err := os.Stat(gitdir.Index(gitDir))
	return err == nil && info.Size() > largeIndex
}

const largeIndex = 256 << 10
