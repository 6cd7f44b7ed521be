package task

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// environPipe hands the caller's environment to a supervisor in tmux, which would otherwise get the tmux server's.
// It is a named pipe, so that no value reaches the disk or a command line.
type environPipe struct{ *os.File }

// offerEnviron writes an environment to a new pipe. Each pair ends with a NUL, and an empty pair ends the list.
func offerEnviron(environ []string) (environPipe, error) {
	dir, err := os.MkdirTemp(disk.Canonical(os.TempDir()), "agent-wt-")
	if err != nil {
		return environPipe{}, err
	}
	file, err := proc.MakePipe(filepath.Join(dir, "environ"))
	if err != nil {
		return environPipe{}, errors.Join(err, os.Remove(dir))
	}
	go func() {
		_, _ = file.WriteString(strings.Join(environ, "\x00") + "\x00\x00") // the reader notices a missing end
	}()
	return environPipe{file}, nil
}

// withdraw closes and deletes the pipe, if there is one.
func (p environPipe) withdraw() {
	if p.File == nil {
		return
	}
	_ = p.Close()
	_ = os.RemoveAll(filepath.Dir(p.Name())) // what stays is empty
}

// restartWithEnviron restarts this process with the environment from the pipe at path. The variables that describe
// the pane are kept. It deletes the pipe first, so in the restarted process it does nothing.
func restartWithEnviron(path string) error {
	pipe, err := proc.OpenPipe(path)
	if disk.Absent(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer pipe.Close()
	var environ []string
	for reader := bufio.NewReader(pipe); ; {
		pair, err := reader.ReadString(0)
		if err != nil {
			return fmt.Errorf("the caller's environment did not arrive: %w", err)
		}
		if pair == "\x00" {
			break
		}
		environ = append(environ, strings.TrimSuffix(pair, "\x00"))
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	ofPane := []string{"TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLUMNS", "LINES"}
	environ = proc.Without(environ, ofPane...)
	for _, name := range ofPane {
		if value, set := os.LookupEnv(name); set {
			environ = append(environ, name+"="+value)
		}
	}
	return proc.Restart(environ)
}
