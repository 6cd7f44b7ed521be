// Package tmux talks to the panes in which agents run. No text of a user or an agent becomes part of a tmux command.
package tmux

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/term"

	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// Pane is a pane of one server.
type Pane struct {
	Socket string `json:"socket"`
	ID     string `json:"id"`
}

// Own is the pane that this process runs in, or the zero value.
func Own() Pane {
	socket, _, _ := strings.Cut(os.Getenv("TMUX"), ",")
	if socket == "" {
		return Pane{}
	}
	return Pane{socket, os.Getenv("TMUX_PANE")}
}

func (p Pane) command(ctx context.Context, args ...string) *exec.Cmd {
	if p.Socket != "" {
		args = append([]string{"-S", p.Socket}, args...)
	}
	return proc.Command(ctx, "/", os.Environ(), append([]string{"tmux"}, args...)...)
}

func (p Pane) run(ctx context.Context, input string, args ...string) (string, error) {
	cmd := p.command(ctx, args...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		reason := cmp.Or(strings.TrimSpace(string(output)), err.Error())
		return "", fault.New(fault.Failed, "tmux %s: %s", args[0], reason).
			Try("check that the pane %s is still there", p.ID)
	}
	return string(output), nil
}

// describe returns what a format of tmux says about the pane. more is appended to the command.
func (p Pane) describe(ctx context.Context, format string, more ...string) (string, error) {
	return p.run(ctx, "", append([]string{"display-message", "-p", "-t", p.ID, format}, more...)...)
}

// Screen returns the text that the pane shows.
func (p Pane) Screen(ctx context.Context) (string, error) {
	return p.run(ctx, "", "capture-pane", "-p", "-t", p.ID)
}

// StyledScreen returns the text that the pane shows, with the sequences that set its colours and styles.
func (p Pane) StyledScreen(ctx context.Context) (string, error) {
	return p.run(ctx, "", "capture-pane", "-p", "-e", "-t", p.ID)
}

// Attach shows the pane. Outside its server, it returns when the user detaches.
func (p Pane) Attach(ctx context.Context) error {
	if _, err := p.run(ctx, "", "select-window", "-t", p.ID, ";", "select-pane", "-t", p.ID); err != nil {
		return err
	}
	if own := Own().Socket; own != "" && own == cmp.Or(p.Socket, own) {
		_, err := p.run(ctx, "", "switch-client", "-t", p.ID)
		return err
	}
	if p.wouldBeTooSmall(ctx) {
		if _, err := p.run(ctx, "", "resize-pane", "-Z", "-t", p.ID); err != nil {
			return err
		}
	}
	cmd := p.command(context.WithoutCancel(ctx), "attach-session", "-t", p.ID)
	cmd.Env = proc.Without(cmd.Env, "TMUX")
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return fault.New(fault.Failed, "tmux could not attach: %w", err).
			Try("run this on a terminal; 'git agent-wt logs -f' needs none")
	}
	return nil
}

// The least size at which an agent's screen can be read.
const leastWidth, leastHeight = 80, 20

// wouldBeTooSmall reports whether the pane would be too small to read once its window takes the size of our terminal.
func (p Pane) wouldBeTooSmall(ctx context.Context) bool {
	var width, height, windowWidth, windowHeight, isZoomed int
	answer, _ := p.describe(ctx, "#{pane_width} #{pane_height} #{window_width} #{window_height} #{window_zoomed_flag}")
	_, scanErr := fmt.Sscan(answer, &width, &height, &windowWidth, &windowHeight, &isZoomed)
	columns, rows, sizeErr := term.GetSize(int(os.Stdout.Fd()))
	if scanErr != nil || sizeErr != nil || isZoomed == 1 {
		return false
	}
	return width*columns < leastWidth*windowWidth || height*rows < leastHeight*windowHeight
}

// HasRoom reports whether a tiled window can take one more pane, and keep every pane large enough to read.
func HasRoom(width, height, panes int) bool {
	rows, columns := 1, 1
	for rows*columns <= panes {
		if rows == columns {
			rows++
		} else {
			columns++
		}
	}
	return (width+1)/columns-1 >= leastWidth && (height+1)/rows-1 >= leastHeight
}
