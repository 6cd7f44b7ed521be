package task

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Logs copies a task's output, starting at offset. With untilEnd, it follows the log until the task is over.
func Logs(ctx context.Context, loc *workspace.Location, record *Record, to io.Writer, offset int64, untilEnd bool) (*Record, error) {
	log, err := os.Open(LogFile(loc.Store, record.ID))
	if disk.Absent(err) {
		return nil, fault.New(fault.Failed, "%s has no log: it ran in the foreground", record.Name).Try("--detach and --tmux write one")
	}
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if _, err := log.Seek(offset, io.SeekStart); err != nil {
		return nil, err
	}
	if !untilEnd {
		_, err = io.Copy(to, log)
		return record, err
	}
	f, err := follow(ctx, loc, record)
	for ; err == nil; err = Pause(ctx, PollInterval) {
		done, readErr := f.refresh()
		_, err = io.Copy(to, log)
		if err != nil || readErr != nil || len(done) > 0 {
			return f.records[0], errors.Join(err, readErr)
		}
	}
	return nil, err
}

// OffsetOfLast returns where the last lines of a task's log begin.
func OffsetOfLast(s store.Store, id string, lines int) int64 {
	log, err := os.Open(LogFile(s, id))
	if err != nil {
		return 0
	}
	defer log.Close()
	end := logSize(s, id)
	if lines == 0 {
		return end
	}
	block := make([]byte, 64<<10)
	for end--; end > 0; { // the last byte ends the last line, or belongs to it
		start := max(end-int64(len(block)), 0)
		n, _ := log.ReadAt(block[:end-start], start)
		for at := n - 1; at >= 0; at-- {
			if block[at] != '\n' {
				continue
			}
			lines--
			if lines == 0 {
				return start + int64(at) + 1
			}
		}
		end = start
	}
	return 0
}

// OffsetAfterSetup returns the offset from which to show a task's log. It skips setup's output if that is longer than
// a few lines.
func (r *Record) OffsetAfterSetup(s store.Store) int64 {
	const fewLines = 10
	log, err := os.Open(LogFile(s, r.ID))
	if err != nil {
		return 0
	}
	defer log.Close()
	setup, _ := io.ReadAll(io.LimitReader(log, min(r.SetupLength, 4<<10)))
	if len(setup) < 4<<10 && bytes.Count(setup, []byte("\n")) <= fewLines {
		return 0
	}
	return r.SetupLength
}
