// Package installed records the files that setup and prepare have put into a checkout, as a snapshot records the
// tracked ones. That listing later proves which of them are untouched, and lets one install be copied to many trees.
//
// A file that the installer has hard-linked to a store outside the tree is "shared", and its copies are links too.
// Any other file is copied. A file that cannot be proved untouched counts as changed.
package installed

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// The files of a listing, in the git dir of its checkout.
const (
	listingFile    = "agent-wt-installed"
	relocationFile = "agent-wt-installed.json"
)

// ErrNoListing means that a tree has no listing, or one that cannot be read.
var ErrNoListing = errors.New("the installed files have no sound listing")

// Tree is a checkout, and the git dir that holds its listing.
type Tree struct {
	Top, GitDir string
}

// Summary describes a listing.
type Summary struct {
	// Origin is the id that Scan gave to the install. Copies inherit it.
	Origin string
	// Roots are the paths at and below which the installed files lie.
	Roots []string
	// Size estimates the space that they take, without the shared files.
	Size int64
	// Count is the number of files, links and directories.
	Count int
	// Names are the names that Relocate has written into the files, in order.
	Names []string
}

// Describe returns the summary of gitDir's listing, or nil when it has no sound one.
func Describe(gitDir string) *Summary {
	listed, err := openListing(gitDir)
	if err != nil {
		return nil
	}
	defer listed.close()
	summary := &Summary{Origin: listed.origin, Size: listed.size, Count: listed.count}
	summary.Names = loadRelocation(gitDir).Names
	for _, root := range listed.roots {
		summary.Roots = append(summary.Roots, root.name)
	}
	return summary
}

// Move takes a listing to the git dir that its tree now has. It does nothing if there is no listing.
func Move(fromGitDir, toGitDir string) error {
	if err := Forget(toGitDir); err != nil {
		return err
	}
	for _, name := range []string{relocationFile, listingFile} {
		err := os.Rename(filepath.Join(fromGitDir, name), filepath.Join(toGitDir, name))
		if err != nil && !disk.Absent(err) {
			return err
		}
	}
	return nil
}

// Link gives a second git dir the same listing. A hard link is safe, since a listing is replaced and never edited.
// The notes of Relocate stay behind, so the rewritten files count as changed.
func Link(fromGitDir, toGitDir string) error {
	if err := Forget(toGitDir); err != nil {
		return err
	}
	return os.Link(filepath.Join(fromGitDir, listingFile), filepath.Join(toGitDir, listingFile))
}

// Forget deletes gitDir's listing, if it has one.
func Forget(gitDir string) error {
	listingErr := disk.Remove(filepath.Join(gitDir, listingFile))
	relocationErr := disk.Remove(filepath.Join(gitDir, relocationFile))
	return errors.Join(listingErr, relocationErr)
}
