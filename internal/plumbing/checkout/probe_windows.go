package checkout

import (
	"errors"
	"io/fs"
	"os"
)

// provable is false: git's index has no change time or inode here, so no tree is reused.
const provable = false

func changeTime(string) (int64, fs.FileMode, error) { return 0, 0, errors.ErrUnsupported }

type probe struct{}

func newProbe(*Snapshot, fs.FileInfo, string) probe { return probe{} }

func (probe) sameFile(*os.File, *trackedFile) bool { return false }

func (probe) plainDir(*os.File, string) bool { return false }
