package gitdir

import (
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
)

// InitMinimal makes the least that git accepts as a repository.
func InitMinimal(dir string) error {
	return errors.Join(os.MkdirAll(Objects(dir), 0o777),
		os.MkdirAll(filepath.Join(dir, "refs"), 0o777),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/none\n"), 0o666))
}

// InitWithAttributes makes a minimal repository with an object format and an info/attributes.
func InitWithAttributes(dir string, idLength int, attributes []byte) error {
	config := "[core]\nrepositoryformatversion = 1\n"
	if idLength == 2*sha256.Size {
		config += "[extensions]\nobjectformat = sha256\n"
	}
	return errors.Join(InitMinimal(dir),
		os.Mkdir(filepath.Join(dir, "info"), 0o777),
		os.WriteFile(ConfigFile(dir), []byte(config), 0o666),
		os.WriteFile(InfoAttributes(dir), attributes, 0o666))
}

// InitObjects makes an object directory in dir, through which git also sees the repository's objects.
func InitObjects(dir, common string) error {
	info := filepath.Join(Objects(dir), "info")
	if err := os.MkdirAll(info, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(info, "alternates"), []byte(Objects(common)+"\n"), 0o600)
}

// InitLinked writes the git dir of a linked worktree. commonFromDir is a relative
// path, and head a commit or a full ref.
func InitLinked(dir, commonFromDir, head string) error {
	if !IsID(head) {
		head = "ref: " + head
	}
	return errors.Join(os.MkdirAll(dir, 0o777),
		os.WriteFile(filepath.Join(dir, "commondir"), []byte(commonFromDir+"\n"), 0o666),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte(head+"\n"), 0o666))
}

// InitReftable gives a linked worktree's git dir a place for its own refs.
func InitReftable(dir string) error {
	return os.Mkdir(filepath.Join(dir, "reftable"), 0o777)
}
