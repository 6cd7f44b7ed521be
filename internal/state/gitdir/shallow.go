package gitdir

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Shallow lists the commits at which a shallow repository's history ends.
func Shallow(common string) []string {
	return strings.Fields(Line(common, "shallow"))
}

// WriteShallow replaces the list of commits at which history ends.
func WriteShallow(common string, commits []string) error {
	return writeLine(common, "shallow", strings.Join(commits, "\n"))
}

// AddShallow adds to the commits at which history ends. Like git, it writes shallow.lock and renames it.
func AddShallow(common string, commits []string) error {
	file := filepath.Join(common, "shallow")
	lock, err := os.OpenFile(file+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = lock.WriteString(strings.Join(lists.Sorted(Shallow(common), commits), "\n") + "\n")
	if err := errors.Join(err, lock.Close()); err != nil {
		return errors.Join(err, os.Remove(lock.Name()))
	}
	return os.Rename(lock.Name(), file)
}
