//go:build !linux

package disk

import (
	"errors"
	"io"
	"os"

	"github.com/agent-wt/git-agent-wt/internal/sys/sqlite"
)

func copyBytes(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(target, source, info.Size())
	return errors.Join(err, target.Close(), copyMetadata(to, info))
}

// declineBySize applies a filter where the copy itself does not learn the file's size.
func declineBySize(from spot, filter fileFilter) error {
	if filter == anyFile {
		return nil
	}
	info, err := os.Lstat(from.path())
	if err == nil && sqlite.HasWholePages(info.Size()) {
		return errMayBeDatabase
	}
	return err
}
