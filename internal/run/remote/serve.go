package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	ossignal "os/signal"
	"syscall"
	"time"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Server is the host's side of one connection. Its steps are Attach, Serve and End.
// The task that it starts outlives the connection.
type Server struct {
	*link
	w       *workspace.Workspace
	request attach
}

// NewServer greets the sender on a new connection. The link drops when ctx ends.
func NewServer(ctx context.Context, in io.Reader, out io.Writer) (*Server, error) {
	ossignal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a dropped link must not cut a step short
	if err := dropForwardedEnviron(); err != nil {
		return nil, err
	}
	if _, err := fmt.Fprintf(out, "%s%d\n", greeting, protocol); err != nil {
		return nil, err
	}
	return &Server{link: newLink(ctx, bufio.NewReaderSize(in, chunkSize), out)}, nil
}

// End tells the sender of a failure, if err is one, and returns it. A dropped link is no failure.
func (s *Server) End(err error) error {
	err = s.cause(err)
	if err == nil || errors.Is(err, errDropped) {
		return nil
	}
	if send(s.link, kindFailure, fault.From(err)) == nil {
		// The sender may be in the middle of sending, and must get as far as reading this.
		for deadline := time.After(5 * time.Second); s.endCause() == nil; {
			select {
			case <-s.frames:
			case <-s.ended:
			case <-deadline:
				return err
			}
		}
	}
	return err
}

// Attach learns which task the sender means, and returns the directory of its project's repository.
func (s *Server) Attach(ctx context.Context, version string) (dir string, err error) {
	machine, _ := os.Hostname()
	id, err := identity(ctx, site())
	err = errors.Join(git.CheckVersion(), err)
	if err == nil {
		err = send(s.link, kindHello, Hello{Version: version, Machine: machine, Directory: site().Dir, Site: id})
	}
	if err == nil {
		s.request, err = receive[attach](s.link, kindAttach)
	}
	if err != nil {
		return "", err
	}
	return enterProject(ctx, s.request)
}

// Serve starts the task unless it is known already, and reports on it until the sender has its result.
// loc is the repository that Attach named.
func (s *Server) Serve(ctx context.Context, loc *workspace.Location) (err error) {
	if s.w, err = loc.Load(ctx); err != nil {
		return err
	}
	record, err := s.known()
	answer := taskState{Known: record != nil}
	if err == nil && record == nil {
		answer.Haves, err = haves(ctx, s.w)
	}
	if err == nil {
		err = send(s.link, kindTaskState, answer)
	}
	if err == nil && record == nil {
		record, err = s.accept(ctx)
	}
	if err == nil && !s.request.Received {
		record, err = s.report(ctx, record)
	}
	if err == nil {
		_, err = receive[signal](s.link, kindConfirm)
	}
	if err != nil {
		return err
	}
	return s.release(ctx, record)
}

// known returns the attempt that the sender means, if it has started or may yet.
func (s *Server) known() (*task.Record, error) {
	record, err := task.Read(s.w.Store, s.request.Task)
	if record == nil || !s.isRequested(record) || record.Over() && !record.Started && !record.Ended() {
		return nil, err
	}
	return record, nil
}

func (s *Server) isRequested(record *task.Record) bool { return record.Number == s.request.Attempt }

// report sends the log until the task is over, and then its result.
func (s *Server) report(ctx context.Context, record *task.Record) (*task.Record, error) {
	if err := send(s.link, kindStarted, started{Path: record.Worktree.Path}); err != nil {
		return nil, err
	}
	go func() {
		select {
		case <-s.stops:
			_ = disk.Touch(s.w.Store.StopFile(s.request.Task)) // the sender sees that the task goes on
		case <-s.ended:
		}
	}()
	err := s.sendStream(func(to io.Writer) (err error) {
		record, err = task.Logs(s.whileUp(ctx), s.w.Location, record, to, s.request.LogOffset, true)
		return err
	})
	if err != nil {
		return nil, err
	}
	if !record.Ended() { // its supervisor was killed, and nobody else would ever end what is left
		if _, err := task.Stop(ctx, s.w.Location, task.Choice{Names: []string{record.ID}}); err != nil {
			return nil, err
		}
	}
	if record.State == task.Lost {
		record.Problem.Hint = "its work has come back; run it again with 'git agent-wt resume " + record.Name + "'"
	}
	return record, s.sendResult(ctx, record)
}
