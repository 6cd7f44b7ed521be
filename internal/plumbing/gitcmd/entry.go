package gitcmd

import "strings"

const modeTree, modeAbsent = "040000", "000000"

// Entry is a path with its mode and object, as an index or a tree has it.
type Entry struct{ Mode, ID, Path string }

// IsSubmodule reports whether the entry names a commit.
func (e Entry) IsSubmodule() bool { return e.Mode == "160000" }

// Removal is the entry that takes a path out of an index.
func Removal(path string, idLength int) Entry {
	return Entry{modeAbsent, strings.Repeat("0", idLength), path}
}

// IsRemoval reports whether the entry stands for no file.
func (e Entry) IsRemoval() bool { return e.Mode == modeAbsent }

// StagedEntry is an entry of the index. Its stage is not 0 in a conflict.
type StagedEntry struct {
	Entry
	Stage int
}

// Difference is one path of a comparison. Entry is its newer side.
type Difference struct {
	Entry
	OldMode, OldID string
}

// Added reports whether the older side lacks the path.
func (d Difference) Added() bool { return d.OldMode == modeAbsent }

// Deleted reports whether the newer side lacks the path.
func (d Difference) Deleted() bool { return d.Mode == modeAbsent }

// WasSubmodule reports whether the older side names a commit.
func (d Difference) WasSubmodule() bool { return Entry{Mode: d.OldMode}.IsSubmodule() }

// Old is the older side of a difference.
func (d Difference) Old() Entry { return Entry{d.OldMode, d.OldID, d.Path} }

// Paths returns the path of each difference.
func Paths(differences []Difference) []string {
	paths := make([]string, len(differences))
	for i, difference := range differences {
		paths[i] = difference.Path
	}
	return paths
}

// Entries returns the newer side of each difference.
func Entries(differences []Difference) []Entry {
	entries := make([]Entry, len(differences))
	for i, difference := range differences {
		entries[i] = difference.Entry
	}
	return entries
}
