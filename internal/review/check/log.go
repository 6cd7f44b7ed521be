package check

import (
	"io"
	"os"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// CreateLog opens an empty log for a hook, and makes its directory if that is missing.
func CreateLog(path string) (*os.File, error) {
	if err := disk.Touch(path); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_TRUNC|os.O_APPEND, 0)
}

// show copies a growing log to output, which may be nil, until stop is called.
// The hooks write to the file and not to a pipe, so that a server which post-create has started can go on writing.
func show(path string, output io.Writer) (stop func()) {
	if output == nil {
		return func() {}
	}
	log, err := os.Open(path)
	if err != nil {
		return func() {} // the hooks' output is in the log all the same
	}
	stopped, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		defer log.Close()
		for isLast := false; !isLast; {
			select {
			case <-stopped:
				isLast = true
			case <-time.After(50 * time.Millisecond):
			}
			copyWritten(output, log)
		}
	}()
	return func() {
		close(stopped)
		<-done
	}
}

// copyWritten copies no more than the log holds now, so that it ends even if something keeps writing.
func copyWritten(output io.Writer, log *os.File) {
	info, statErr := log.Stat()
	at, seekErr := log.Seek(0, io.SeekCurrent)
	if statErr == nil && seekErr == nil {
		_, _ = io.CopyN(output, log, info.Size()-at) // a reader that has left does not fail the check
	}
}
