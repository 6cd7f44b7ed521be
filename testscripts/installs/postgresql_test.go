//go:build unix

package installs

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/poll"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// unprivileged is the user that runs PostgreSQL when the tests run as root, which PostgreSQL refuses.
const unprivileged = 65534

// startPostgreSQL starts a server with its own socket directory and loopback port, and points the world at it.
func startPostgreSQL(t *testing.T, w *testenv.World) {
	testenv.Need(t, "postgres")
	program, err := exec.LookPath("postgres")
	assert.NilError(t, err)
	program, err = filepath.EvalSymlinks(program) // the other programs stand beside the real file
	assert.NilError(t, err)
	bin := filepath.Dir(program)

	// The path of a test's own directory is too long for a socket, and closed to other users.
	dir, err := os.MkdirTemp("", "pg")
	assert.NilError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	port := freePort(t)
	w.Env = append(w.Env, "PGHOST="+dir, "PGPORT="+port, "PGUSER=shop",
		"PATH="+filepath.Dir(testenv.Binary())+":"+bin+":"+os.Getenv("PATH"))
	var attributes syscall.SysProcAttr
	if os.Getuid() == 0 {
		assert.NilError(t, os.Chown(dir, unprivileged, unprivileged))
		attributes.Credential = &syscall.Credential{Uid: unprivileged, Gid: unprivileged}
	}

	data := filepath.Join(dir, "data")
	initdb := w.Command(dir, filepath.Join(bin, "initdb"), "--no-sync", "--no-locale", "-Atrust", "-Ushop", data)
	initdb.SysProcAttr = &attributes
	output, err := initdb.CombinedOutput()
	assert.NilError(t, err, string(output))

	server := w.Command(dir, program, "-D", data, "-k", dir, "-h", "127.0.0.1", "-p", port, "-F")
	server.SysProcAttr = &attributes
	var log strings.Builder
	server.Stderr = &log
	assert.NilError(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGQUIT)
		_ = server.Wait()
		if t.Failed() {
			t.Log(log.String())
		}
	})
	await(t, "PostgreSQL", func() bool { return w.Try(dir, filepath.Join(bin, "pg_isready")).Code == 0 })
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	assert.NilError(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func await(t *testing.T, what string, isReady func() bool) {
	t.Helper()
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		if isReady() {
			return poll.Success()
		}
		return poll.Continue("waiting for %s", what)
	}, poll.WithTimeout(time.Minute), poll.WithDelay(100*time.Millisecond))
}

// query returns PostgreSQL's answer, with a line for each row.
func query(w *testenv.World, database, statement string) string {
	return w.Run(w.Dir, "sh", "-c", `exec psql -X -Atq -d "$1" -c "$2"`, "sh", database, statement)
}
