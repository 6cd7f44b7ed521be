package store

import (
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Home is the directory for the state that no git dir can hold: the user's own, and that of projects without git.
func Home() string { return filepath.Join(disk.XDG("XDG_STATE_HOME", ".local/state"), "git-agent-wt") }

// User returns the state that spans the user's repositories. It writes nothing.
func User() (Store, error) {
	if !filepath.IsAbs(Home()) {
		return Store{}, fault.New(fault.BadConfig, "there is no home directory to keep your state in").
			Try("set HOME or XDG_STATE_HOME to an absolute path")
	}
	return Store{Dir: filepath.Join(Home(), "user")}, nil
}

// MakeUser is User for a caller that will write. It makes the directory, which only the user can read.
func MakeUser() (Store, error) {
	user, err := User()
	if err != nil {
		return Store{}, err
	}
	return user, os.MkdirAll(user.Dir, 0o700)
}
