package proc

import (
	"errors"
	"os"
)

// NotifyWake does nothing, since Windows has no such signal.
func NotifyWake(chan<- os.Signal) {}

// MakePipe is not supported on Windows.
func MakePipe(string) (*os.File, error) { return nil, errors.ErrUnsupported }

// OpenPipe is not supported on Windows.
func OpenPipe(string) (*os.File, error) { return nil, errors.ErrUnsupported }
