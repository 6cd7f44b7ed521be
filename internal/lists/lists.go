// Package lists has the operations on lists of paths and ids that package slices lacks.
package lists

import "slices"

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
