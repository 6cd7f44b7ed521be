package installed

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/relocate"
)

// relocation amends a listing with the files that Relocate has replaced.
// It is a file of its own, so that a claim need not write the whole listing again.
type relocation struct {
	Names []string `json:"names"`
	// Entries are encoded like a block, with paths for names.
	Entries []byte `json:"entries"`
}

// loadRelocation returns nothing if the file cannot be read. The replaced files then count as changed.
func loadRelocation(gitDir string) (r relocation) {
	data, _ := os.ReadFile(filepath.Join(gitDir, relocationFile))
	if json.Unmarshal(data, &r) != nil {
		return relocation{}
	}
	return r
}

func (r relocation) entries() []entry {
	entries, _ := decode(r.Entries)
	return entries
}

// Relocate replaces the tree's former name in the installed files that mention it. Compare goes on taking those files
// for untouched, and Refill puts the original's back. Nobody may be working in the tree yet.
func Relocate(tree Tree, mentions relocate.Mentions, from, to string) error {
	if err := mentions.Rewrite(tree.Top, from, to); err != nil {
		return err
	}
	paths := lists.Sorted(mentions.Files, mentions.Records, mentions.Links)
	if len(paths) == 0 || !disk.Exists(filepath.Join(tree.GitDir, listingFile)) {
		return nil
	}
	top, err := openTop(tree.Top)
	if err != nil {
		return err
	}
	defer top.Close()
	withSums := disk.HidesMappedWrites(tree.Top)
	entries := make([]entry, len(paths))
	for i, path := range paths {
		if entries[i], err = describeRewritten(top, path, withSums); err != nil {
			return err
		}
	}
	names := append(loadRelocation(tree.GitDir).Names, to)
	data, err := json.Marshal(relocation{Names: names, Entries: encode(entries)})
	if err != nil {
		return err
	}
	return disk.WriteQuickly(filepath.Join(tree.GitDir, relocationFile), data)
}

func describeRewritten(top dir, path string, withSum bool) (e entry, err error) {
	e.name = path
	e.metadata, _, err = top.stat(path)
	switch {
	case err != nil:
	case e.mode.Type() == fs.ModeSymlink:
		e.target, err = os.Readlink(top.fullPath(path))
	case withSum:
		e.sum, err = top.checksum(path)
	}
	return e, err
}

// isBytecodeOf reports whether file is the bytecode of a rewritten Python file. Rewriting deletes that.
func isBytecodeOf(rewritten []entry, file string) bool {
	cache := path.Dir(file)
	return path.Base(cache) == "__pycache__" && slices.ContainsFunc(rewritten, func(e entry) bool {
		module, isPython := strings.CutSuffix(path.Base(e.name), ".py")
		return isPython && path.Dir(e.name) == path.Dir(cache) && strings.HasPrefix(path.Base(file), module+".")
	})
}
