package checkpoint

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// Path is a file's name. It is quoted in JSON, which would otherwise mangle a name that is not UTF-8.
type Path string

// MarshalText quotes the bytes.
func (p Path) MarshalText() ([]byte, error) { return []byte(strconv.Quote(string(p))), nil }

// UnmarshalText undoes MarshalText.
func (p *Path) UnmarshalText(text []byte) error {
	name, err := strconv.Unquote(string(text))
	*p = Path(name)
	return err
}

func asPaths(names []string) (paths []Path) {
	for _, name := range names {
		paths = append(paths, Path(name))
	}
	return paths
}

func asNames(paths []Path) (names []string) {
	for _, path := range paths {
		names = append(names, string(path))
	}
	return names
}

// content is a file's mode, and the id that git would give its bytes. The zero value is no file.
type content struct {
	Mode fs.FileMode `json:"mode,omitempty"`
	ID   string      `json:"id,omitempty"`
}

// asCheckedOut is the content that git writes for an entry, unless it converts the file.
func asCheckedOut(entry gitcmd.Entry) content {
	switch entry.Mode {
	case "100644":
		return content{0o666 &^ disk.Umask(), entry.ID}
	case "100755":
		return content{0o777 &^ disk.Umask(), entry.ID}
	case "120000":
		return content{fs.ModeSymlink, entry.ID}
	}
	return content{}
}

type file struct {
	Path Path `json:"path"`
	content
}

type indexEntry struct {
	Path  Path   `json:"path"`
	Mode  string `json:"mode"`
	ID    string `json:"id"`
	Stage int    `json:"stage,omitempty"`
}

// State is a worktree at one moment. Its lists are in order, so that equal states have equal bytes.
type State struct {
	Head gitdir.Head `json:"head"`
	// Branch is the worktree's own branch, even if HEAD was elsewhere. BranchTip is that branch's commit.
	Branch    string `json:"branch"`
	BranchTip string `json:"branchTip"`
	Operation string `json:"operation,omitempty"`
	// Paused is what git needs to go on with the Operation. It is nil in the checkpoints of earlier releases.
	Paused *paused `json:"paused,omitempty"`
	// Files are those that differ from a checkout of HEAD.
	Files           []file       `json:"files,omitempty"`
	Skipped         []Path       `json:"skipped,omitempty"`
	Index           []indexEntry `json:"index,omitempty"`
	IntentToAdd     []Path       `json:"intentToAdd,omitempty"`
	AssumeUnchanged []Path       `json:"assumeUnchanged,omitempty"`
	SkipWorktree    []Path       `json:"skipWorktree,omitempty"`
}

func (s *State) setIndex(index capture.Index) {
	for _, entry := range index.Entries {
		s.Index = append(s.Index, indexEntry{Path(entry.Path), entry.Mode, entry.ID, entry.Stage})
	}
	s.IntentToAdd = asPaths(index.Intended)
	s.AssumeUnchanged = asPaths(index.AssumeUnchanged)
	s.SkipWorktree = asPaths(index.SkipWorktree)
}

func (s *State) index() capture.Index {
	index := capture.Index{Intended: asNames(s.IntentToAdd)}
	index.AssumeUnchanged = asNames(s.AssumeUnchanged)
	index.SkipWorktree = asNames(s.SkipWorktree)
	for _, entry := range s.Index {
		staged := gitcmd.Entry{Mode: entry.Mode, ID: entry.ID, Path: string(entry.Path)}
		index.Entries = append(index.Entries, gitcmd.StagedEntry{Entry: staged, Stage: entry.Stage})
	}
	return index
}

func (s *State) byPath() map[string]content {
	files := make(map[string]content, len(s.Files))
	for _, one := range s.Files {
		files[string(one.Path)] = one.content
	}
	return files
}

// gitObjects lists what the state needs of the repository.
func (s *State) gitObjects() []string {
	ids := []string{s.Head.Commit, s.BranchTip}
	if s.Paused != nil {
		ids = append(ids, s.Paused.Commits...)
	}
	for _, entry := range s.Index {
		if staged := (gitcmd.Entry{Mode: entry.Mode}); !staged.IsRemoval() && !staged.IsSubmodule() {
			ids = append(ids, entry.ID)
		}
	}
	return lists.Distinct(ids...)
}

// change is a file that differs between two states. from or to is nil if the file matches HEAD in that state.
type change struct {
	path     string
	from, to *content
	// committed is how the two HEADs differ there, if they do.
	committed *gitcmd.Difference
}

// changes compares the files of two states.
func changes(ctx context.Context, g gitcmd.Git, from, to *State) ([]change, error) {
	byPath := map[string]*change{}
	at := func(path string) *change {
		if byPath[path] == nil {
			byPath[path] = &change{path: path}
		}
		return byPath[path]
	}
	if from.Head.Commit != to.Head.Commit {
		differences, err := g.DiffTrees(ctx, from.Head.Commit, to.Head.Commit)
		if err != nil {
			return nil, err
		}
		for i, difference := range differences {
			at(difference.Path).committed = &differences[i]
		}
	}
	for i, one := range from.Files {
		at(string(one.Path)).from = &from.Files[i].content
	}
	for i, one := range to.Files {
		at(string(one.Path)).to = &to.Files[i].content
	}
	var found []change
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		if one := byPath[path]; one.differs() {
			found = append(found, *one)
		}
	}
	return found, nil
}

func (c change) differs() bool {
	if c.committed != nil {
		return phrase.Or(c.from, asCheckedOut(c.committed.Old())) != phrase.Or(c.to, asCheckedOut(c.committed.Entry))
	}
	return c.from == nil || c.to == nil || *c.from != *c.to
}

func pathsOf(found []change) (paths []string) {
	for _, one := range found {
		paths = append(paths, one.path)
	}
	return paths
}
