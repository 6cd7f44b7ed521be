package store

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Repository is an entry in the user's list of repositories. The list is only an index: a repository that is not on
// it joins with its next command.
type Repository struct {
	Format
	// Dir is the main checkout, the bare repository, or the top of a project without git.
	Dir string `json:"dir"`
	// Store is the directory of the repository's records.
	Store string `json:"store"`
	// Mount is the top of the filesystem that holds Dir. It tells a deleted repository from an unmounted one.
	Mount string `json:"mount"`
	// GoneSince is when the repository was first found to be deleted or moved.
	GoneSince time.Time `json:"goneSince,omitzero"`
}

func repositories(user Store) Table[Repository, *Repository] {
	return Open[Repository](user, "repositories")
}

func repositoryKey(storeDir string) string { return disk.TextDigest(storeDir)[:16] }

// Repositories reads the list, in order of Dir. It touches none of the repositories, so it cannot hang on one.
// An entry may be gone, or be a second spelling of another.
func Repositories() ([]*Repository, []Unreadable, error) {
	user, err := User()
	if err != nil {
		return nil, nil, err
	}
	all, unreadable, err := repositories(user).All()
	slices.SortFunc(all, func(a, b *Repository) int { return strings.Compare(a.Dir, b.Dir) })
	return all, unreadable, err
}

// RepositoryFile returns the file that holds the entry with that key.
func RepositoryFile(key string) string {
	user, _ := User() // without a home there are no entries
	return repositories(user).File(key)
}

// File returns the file that holds the entry.
func (r *Repository) File() string { return RepositoryFile(repositoryKey(r.Store)) }

// Save writes the entry.
func (r *Repository) Save() error {
	user, err := MakeUser()
	if err != nil {
		return err
	}
	return repositories(user).Put(repositoryKey(r.Store), r)
}

// Forget takes the entry off the list.
func (r *Repository) Forget() error { return disk.Remove(r.File()) }

// IsMounted reports whether the filesystem that held the repository is still there.
func (r *Repository) IsMounted() bool { return disk.IsDir(r.Mount) && mountOf(r.Mount) == r.Mount }

func mountOf(dir string) string {
	for parent := filepath.Dir(dir); parent != dir && disk.SameDevice(parent, dir); parent = filepath.Dir(dir) {
		dir = parent
	}
	return dir
}

// IsListed reports whether the repository is on the user's list. An entry that is corrupt does not count.
func (s Store) IsListed() bool {
	user, err := User()
	if err != nil {
		return false
	}
	entry, err := repositories(user).Get(repositoryKey(s.Dir))
	return entry != nil || IsNewer(err)
}

// Enlist puts the repository at dir on the user's list. If it has moved, its old entry goes.
func (s Store) Enlist(dir string) error {
	entry := &Repository{Dir: dir, Store: s.Dir, Mount: mountOf(dir)}
	if err := entry.Save(); err != nil {
		return err
	}
	records, _, err := s.Worktrees().All()
	for _, record := range records {
		if old := Of(record.CommonDir); record.CommonDir != "" && old != s && !disk.Exists(old.Dir) {
			if err := (&Repository{Store: old.Dir}).Forget(); err != nil {
				return err
			}
		}
	}
	return err
}
