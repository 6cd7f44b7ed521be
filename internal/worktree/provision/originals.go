package provision

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// OriginalMatters reports whether a copy of a directory of the main checkout has to follow its original, even after
// prepare has written to the copy. Dependencies and build output need not, since prepare keeps them up to date.
func OriginalMatters(w *workspace.Workspace, dir string) bool {
	return !trash.IsBuildDir(dir) || len(w.Settings.Setup.Inputs) > 0 && w.Settings.Setup.HasInputIn(dir)
}

// linkedInputs stamps the inputs that lie behind setup's links. earlier are those of the previous run.
func (o *observer) linkedInputs(earlier []string) (inputs []store.Copy) {
	for _, link := range o.links {
		if !isSymlink(filepath.Join(o.top, link)) && !OriginalMatters(o.w, link) {
			continue
		}
		for _, name := range o.inputsBehind(link, earlier) {
			input := store.Copy{Path: name, Digest: stampOriginal(o.w, name)}
			// Prepare may have read a file before that file's last change.
			if original := filepath.Join(o.w.Main, name); !disk.IsDir(original) && o.changedMeanwhile(original) {
				input.Digest = ""
			}
			inputs = append(inputs, input)
		}
	}
	return inputs
}

// changedMeanwhile reports whether someone else changed a file of the main checkout while prepare ran.
// In a worktree, prepare itself may write through a link.
func (o *observer) changedMeanwhile(original string) bool {
	modified := disk.ModTime(original)
	return o.isHelper && modified.After(o.began) && modified.Before(time.Now())
}

// inputsBehind lists the inputs at or below one link, in the form of store.Observed.Linked.
func (o *observer) inputsBehind(link string, earlier []string) []string {
	setup := o.w.Settings.Setup
	isOwnCopy := !isSymlink(filepath.Join(o.top, link))
	mayBeUnseen := !o.reads.Complete && (o.reads.Lost || len(setup.Inputs) == 0) && OriginalMatters(o.w, link)
	if isOwnCopy || mayBeUnseen || len(setup.Inputs) > 0 && setup.HasInput(link) {
		return []string{link}
	}
	names := slices.Concat(earlier, o.reads.Files)
	for _, dir := range o.reads.Listed {
		names = append(names, dir+"/")
	}
	for _, glob := range setup.Inputs {
		if strings.HasPrefix(glob, link+"/") {
			names = append(names, fixedPart(glob))
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name != link && !strings.HasPrefix(name, link+"/") })
	if names = lists.Sorted(names); len(names) > mostObserved {
		return []string{link}
	}
	return names
}

// fixedPart returns the path that holds all that a glob can match.
func fixedPart(glob string) string {
	if !strings.ContainsAny(glob, `*?[{\`) {
		return glob
	}
	dir, _ := doublestar.SplitPattern(glob)
	return dir
}

// stampOriginal sums up a path of store.Observed.Linked as it is now in the main checkout. It reads no content.
func stampOriginal(w *workspace.Workspace, name string) string {
	original := filepath.Join(w.Main, name)
	info, err := os.Stat(original)
	switch {
	case err != nil:
		return "missing"
	case !info.IsDir():
		return fmt.Sprint(info.Mode(), info.Size(), info.ModTime().UnixNano())
	case !strings.HasSuffix(name, "/"):
		return contentOf(original)
	}
	entries, _ := os.ReadDir(original) // prepare would get the same part of the list
	var names []string
	for _, entry := range entries {
		names = append(names, fs.FormatDirEntry(entry))
	}
	return disk.TextDigest(strings.Join(names, "\x00"))
}

// linkedChanged reports whether an input behind setup's links has changed. observed may be nil.
func linkedChanged(w *workspace.Workspace, observed *store.Observed) bool {
	return observed != nil && slices.ContainsFunc(observed.Linked, func(input store.Copy) bool {
		return stampOriginal(w, input.Path) != input.Digest
	})
}
