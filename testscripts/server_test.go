//go:build unix

package testscripts

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/poll"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// webServer takes a host, a port and a name for its process. It answers with its pid, and logs each connection.
const webServer = `const [host, port, title] = process.argv.slice(2)
if (title) process.title = title
require('http').createServer((_, response) => response.end(String(process.pid)))
  .on('connection', () => console.log('connected'))
  .listen(port, host, () => console.log('listening'))
`

type appRow struct {
	Port int
	URL  string
}

func appOf(t *testing.T, w *testenv.World, name string) appRow {
	return testenv.Decode[appRow](t, w.Try(w.Repo, "git-agent-wt", "status", name, "--json"))
}

// listenIn starts a server as a user would by hand. stop ends it, and returns what it has logged since its start.
func listenIn(t *testing.T, w *testenv.World, dir, host string, port int, title string) (stop func() string) {
	cmd := w.Command(dir, "node", w.Dir+"/server.js", host, fmt.Sprint(port), title)
	output, err := cmd.StdoutPipe()
	assert.NilError(t, err)
	assert.NilError(t, cmd.Start())
	stop = func() string {
		_ = cmd.Process.Kill()
		log, _ := io.ReadAll(output)
		_ = cmd.Wait()
		return string(log)
	}
	t.Cleanup(func() { stop() })
	_, err = io.ReadFull(output, make([]byte, len("listening\n")))
	assert.NilError(t, err)
	return stop
}

func TestURLIsThatOfTheWorktreesOwnApp(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "node")
	w := testenv.NewWorld(t, t.TempDir(), nil)
	w.Write(w.Dir, "server.js", webServer)
	web, sibling := w.WT("add", "web"), w.WT("add", "sibling")
	w.Git(w.Dir, "init", "other")
	port := appOf(t, w, "web").Port

	listenIn(t, w, w.Dir+"/other", "127.0.0.1", port, "")
	listenIn(t, w, sibling, "127.0.0.1", port+1, "")
	if runtime.GOOS == "linux" { // elsewhere a process cannot change its name
		listenIn(t, w, web, "127.0.0.1", port+2, "postgres")
	}
	assert.Equal(t, appOf(t, w, "web").URL, "")

	hosts := []string{"127.0.0.1", "0.0.0.0"}
	if probe, err := net.Listen("tcp", "[::1]:0"); err == nil {
		probe.Close()
		hosts = append(hosts, "::1", "::")
	}
	url := fmt.Sprint("http://localhost:", port+9)
	for _, host := range hosts {
		stop := listenIn(t, w, web, host, port+9, "")
		assert.Equal(t, appOf(t, w, "web").URL, url, host)
		assert.Assert(t, is.Contains(w.WT("list"), url))
		assert.Equal(t, strings.Count(w.WT("list", "--quick", "--json"), "http://"), 1)
		assert.Equal(t, stop(), "", "looking must not connect")
	}
	assert.Equal(t, appOf(t, w, "web").URL, "")

	// A listener outside every checkout may be forwarding to the app. The lowest port wins.
	listenIn(t, w, web, "127.0.0.1", port+5, "")
	listenIn(t, w, "/", "127.0.0.1", port+4, "")
	assert.Assert(t, is.Contains(w.WT("status", "web"), fmt.Sprint("http://localhost:", port+4)))
}

func TestWatchOpensAndRestartsTheServer(t *testing.T) {
	testenv.Need(t, "node")
	s := startScreen(t, "BROWSER=../browser")
	s.Write(s.Dir, "server.js", webServer)
	s.Write(s.Dir, "browser", "#!/bin/sh\necho \"$1\" > ../opened\n")
	s.Sh(s.Dir, "chmod +x browser; touch opened")
	s.Write(s.Repo, ".git/agent-wt/config.toml",
		`hooks.post-start = 'exec node "$AGENT_WT_MAIN/../server.js" 127.0.0.1 $AGENT_WT_PORT'`)
	s.WT("add", "web")
	t.Cleanup(func() { s.WT("stop", "--servers") })
	url := fmt.Sprint("http://localhost:", appOf(t, s.World, "web").Port)
	serverPID := func() string {
		response, err := http.Get(url)
		assert.NilError(t, err)
		defer response.Body.Close()
		pid, err := io.ReadAll(response.Body)
		assert.NilError(t, err)
		return string(pid)
	}

	s.press("awt watch", "Enter")
	s.shows(`(?s)› web[^\n]*localhost:.*` + url + ` · o opens it`)
	s.press("o")
	poll.WaitOn(t, func(poll.LogT) poll.Result { return poll.Compare(is.Equal(s.Sh(s.Dir, "cat opened"), url)) },
		poll.WithTimeout(time.Minute))

	first := serverPID()
	s.Sh(s.Dir, "kill "+first)
	s.shows(`(?s)› web[^\n]*✗ ended.*post-start ended with exit code 143`)
	s.press("o")
	s.shows(`nothing listens on the ports of web`)
	s.press("R")
	s.shows(`(?s)› web[^\n]*localhost:.*web:post-start runs`)
	assert.Assert(t, serverPID() != first)
	s.press("?")
	s.shows(`(?s)n  new .*o  open .*R  restart .*\? q +these keys`)
}
