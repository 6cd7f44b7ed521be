package store

import (
	"os"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Stamp holds the times at which a store's tables last changed. A record is replaced by a rename, so writing one
// changes the time of its table's directory.
type Stamp []time.Time

// Stamp lets a caller notice that a record has been written, without reading any.
func (s Store) Stamp() (Stamp, error) {
	entries, err := os.ReadDir(s.Dir)
	stamp := make(Stamp, len(entries))
	for i, entry := range entries {
		stamp[i] = disk.ModTime(s.Path(entry.Name()))
	}
	return stamp, err
}

// Equal reports whether two stamps are the same.
func (s Stamp) Equal(other Stamp) bool { return slices.EqualFunc(s, other, time.Time.Equal) }
