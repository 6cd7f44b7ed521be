//go:build linux

package testscripts

import (
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/poll"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
)

const sshd = "/usr/sbin/sshd"

// sshHost is a real sshd on a loopback port, with keys and a home of its own. The test holds the wire.
type sshHost struct {
	*testenv.World
	t    *testing.T
	home string
	// up and down are how many more bytes pass before the wire is cut, once.
	up, down atomic.Int64
	refusing atomic.Bool
	cuts     atomic.Int32

	lock  sync.Mutex
	wires []func()
}

// newSSHHost makes a world whose host "far" is that sshd. settings follow the host's command.
func newSSHHost(t *testing.T, settings string) *sshHost {
	testenv.Need(t, "ssh", "ssh-keygen", sshd)
	if os.Getuid() == 0 {
		assert.NilError(t, os.MkdirAll("/run/sshd", 0o755)) // sshd insists on it
	}
	w := testenv.NewWorld(t, t.TempDir(), nil)
	h := &sshHost{World: w, t: t, home: filepath.Join(w.Dir, "far")}
	h.up.Store(math.MaxInt64)
	h.down.Store(math.MaxInt64)
	w.Sh(w.Dir, `mkdir far && for key in host user; do ssh-keygen -q -t ed25519 -N '' -f $key; done && echo "far $(cat host.pub)" > known`)
	w.Write(w.Dir, "sshd_config", fmt.Sprintf("HostKey %[1]s/host\nAuthorizedKeysFile %[1]s/user.pub\nStrictModes no\nPermitUserRC no\nPidFile none\n"+
		"KexAlgorithms curve25519-sha256\nSetEnv HOME=%[1]s/far %[2]s GIT_CONFIG_NOSYSTEM=1 AGENT_WT_BACKGROUND=0\n", w.Dir, w.Env[0]))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	assert.NilError(t, err)
	w.Write(w.Dir, "ssh_config", fmt.Sprintf("Host far\nHostName 127.0.0.1\nPort %d\nHostKeyAlias far\nIdentityFile %[2]s/user\nIdentitiesOnly yes\n"+
		"IdentityAgent none\nUserKnownHostsFile %[2]s/known\nBatchMode yes\n", listener.Addr().(*net.TCPAddr).Port, w.Dir))
	w.Write(w.Repo, ".git/agent-wt/config.toml", fmt.Sprintf("[hosts.far]\ncommand = ['ssh', '-F', '%s/ssh_config', 'far']\n%s", w.Dir, settings))
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serving.Go(func() { h.serve(conn) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		h.cut()
		serving.Wait()
		h.awaitQuiet()
	})
	return h
}

// awaitQuiet waits until nothing runs on the host.
func (h *sshHost) awaitQuiet() {
	h.await("the host to fall quiet", func() bool { return len(testenv.Running(h.home)) == 0 })
}

func (h *sshHost) serve(conn net.Conn) {
	defer conn.Close()
	server := exec.Command(sshd, "-i", "-f", filepath.Join(h.Dir, "sshd_config"), "-E", filepath.Join(h.Dir, "sshd.log"))
	toServer, _ := server.StdinPipe()
	fromServer, _ := server.StdoutPipe()
	if h.refusing.Load() || server.Start() != nil {
		return
	}
	cut := func() { _, _, _ = conn.Close(), toServer.Close(), fromServer.Close() }
	h.lock.Lock()
	h.wires = append(h.wires, cut)
	h.lock.Unlock()
	relay := func(to io.Writer, from io.Reader, budget *atomic.Int64) {
		defer cut()
		for buffer := make([]byte, 16<<10); ; {
			n, err := from.Read(buffer)
			if budget.Add(-int64(n)) < 0 {
				budget.Store(math.MaxInt64)
				h.cuts.Add(1)
				return
			}
			if _, writeErr := to.Write(buffer[:n]); err != nil || writeErr != nil {
				return
			}
		}
	}
	go relay(toServer, conn, &h.up)
	relay(conn, fromServer, &h.down)
	_ = server.Wait()
}

func (h *sshHost) cut() {
	h.lock.Lock()
	defer h.lock.Unlock()
	for _, cut := range h.wires {
		cut()
	}
}

func (h *sshHost) await(what string, done func() bool) {
	h.t.Helper()
	poll.WaitOn(h.t, func(poll.LogT) poll.Result {
		if done() {
			return poll.Success()
		}
		return poll.Continue("waiting for %s", what)
	}, patiently)
}

// awaitState returns the newest task once it is in that state.
func (h *sshHost) awaitState(state task.State) (newest *task.Task) {
	h.t.Helper()
	h.await(string(state), func() bool {
		tasks := testenv.Decode[task.Tasks](h.t, h.Try(h.Repo, "git-agent-wt", "tasks", "--json")).Tasks
		newest = tasks[len(tasks)-1]
		return newest.State == state
	})
	return newest
}

// run runs a script on the host, and returns the task when it has come back.
func (h *sshHost) run(script string, flags ...string) *task.Task {
	return oneTask(h.World, "wait", startTask(h.World, append(flags, "--on", "far", "--", "sh", "-ec", script)...).ID)
}

// farLeftovers lists the worktrees and branches of the host.
func (h *sshHost) farLeftovers() string {
	return strings.TrimSpace(h.Sh(h.home, `cd .local/share/git-agent-wt/projects; for r in *.git; do git -C $r for-each-ref refs/heads; ls ${r%.git}.worktrees; done`))
}
