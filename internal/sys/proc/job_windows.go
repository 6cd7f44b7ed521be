package proc

import (
	"os"
	"os/exec"
)

// Job is a command that shares our console.
type Job struct {
	cmd *exec.Cmd
}

// StartJob starts a command whose streams are all files.
func StartJob(cmd *exec.Cmd) (*Job, error) { return &Job{cmd}, cmd.Start() }

// Wait returns the exit code.
func (j *Job) Wait() (int, error) {
	if err := j.cmd.Wait(); j.cmd.ProcessState == nil {
		return 0, err
	}
	return j.cmd.ProcessState.ExitCode(), nil
}

// Relay has nothing to do: the console signals all its processes.
func (*Job) Relay(os.Signal) {}

func sharesKeyboard() bool { return true }
