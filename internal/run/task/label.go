package task

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"time"

	"golang.org/x/sync/errgroup"
)

// labelledOutput copies a command's stdout and stderr, with a label before each line.
type labelledOutput struct {
	// pipes are the ends that the command writes to.
	pipes  []*os.File
	copies errgroup.Group
}

// labelOutput connects a command that has not started. The caller must call finish once the command has ended.
func labelOutput(cmd *exec.Cmd, label string, stdout, stderr io.Writer) (*labelledOutput, error) {
	output := &labelledOutput{}
	for _, to := range []io.Writer{stdout, stderr} {
		from, pipe, err := os.Pipe()
		if err != nil {
			output.closePipes()
			return nil, err
		}
		output.pipes = append(output.pipes, pipe)
		output.copies.Go(func() error {
			defer from.Close()
			return copyLabelled(to, from, label)
		})
	}
	cmd.Stdout, cmd.Stderr = output.pipes[0], output.pipes[1]
	return output, nil
}

func (o *labelledOutput) closePipes() {
	for _, pipe := range o.pipes {
		_ = pipe.Close() // we have written nothing to it
	}
}

// finish waits until every process has closed the output, as a shell's pipeline does. Once ctx has ended, it waits
// only a moment for what the command has left running.
func (o *labelledOutput) finish(ctx context.Context) error {
	o.closePipes()
	done := make(chan error, 1)
	go func() { done <- o.copies.Wait() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(time.Second):
		return ctx.Err()
	}
}

// copyLabelled writes text as soon as it arrives, and ends a last line that has no line break.
func copyLabelled(to io.Writer, from io.Reader, label string) error {
	w := &labelWriter{to: to, label: label}
	_, err := io.Copy(w, from)
	if err == nil && w.isInLine {
		_, err = io.WriteString(to, "\n")
	}
	return err
}

type labelWriter struct {
	to       io.Writer
	label    string
	isInLine bool
	buffer   bytes.Buffer
}

func (w *labelWriter) Write(text []byte) (int, error) {
	w.buffer.Reset()
	for line := range bytes.Lines(text) {
		if !w.isInLine {
			w.buffer.WriteString(w.label)
		}
		w.buffer.Write(line)
		w.isInLine = !bytes.HasSuffix(line, []byte("\n"))
	}
	_, err := w.to.Write(w.buffer.Bytes())
	return len(text), err
}
