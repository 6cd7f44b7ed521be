package pool

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/relocate"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// preparedSpare is a spare in which setup and hooks.prepare have run. It lies beside
// the worktrees, so that relative links mean the same, under a name that is never used again.
type preparedSpare struct {
	store.Format
	ID        string    `json:"id"`
	CommonDir string    `json:"home"`
	Tree      string    `json:"tree"`
	CreatedAt time.Time `json:"createdAt"`
	// Ready is unset while prepare runs.
	Ready  bool   `json:"ready"`
	Commit string `json:"commit"`
	// Setup sums up the settings that say what is copied and linked.
	Setup    string   `json:"setup"`
	Commands []string `json:"commands"`
	// Environ is the InstallEnviron that prepare had.
	Environ []string `json:"environ,omitempty"`
	// Copies are the single files that prepare saw. They are deleted afterwards.
	Copies []store.Copy `json:"copies"`
	// Dirs are the copied directories, each with the fingerprint of its original.
	// The fingerprint is empty for a directory that prepare keeps up to date.
	Dirs []store.Copy `json:"dirs"`
	// Residue lists the paths that a fresh checkout would not have, and Filtered the files that a filter wrote.
	Residue  []string          `json:"residue"`
	Filtered []string          `json:"filtered"`
	Mentions relocate.Mentions `json:"mentions"`
	Size     int64             `json:"size"`
	// NotInMain are the files that prepare made and the main checkout lacked.
	// If one appears there, the spare is unfit, because setup might have copied that file.
	NotInMain []string `json:"notInMain"`
}

// preparedPrefix begins the name of a prepared spare's directory.
const preparedPrefix = ".spare-"

func (p Pool) prepared() store.Table[preparedSpare, *preparedSpare] {
	return store.Open[preparedSpare](p.Store, "prepared")
}

// gitIn runs git in a prepared spare.
func (p Pool) gitIn(s *preparedSpare) gitcmd.Git {
	return gitcmd.Checkout(s.Tree, p.Store.Path("spare-"+s.ID+".git"))
}

// lock names the spare's lock.
func (s *preparedSpare) lock() store.LockName { return store.ItemLock("spare", s.ID) }

// newPrepared returns the record of a new prepared spare. It creates nothing yet.
func (p Pool) newPrepared(commit string) *preparedSpare {
	s := p.preparedAt(store.NewID())
	s.CreatedAt = store.Now()
	s.Commit = commit
	s.Setup = provision.SetupDigest(p.Workspace)
	return s
}

func (p Pool) preparedAt(id string) *preparedSpare {
	return &preparedSpare{ID: id, CommonDir: p.Repo.CommonDir, Tree: filepath.Join(p.root, preparedPrefix+id)}
}

// allPrepared lists the prepared spares. A spare with a corrupt record is listed as not ready.
func (p Pool) allPrepared() []*preparedSpare {
	spares, unreadable, _ := p.prepared().All()
	for _, bad := range unreadable {
		if !store.IsNewer(bad.Err) {
			spares = append(spares, p.preparedAt(bad.Key))
		}
	}
	return spares
}

// savePrepared writes a prepared spare's record.
func (p Pool) savePrepared(s *preparedSpare) error { return p.prepared().Put(s.ID, s) }

// reread returns a spare's present record, or nil. The caller has just taken its lock.
func (p Pool) reread(s *preparedSpare) *preparedSpare {
	current, _ := p.prepared().Get(s.ID)
	return current
}

// dropPrepared forgets a spare. After a claim, its path is a link that belongs to the worktree.
func (p Pool) dropPrepared(s *preparedSpare) error {
	gitDir := p.gitIn(s).GitDir
	if err := checkout.Revoke(gitDir); err != nil {
		return err
	}
	tree, ours := store.Relocate(s.Tree, s.CommonDir, p.Repo.CommonDir)
	if info, err := os.Lstat(tree); err == nil && info.IsDir() && ours && filepath.Base(tree) == preparedPrefix+s.ID {
		p.gitIn(s).StopMonitor(context.Background())
		if err := store.Discard(p.root, tree); err != nil {
			return err
		}
	}
	return errors.Join(disk.RemoveTree(gitDir), p.prepared().Delete(s.ID))
}

func (p Pool) dropIdlePrepared() (err error) {
	for _, s := range p.allPrepared() {
		if unlock, _ := p.Store.TryLock(s.lock()); unlock != nil {
			err = errors.Join(err, p.dropPrepared(s))
			unlock()
		}
	}
	return err
}

// isFit reports whether a spare is ready, was made with today's settings, and is as prepare left it.
// The caller holds its lock.
func (p Pool) isFit(s *preparedSpare, recipe *checkout.Recipe, thorough bool) bool {
	gitDir := p.gitIn(s).GitDir
	snapshot := checkout.Load(gitDir)
	isHere := s.CommonDir == p.Repo.CommonDir && filepath.Dir(s.Tree) == p.root
	if !s.Ready || !isHere || snapshot == nil || !snapshot.Recipe.Equal(recipe) || s.Setup != provision.SetupDigest(p.Workspace) {
		return false
	}
	for _, dir := range s.Dirs {
		if dir.Digest == "" {
			continue
		}
		if now, err := disk.Fingerprint(filepath.Join(p.Main, dir.Path)); err != nil || now != dir.Digest {
			return false
		}
	}
	if slices.ContainsFunc(s.NotInMain, func(file string) bool { return disk.Exists(filepath.Join(p.Main, file)) }) {
		return false
	}
	if snapshot.Large() && !thorough {
		return snapshot.TopUntouched(s.Tree)
	}
	difference, err := snapshot.Compare(gitDir, s.Tree, nil)
	return err == nil && !difference.TopChanged && len(difference.Deleted) == 0 && slices.Equal(lists.Sorted(difference.Residue), s.Residue)
}
