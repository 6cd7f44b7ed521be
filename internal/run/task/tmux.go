package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/cli/safeexec"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/tmux"
	"github.com/agent-wt/git-agent-wt/slug"
)

func tmuxPath() string {
	path, _ := safeexec.LookPath("tmux")
	return path
}

func (r *Run) tmux(ctx context.Context, args ...string) (string, error) {
	out, err := workspace.Detached(ctx, r.RepoDir, append([]string{"tmux"}, args...)...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fault.New(fault.Failed, "tmux %s: %s", args[0], strings.TrimSpace(string(exit.Stderr))).Try("check that tmux works here, or use --detach")
	}
	return strings.TrimSpace(string(out)), err
}

// startInPane starts the supervisor in a new tmux pane, and returns its pid. The user's command never passes through
// tmux: the supervisor reads it from the record.
func (r *Run) startInPane(ctx context.Context, _ *os.File) (int, error) {
	self, err := workspace.Background(ctx, r.RepoDir)
	if err != nil {
		return 0, err
	}
	var ways [][]string
	target := os.Getenv("TMUX_PANE")
	if os.Getenv("TMUX") == "" || r.hasOutlivedPane(ctx, target) {
		session := strings.ReplaceAll(strings.TrimSuffix("agent-wt-"+slug.Flatten(r.Team), "-"), ".", "_")
		target, r.Attach = "="+session+":", "tmux attach -t "+session
		create := []string{"new-session", "-s", session, "-n", r.Name, "-x", "200", "-y", "50"}
		// Try to create the session again at the end, since the team's last pane may close between two tries.
		ways = [][]string{create, {"split-window", "-t", target}, {"new-window", "-n", r.Name, "-t", target}, create}
	} else {
		session, err := r.tmux(ctx, "display-message", "-p", "-t", cmp.Or(target, ":"), "#{session_id}")
		if err != nil {
			return 0, err
		}
		ways = [][]string{{"split-window", "-t", cmp.Or(target, ":")}, {"new-window", "-n", r.Name, "-t", session + ":"}}
	}
	if r.offered, err = offerEnviron(self.Env); err != nil {
		return 0, err
	}
	r.EnvironPipe = r.offered.Name()
	if err := r.Save(); err != nil {
		return 0, err
	}
	for _, way := range ways {
		if way[0] == "split-window" && !r.hasRoom(ctx, way[2]) {
			continue
		}
		args := slices.Concat(way, []string{"-d", "-P", "-F", "#{pane_pid}", "--", self.Path, SuperviseCommand, r.Loc.Store.Dir, r.ID})
		if way[0] == "new-session" {
			// Nobody is attached to our session, so the user's destroy-unattached would end it at once.
			args = append(args, ";", "set-option", "-t", target, "destroy-unattached", "off")
		}
		var pid string
		pid, err = r.tmux(ctx, args...)
		if err == nil {
			return strconv.Atoi(pid)
		}
	}
	return 0, err
}

// hasOutlivedPane reports whether the pane of the task's caller has closed while the task was queued.
func (r *Run) hasOutlivedPane(ctx context.Context, pane string) bool {
	if r.DequeuedAt.IsZero() {
		return false
	}
	found, _ := r.tmux(ctx, "display-message", "-p", "-t", cmp.Or(pane, ":"), "#{pane_id}")
	return found == "" || pane != "" && found != pane
}

// setUpPane names the pane, makes room for the next, and has tmux copy its output to the log.
func (r *Run) setUpPane(ctx context.Context) {
	r.Pane, r.TmuxSocket = tmux.Own().ID, tmux.Own().Socket
	// tmux expands formats and times in this command.
	pipe := strings.NewReplacer("#", "##", "%", "%%").Replace("exec cat >> " + shellescape.Quote(LogFile(r.Loc.Store, r.ID)))
	_, err := r.tmux(ctx, "pipe-pane", "-t", r.Pane, pipe, ";", "select-pane", "-t", r.Pane, "-T", r.Name, ";", "select-layout", "-t", r.Pane, "tiled")
	if err != nil {
		r.Loc.Warn("%v", err)
	}
}

func (r *Run) hasRoom(ctx context.Context, target string) bool {
	var width, height, panes int
	answer, _ := r.tmux(ctx, "display-message", "-p", "-t", target, "#{window_width} #{window_height} #{window_panes}")
	_, err := fmt.Sscan(answer, &width, &height, &panes)
	return err == nil && tmux.HasRoom(width, height, panes)
}
