package installed

import (
	"errors"
	"io/fs"
	"os"
)

// A file has no change time on Windows, so nothing can be proved untouched, and no listing is made.

func (dir) stat(string) (metadata, uint64, error) { return metadata{}, 0, errors.ErrUnsupported }
func (dir) openFile(string) (*os.File, error)     { return nil, errors.ErrUnsupported }
func (dir) openDir(string) (dir, error)           { return dir{}, errors.ErrUnsupported }
func (dir) mkdir(string, fs.FileMode) error       { return errors.ErrUnsupported }
func (dir) symlink(string, string) error          { return errors.ErrUnsupported }
func (dir) link(string, dir) error                { return errors.ErrUnsupported }
