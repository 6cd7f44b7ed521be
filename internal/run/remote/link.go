package remote

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

const (
	// maxFrame holds the longest command line that Linux accepts, in JSON.
	maxFrame  = 4 << 20
	chunkSize = 64 << 10
	// A link that stays silent through this many pings is dead.
	pingInterval = 5 * time.Second
	missedPings  = 6
)

// errDropped is the end of a link that neither side chose.
var errDropped = errors.New("the connection dropped")

// violation is a message that no git-agent-wt sends.
type violation struct{ what string }

func (v violation) Error() string { return v.what }

func violated(format string, args ...any) error {
	return violation{fmt.Sprintf(format, args...)}
}

type frame struct {
	kind    kind
	payload []byte
}

// link carries frames: a kind, a length of four bytes, and a payload.
type link struct {
	// ended is closed when the link ends, and endCause then says why.
	ended    <-chan struct{}
	endCause func() error
	close    context.CancelCauseFunc
	frames   chan frame
	// stops receives the other side's requests to stop the task.
	stops chan signal

	sending sync.Mutex
	out     io.Writer
}

func newLink(ctx context.Context, in *bufio.Reader, out io.Writer) *link {
	l := &link{out: out, frames: make(chan frame), stops: make(chan signal, 1)}
	ctx, l.close = context.WithCancelCause(ctx)
	l.ended = ctx.Done()
	l.endCause = func() error { return context.Cause(ctx) }
	go func() { l.close(l.read(in)) }()
	go func() {
		for task.Pause(ctx, pingInterval) == nil && l.write(kindPing, nil) == nil {
		}
	}()
	return l
}

func (l *link) read(in io.Reader) error {
	for {
		silence := time.AfterFunc(missedPings*pingInterval, func() {
			l.close(fmt.Errorf("%w: the other side fell silent", errDropped))
		})
		received, err := readFrame(in)
		silence.Stop()
		if err != nil {
			return err
		}
		switch received.kind {
		case kindPing:
		case kindStop:
			select {
			case l.stops <- signal{}:
			default:
			}
		case kindFailure:
			var failure fault.Error
			if err := json.Unmarshal(received.payload, &failure); err != nil {
				return violated("a malformed failure: %v", err)
			}
			return fromHost(&failure)
		default:
			select {
			case l.frames <- received:
			case <-l.ended:
				return nil
			}
		}
	}
}

// fromHost turns the host's problem into ours. Most codes become Failed, since they would seem to be about this
// machine.
func fromHost(problem *fault.Error) *fault.Error {
	code := problem.Code
	if !slices.Contains([]fault.Code{fault.CannotStart, fault.HookFailed, fault.Lost, fault.OldGit}, code) {
		code = fault.Failed
	}
	return fault.New(code, "on the host: %.2000s", problem.Message).Try("%.500s", problem.Hint)
}

func readFrame(in io.Reader) (frame, error) {
	var header [5]byte
	if _, err := io.ReadFull(in, header[:]); err != nil {
		return frame{}, errDropped
	}
	size := binary.BigEndian.Uint32(header[1:])
	if size > maxFrame {
		return frame{}, violated("a message of %d bytes, over the limit of %d", size, maxFrame)
	}
	received := frame{kind(header[0]), make([]byte, size)}
	if _, err := io.ReadFull(in, received.payload); err != nil {
		return frame{}, errDropped
	}
	return received, nil
}

// write sends one frame. It returns when the link ends, even if the pipe stays full.
func (l *link) write(k kind, payload []byte) error {
	if len(payload) > maxFrame {
		return fault.New(fault.Usage, "the command and its environment take more than %d MB", maxFrame>>20).
			Try("put the long text in a file")
	}
	l.sending.Lock()
	defer l.sending.Unlock()
	if l.endCause() != nil {
		return l.endCause()
	}
	data := append(binary.BigEndian.AppendUint32([]byte{byte(k)}, uint32(len(payload))), payload...)
	written := make(chan error, 1)
	go func() {
		_, err := l.out.Write(data)
		written <- err
	}()
	select {
	case err := <-written:
		if err == nil {
			return nil
		}
		l.close(errDropped)
	case <-l.ended:
	}
	return l.endCause()
}

func (l *link) next(wanted ...kind) (frame, error) {
	select {
	case received := <-l.frames:
		if !slices.Contains(wanted, received.kind) {
			l.close(violated("a message of the kind %q out of turn", received.kind))
			break
		}
		return received, nil
	case <-l.ended:
	}
	return frame{}, l.endCause()
}

// cause prefers the end of the link to whatever failed because of it.
func (l *link) cause(err error) error {
	if _, own := errors.AsType[violation](err); err != nil && !own && l.endCause() != nil {
		return l.endCause()
	}
	return err
}

func send[T any](l *link, k kind, message T) error {
	payload, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return l.write(k, payload)
}

func receive[T any](l *link, k kind) (message T, err error) {
	received, err := l.next(k)
	if err == nil {
		if err = json.Unmarshal(received.payload, &message); err != nil {
			err = violated("a malformed message: %v", err)
		}
	}
	return message, err
}

// whileUp returns a context that ends with the link.
func (l *link) whileUp(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		<-l.ended
		cancel()
	}()
	return ctx
}
