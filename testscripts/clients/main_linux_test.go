// Package clients drives the real agent clients, gh and glab against scripted servers.
//
// The tests run in a network namespace that has only loopback. They take the programs from the
// directories in AGENT_WT_TEST_CLIENTS and never from PATH, where the user's own would be.
package clients

import (
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/poll"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

const (
	programsVariable = "AGENT_WT_TEST_CLIENTS"
	offlineVariable  = "AGENT_WT_TEST_OFFLINE"
	madeUpKey        = "made-up-key-for-the-tests"
)

func TestMain(m *testing.M) {
	if os.Getenv(offlineVariable) != "" {
		testenv.Main(m)
	}
	if os.Getenv(programsVariable) == "" || exec.Command("unshare", "--net", "ip", "link", "set", "lo", "up").Run() != nil {
		os.Exit(m.Run()) // each test then says what it lacks
	}
	again := exec.Command("unshare", append([]string{"--net", "sh", "-c", `ip link set lo up && exec "$0" "$@"`}, os.Args...)...)
	again.Env = append(os.Environ(), offlineVariable+"=1")
	again.Stdout, again.Stderr = os.Stdout, os.Stderr
	_ = again.Run()
	os.Exit(again.ProcessState.ExitCode())
}

// site is a repository, with a home and a tmux server of its own.
type site struct {
	*testenv.World
	t    *testing.T
	home string
}

func newSite(t *testing.T) *site { return newSiteIn(t, os.TempDir()) }

func newSiteIn(t *testing.T, parent string) *site {
	t.Parallel()
	if os.Getenv(offlineVariable) == "" {
		testenv.Lack(t, programsVariable+", and the right to make a network namespace")
	}
	testenv.Need(t, "tmux")
	interfaces, err := net.Interfaces()
	assert.NilError(t, err)
	for _, one := range interfaces {
		assert.Assert(t, one.Flags&net.FlagLoopback != 0 || one.Flags&net.FlagUp == 0, "the network %s is up", one.Name)
	}
	// A socket's path must be short.
	dir, err := os.MkdirTemp(parent, "wt")
	assert.NilError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	s := &site{World: testenv.NewWorld(t, dir, nil), t: t}
	s.home = filepath.Join(s.Dir, "home")
	s.Write(s.Dir, "tmp/.keep", "")
	path := strings.Join([]string{filepath.Dir(testenv.Binary()), os.Getenv(programsVariable), os.Getenv("PATH")}, ":")
	s.Env = append(s.Env, "PATH="+path, "TMUX_TMPDIR="+s.Dir, "TMPDIR="+s.Dir+"/tmp", "TERM=xterm-256color", "SHELL=/bin/bash")
	t.Cleanup(func() {
		s.Try(s.Repo, "git-agent-wt", "stop", "--all")
		s.Try(s.Dir, "tmux", "kill-server")
	})
	return s
}

func (s *site) worktree(name string) string { return filepath.Join(s.Dir, "repo.worktrees", name) }

// eventually waits until what read returns has the text.
func (s *site) eventually(text string, read func() string) {
	s.t.Helper()
	poll.WaitOn(s.t, func(poll.LogT) poll.Result {
		if got := read(); !strings.Contains(got, text) {
			return poll.Continue("no %q in:\n%s\nThe screen:\n%s", text, got, s.screen())
		}
		return poll.Success()
	}, poll.WithTimeout(90*time.Second), poll.WithDelay(200*time.Millisecond))
}

func (s *site) screen() string { return s.Try(s.Dir, "tmux", "capture-pane", "-p").Stdout }

// awaitActivity waits for a state and the start of its message, such as "done: finished".
func (s *site) awaitActivity(name, want string) {
	s.t.Helper()
	type status struct {
		Activity struct{ State, Message string }
	}
	s.eventually(want, func() string {
		var listing struct {
			Worktrees []struct {
				Name string
				status
			}
		}
		_ = json.Unmarshal([]byte(s.WT("list", "--quick", "--json")), &listing)
		for _, row := range listing.Worktrees {
			if row.Name == name {
				return row.Activity.State + ": " + row.Activity.Message
			}
		}
		return ""
	})
}
