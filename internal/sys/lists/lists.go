// Package lists has the operations on lists of paths and ids that package slices lacks.
package lists

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Distinct drops empty and repeated items, and keeps the order.
func Distinct(items ...string) []string {
	seen := map[string]bool{"": true}
	var distinct []string
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			distinct = append(distinct, item)
		}
	}
	return distinct
}

// Sorted merges lists into one that is in order, and has each item once.
func Sorted(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// Set makes a set of items.
func Set(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// Except returns the items that are not among others.
func Except(items, others []string) []string {
	excluded := Set(others)
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return excluded[item] })
}

// Among returns the items that are also among others.
func Among(items, others []string) []string {
	wanted := Set(others)
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return !wanted[item] })
}

// Paths is a set of files and directories. It tells whether another path lies above or below any of them.
type Paths struct{ paths, parents map[string]bool }

// NewPaths makes a set from slash-separated paths. A directory's path may end in a slash.
func NewPaths(paths []string) Paths {
	tree := Paths{map[string]bool{}, map[string]bool{}}
	for _, each := range paths {
		each = strings.TrimSuffix(each, "/")
		tree.paths[each] = true
		for dir := path.Dir(each); dir != "."; dir = path.Dir(dir) {
			tree.parents[dir] = true
		}
	}
	return tree
}

// Holds reports whether file is one of the paths, or lies below one.
func (t Paths) Holds(file string) bool {
	for at := file; at != "."; at = path.Dir(at) {
		if t.paths[at] {
			return true
		}
	}
	return t.paths["."]
}

// Meets reports whether one of the paths is file, or lies above or below it.
func (t Paths) Meets(file string) bool { return t.Holds(file) || t.parents[file] }

// Parents lists the directories above the paths.
func (t Paths) Parents() []string { return slices.Sorted(maps.Keys(t.parents)) }
