// Package store keeps records and locks under one directory.
//
// A record is a small JSON file, replaced atomically. One that a newer release
// wrote is refused, and never rewritten.
package store

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Version is the format of the records that this release writes.
const Version = 1

// Format begins every record.
type Format struct {
	Version int `json:"version"`
}

func (f *Format) format() *Format { return f }

// Upgrade is called on each record after it is read. A record type overrides it to fill in the fields that an
// earlier release did not store.
func (*Format) Upgrade() {}

// Versions returns the format version that a record is written with, and the highest that its type can read.
// A record type overrides it when an earlier release would misread some of its records.
func (*Format) Versions() (written, readable int) { return Version, Version }

// Store is the state of one repository, or of one project without git.
type Store struct {
	Dir string
}

// Path names a file in the store.
func (s Store) Path(parts ...string) string {
	return filepath.Join(s.Dir, filepath.Join(parts...))
}

// NewID returns eight random hex digits.
func NewID() string { return fmt.Sprintf("%08x", rand.Uint32()) }

// Now is the time as records keep it.
func Now() time.Time { return time.Now().UTC() }

type versioned[T any] interface {
	*T
	format() *Format
	Upgrade()
	Versions() (written, readable int)
}

// Table is a directory of records of one type.
type Table[T any, P versioned[T]] struct {
	dir string
}

// Open returns the table of that name.
func Open[T any, P versioned[T]](s Store, name string) Table[T, P] {
	return Table[T, P]{dir: s.Path(name)}
}

// File is where the record with that key is kept.
func (t Table[T, P]) File(key string) string {
	return filepath.Join(t.dir, key+".json")
}

// Get returns nil when there is no such record.
func (t Table[T, P]) Get(key string) (*T, error) {
	path := t.File(key)
	data, err := os.ReadFile(path)
	if disk.Absent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	value := P(new(T))
	// Check the version before the error. Decoding continues past a field of the wrong type, so a newer
	// record is still recognised.
	err = json.Unmarshal(data, value)
	_, readable := value.Versions()
	switch version := value.format().Version; {
	case version > readable:
		return nil, fault.New(fault.NewerFormat, "%s has format version %d, and this release reads up to %d", path, version, readable).
			Try("upgrade git-agent-wt")
	case err != nil || version < 1:
		return nil, fault.New(fault.Damaged, "the record %s is corrupt", path).Try("run 'git agent-wt doctor --fix'")
	}
	value.Upgrade()
	return value, nil
}

// Put writes a record.
func (t Table[T, P]) Put(key string, value P) error {
	value.format().Version, _ = value.Versions()
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return disk.WriteAtomic(t.File(key), append(data, '\n'))
}

// Delete removes a record, if it is there.
func (t Table[T, P]) Delete(key string) error {
	if err := os.Remove(t.File(key)); !disk.Absent(err) {
		return err
	}
	return nil
}

// Keys lists the records, in order.
func (t Table[T, P]) Keys() ([]string, error) {
	entries, err := os.ReadDir(t.dir)
	if disk.Absent(err) {
		return nil, nil
	}
	var keys []string
	for _, entry := range entries {
		if key, ok := strings.CutSuffix(entry.Name(), ".json"); ok && !strings.HasPrefix(key, ".") {
			keys = append(keys, key)
		}
	}
	return keys, err
}

// Unreadable is a record that could not be read.
type Unreadable struct {
	Key string
	Err error
}

// All reads every record. One that is unreadable does not hide the others.
func (t Table[T, P]) All() (records []*T, unreadable []Unreadable, err error) {
	keys, err := t.Keys()
	values := make([]*T, len(keys))
	problems := make([]error, len(keys))
	var group sync.WaitGroup
	readers := min(runtime.NumCPU(), len(keys)/16+1)
	for first := range readers {
		group.Go(func() {
			for i := first; i < len(keys); i += readers {
				values[i], problems[i] = t.Get(keys[i])
			}
		})
	}
	group.Wait()
	for i, key := range keys {
		if problems[i] != nil {
			unreadable = append(unreadable, Unreadable{key, problems[i]})
		} else if values[i] != nil {
			records = append(records, values[i])
		}
	}
	return records, unreadable, err
}

// IsNewer reports whether err is the refusal of a newer release's record.
func IsNewer(err error) bool { return fault.Is(err, fault.NewerFormat) }

// Of returns the store of the repository with that common dir.
func Of(common string) Store {
	return Store{Dir: filepath.Join(common, "agent-wt")}
}

// Dir is where the records are kept.
func (t Table[T, P]) Dir() string { return t.dir }
