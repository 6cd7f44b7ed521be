package pool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/relocate"
)

// Prepared is a spare in which setup and hooks.prepare have run. It lies beside
// the worktrees, so that relative links mean the same, under a name that is never used again.
type Prepared struct {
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
	// Dirs are the copied directories, each with the fingerprint of its original if that matters.
	Dirs []store.Copy `json:"dirs"`
	// Residue is all that a checkout would not have, and Filtered the files that a filter wrote.
	Residue  []string          `json:"residue"`
	Filtered []string          `json:"filtered"`
	Mentions relocate.Mentions `json:"mentions"`
	Size     int64             `json:"size"`
	// NotInMain are the files that prepare made and the main checkout lacked. Once that has one, setup might copy it.
	NotInMain []string `json:"notInMain"`
}

// PreparedPrefix begins the name of a prepared spare's directory.
const PreparedPrefix = ".spare-"

func (p Pool) prepared() store.Table[Prepared, *Prepared] {
	return store.Open[Prepared](p.Store, "prepared")
}

// GitIn runs git in a prepared spare.
func (p Pool) GitIn(s *Prepared) gitcmd.Git {
	return gitcmd.Checkout(s.Tree, p.Store.Path("spare-"+s.ID+".git"))
}

// Lock names the spare's lock.
func (s *Prepared) Lock() store.LockName { return store.ItemLock("spare", s.ID) }

// NewPrepared names a spare, and makes nothing yet.
func (p Pool) NewPrepared(commit string) *Prepared {
	s := p.preparedAt(store.NewID())
	s.CreatedAt = store.Now()
	s.Commit = commit
	s.Setup = p.SetupDigest()
	return s
}

func (p Pool) preparedAt(id string) *Prepared {
	return &Prepared{ID: id, CommonDir: p.Repo.CommonDir, Tree: filepath.Join(p.root, PreparedPrefix+id)}
}

// SetupDigest sums up the settings that say what is copied and linked.
func (p Pool) SetupDigest() string {
	include, _ := disk.ReadText(filepath.Join(p.RepoDir(), ".worktreeinclude")) // setup reports one that cannot be read
	return disk.TextDigest(fmt.Sprintf("%#v %q %q", p.Settings.Setup, p.Settings.Pool.Keep, include))
}

// AllPrepared lists them, ready or not. A corrupt record counts as one that is not.
func (p Pool) AllPrepared() []*Prepared {
	spares, unreadable, _ := p.prepared().All()
	for _, bad := range unreadable {
		if !store.IsNewer(bad.Err) {
			spares = append(spares, p.preparedAt(bad.Key))
		}
	}
	return spares
}

// Save writes a prepared spare's record.
func (p Pool) Save(s *Prepared) error { return p.prepared().Put(s.ID, s) }

// Reread returns a spare's present record, or nil. The caller has just taken its lock.
func (p Pool) Reread(s *Prepared) *Prepared {
	current, _ := p.prepared().Get(s.ID)
	return current
}

// DropPrepared forgets a spare. After a claim, its path is a link that belongs to the worktree.
func (p Pool) DropPrepared(s *Prepared) error {
	gitDir := p.GitIn(s).GitDir
	if err := checkout.Revoke(gitDir); err != nil {
		return err
	}
	tree, ours := store.Relocate(s.Tree, s.CommonDir, p.Repo.CommonDir)
	if info, err := os.Lstat(tree); err == nil && info.IsDir() && ours && filepath.Base(tree) == PreparedPrefix+s.ID {
		p.GitIn(s).StopMonitor(context.Background())
		if err := store.Discard(p.root, tree); err != nil {
			return err
		}
	}
	return errors.Join(disk.RemoveTree(gitDir), p.prepared().Delete(s.ID))
}

func (p Pool) dropIdlePrepared() (err error) {
	for _, s := range p.AllPrepared() {
		if unlock, _ := p.Store.TryLock(s.Lock()); unlock != nil {
			err = errors.Join(err, p.DropPrepared(s))
			unlock()
		}
	}
	return err
}

// IsFit reports whether a spare is ready, was made with today's settings, and is as prepare left it. The caller holds its lock.
func (p Pool) IsFit(s *Prepared, recipe *checkout.Recipe, thorough bool) bool {
	gitDir := p.GitIn(s).GitDir
	snapshot := checkout.Load(gitDir)
	isHere := s.CommonDir == p.Repo.CommonDir && filepath.Dir(s.Tree) == p.root
	if !s.Ready || !isHere || snapshot == nil || !snapshot.Recipe.Equal(recipe) || s.Setup != p.SetupDigest() {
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

// ErrCannotFollow means that a spare cannot be moved to a commit, and has to be made afresh.
var ErrCannotFollow = errors.New("the commits differ in attributes, ignore rules or submodules")

// ChangesTo lists the files in which a commit differs from a spare's.
func (p Pool) ChangesTo(ctx context.Context, s *Prepared, commit string) ([]string, error) {
	if commit == s.Commit {
		return nil, nil
	}
	differences, err := p.Git().DiffTrees(ctx, s.Commit, commit)
	for _, one := range differences {
		name := path.Base(one.Path)
		mayExposeCopies := name == ".gitignore" && len(s.Dirs)+len(p.Settings.Pool.Keep)+len(p.Settings.Setup.Symlink) > 0
		if name == ".gitattributes" || name == ".gitmodules" || one.IsSubmodule() || one.WasSubmodule() || mayExposeCopies {
			return nil, ErrCannotFollow
		}
	}
	return gitcmd.Paths(differences), err
}
