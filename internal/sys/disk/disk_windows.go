package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"
)

func replace(path string, data []byte) error { return maybe.WriteFile(path, data, 0o666) }

func openDir(path string) (*os.File, error) { return os.Open(path) }

func allocated(info fs.FileInfo) int64 { return info.Size() }

// OwnedByUs returns false on Windows, so that the caller leaves the check of the owner to git.
func OwnedByUs(string) bool { return false }

// SameDevice reports whether two paths are on one volume.
func SameDevice(a, b string) bool {
	return strings.EqualFold(filepath.VolumeName(a), filepath.VolumeName(b))
}

// Writable reports whether we may create files in dir.
func Writable(dir string) bool {
	probe, err := os.MkdirTemp(dir, ".agent-wt-")
	return err == nil && os.Remove(probe) == nil
}

// Umask returns the permissions that new files lack.
func Umask() fs.FileMode { return 0 }

// NearlyFull is only asked about spares, which Windows does not have.
func NearlyFull(string, int64) bool { return false }

// CanClone reports whether files on dir's filesystem can share their blocks.
func CanClone(string) bool { return false }

// Clone is not available here.
func Clone(*os.File, string, fs.FileMode) error { return errors.ErrUnsupported }

// Stamp is empty, since no time here proves a file unchanged.
func Stamp(string) string { return "" }
