package comments

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// folder has a worktree's reviews. It lies in the worktree's git dir, so it goes to the trash and back with it.
type folder struct{ store.Store }

func folderIn(gitDir string) folder {
	return folder{store.Store{Dir: filepath.Join(gitDir, "agent-wt-review")}}
}

// opened is the record of the sheet that the editor was last given. It outlasts the review, because an editor that
// does not wait may save comments afterwards.
type opened struct {
	store.Format
	Sides capture.Sides `json:"sides"`
	Sheet sheet         `json:"sheet"`
}

// seen is the record of the work as it was at the last review that was finished.
type seen struct {
	store.Format
	Sides capture.Sides `json:"sides"`
}

const openedKey, seenKey = "opened", "seen"

func (f folder) opened() store.Table[opened, *opened] { return store.Open[opened](f.Store, "") }
func (f folder) seen() store.Table[seen, *seen]       { return store.Open[seen](f.Store, "") }

// draft is the file that the user edits. It is deleted only when it has no comment that is still to be sent.
func (f folder) draft() string { return f.Path("review.diff") }

// ignored is a copy of the last draft that had text which was no comment.
func (f folder) ignored() string { return f.Path("ignored.diff") }

// pack has the objects of the files that the base lacks. The repository never gets those of uncommitted work, and
// git gc prunes those of a commit that was amended.
func (f folder) pack(sides capture.Sides) string {
	return f.Path(sides.Base + "-" + sides.Files + ".pack")
}

func (f folder) savePack(ctx context.Context, g gitcmd.Git, sides capture.Sides, isPartial bool) error {
	if err := os.MkdirAll(f.Dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(f.Dir, "partial-*.pack")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	objects := gitcmd.Range{Want: []string{sides.Files}, Have: []string{sides.Base + "^{tree}"}, Partial: isPartial}
	if err := g.WritePack(ctx, file, objects, false); err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), f.pack(sides))
}

func (f folder) loadPack(ctx context.Context, g gitcmd.Git, sides capture.Sides) error {
	file, err := os.Open(f.pack(sides))
	if err != nil {
		return err
	}
	defer file.Close()
	return g.ReadPack(ctx, file, 0)
}

// markSeen makes the next review start from these sides, and deletes the packs of all others.
func (f folder) markSeen(sides capture.Sides) error {
	if err := f.seen().Put(seenKey, &seen{Sides: sides}); err != nil {
		return err
	}
	entries, err := os.ReadDir(f.Dir)
	for _, entry := range entries {
		if path := f.Path(entry.Name()); strings.HasSuffix(path, ".pack") && path != f.pack(sides) {
			err = errors.Join(err, disk.Remove(path))
		}
	}
	return err
}
