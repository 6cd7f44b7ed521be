package remote

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// maxBanner is how much may come before the greeting.
const maxBanner = 64 << 10

// connection is a launcher whose host has greeted us.
type connection struct {
	*link
	Hello
	// banner describes what came before the greeting, if anything did.
	banner *fault.Error
	// hangUp ends the launcher, and returns its last output.
	hangUp func() string
}

// dial starts a host's launcher, and waits for the greeting. It sets no time limit, since a scheduler may be
// queueing the launcher.
func dial(ctx context.Context, w *workspace.Workspace, name string) (*connection, error) {
	_, host, err := task.FindHost(w, name)
	if err != nil {
		return nil, err
	}
	in, out, hangUp, err := launch(ctx, w, host)
	if err != nil {
		return nil, fault.New(fault.Unreachable, "the launcher of %s did not start: %w", name, err).
			Try("fix hosts.%s.command", name)
	}
	conn := &connection{hangUp: hangUp}
	banner, version, found := readGreeting(in)
	switch program := programOf(host); {
	case !found:
		return nil, notGreeted(name, program, hangUp(), banner)
	case strings.HasSuffix(version, "\r"):
		err = fault.New(fault.Unreachable, "the launcher of %s gives a terminal, which garbles data", name).
			Try("leave out its -t or --pty")
	case version != strconv.Itoa(protocol):
		const problem = "%s on %s speaks protocol %.20q, and this one speaks %d"
		err = fault.New(fault.Unreachable, problem, program, name, version, protocol).
			Try("install the same release of git-agent-wt on both sides")
	default:
		conn.link = newLink(ctx, in, out)
		conn.hangUp = func() string {
			conn.close(errDropped)
			return hangUp()
		}
		conn.Hello, err = receive[Hello](conn.link, kindHello)
	}
	if err != nil {
		conn.hangUp()
		return nil, err
	}
	if banner != "" {
		conn.banner = fault.New(fault.Failed, "%s prints a login banner on stdout, which was skipped: %.100q", name, banner).
			Try("make its shell's start-up files silent when there is no terminal")
	}
	return conn, nil
}

// notGreeted explains why a launcher has brought no greeting. said is its last output, and banner its stdout.
func notGreeted(name, program, said, banner string) error {
	if banner != "" {
		said += fmt.Sprintf("; on stdout it printed %.200q", banner)
	}
	mentions := func(text string) bool { return strings.Contains(strings.ToLower(said), text) }
	if mentions("not found") || mentions("no such file") || mentions("status 127") {
		return fault.New(fault.Unreachable, "%s seems not to have %s: %s", name, program, said).
			Try("install git-agent-wt there, or give its path in hosts.%s.program", name)
	}
	return fault.New(fault.Unreachable, "no git-agent-wt answered on %s: %s", name, said).
		Try("fix that, and check it with 'git agent-wt doctor --on %s'", name)
}

func programOf(host config.Host) string { return cmp.Or(host.Program, "git-agent-wt") }

// launch starts a host's launcher. It returns the launcher's stdout and stdin, and the hangUp of a connection.
func launch(
	ctx context.Context, w *workspace.Workspace, host config.Host,
) (*bufio.Reader, io.Writer, func() string, error) {
	ctx, kill := context.WithCancel(ctx)
	args := slices.Concat(host.Command[1:], []string{programOf(host), "serve"})
	cmd := exec.CommandContext(ctx, host.Command[0], args...)
	var stderr tail
	cmd.Dir = w.RepoDir()
	cmd.Env = launcherEnviron()
	cmd.Stderr = &stderr
	proc.EndWithParent(cmd, true) // a task has no terminal, so doctor must not have one either
	out, outErr := cmd.StdinPipe()
	in, inErr := cmd.StdoutPipe()
	err := errors.Join(outErr, inErr)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		kill()
		return nil, nil, nil, err
	}
	context.AfterFunc(ctx, func() { _ = in.Close() }) // the launcher's children may hold it open
	return bufio.NewReaderSize(in, chunkSize), out, sync.OnceValue(func() string {
		defer kill()
		_ = out.Close() // the host then ends by itself
		defer time.AfterFunc(2*time.Second, kill).Stop()
		ended := "the launcher ended"
		if err := cmd.Wait(); err != nil {
			ended += " with " + err.Error()
		}
		if said := strings.TrimSpace(strings.ReplaceAll(string(stderr), "\r", "")); said != "" {
			return said + " (" + ended + ")"
		}
		return ended
	}), nil
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	const kept = 600
	*t = append(*t, data[max(len(data)-kept, 0):]...)
	*t = slices.Delete(*t, 0, max(len(*t)-kept, 0))
	return len(data), nil
}

// readGreeting returns what came before the greeting, and the rest of its line.
func readGreeting(in *bufio.Reader) (banner, version string, found bool) {
	var seen []byte
	for len(seen) < maxBanner {
		line, err := in.ReadSlice('\n')
		if before, after, ok := bytes.Cut(line, []byte(greeting)); ok && err == nil {
			return strings.TrimSpace(string(seen) + string(before)), strings.TrimSuffix(string(after), "\n"), true
		}
		seen = append(seen, line...)
		if err != nil {
			break
		}
	}
	return strings.TrimSpace(string(seen)), "", false
}

// Greet connects to a host and hangs up. banner is nil unless the host prints one.
func Greet(ctx context.Context, w *workspace.Workspace, name string) (hello Hello, banner *fault.Error, err error) {
	conn, err := dial(ctx, w, name)
	if err != nil {
		return hello, nil, cmp.Or(ctx.Err(), err)
	}
	conn.hangUp()
	return conn.Hello, conn.banner, nil
}
