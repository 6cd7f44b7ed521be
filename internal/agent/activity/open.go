package activity

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// stillOpen returns the questions that have not been answered, with the one on the screen first.
//
// Most clients fire no hook between a question and the end of the command that it allowed. So the screen decides
// where we can read it, and elsewhere the client's processes do.
func (r *Report) stillOpen() []Asked {
	if len(r.Questions) == 0 {
		return nil
	}
	var screen agent.Screen
	if r.OwnsPane || r.Pane.ID != "" && len(r.Questions) > 1 {
		screen = r.look()
	}
	if r.OwnsPane && screen.HasInput() {
		return nil
	}
	shown := shownIn(screen, r.Questions)
	if shown < 0 {
		return r.notRunning(notPassed(r.Questions))
	}
	others := slices.Delete(slices.Clone(r.Questions), shown, shown+1)
	return append([]Asked{r.Questions[shown]}, r.notRunning(notPassed(others))...)
}

// look reads the client's screen. The result is unknown if tmux does not answer soon.
func (r *Report) look() agent.Screen {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	styled, _ := r.Pane.StyledScreen(ctx)
	return r.client().ReadScreen(styled)
}

// shownIn returns the index of the question that a menu is about, or -1. One command may be part of another,
// so the longest counts.
func shownIn(menu agent.Screen, questions []Asked) int {
	text := agent.Squeeze(cmp.Or(menu.Command, menu.Text))
	shown, length := -1, 0
	for at, open := range questions {
		subject := agent.Squeeze(open.Subject)
		if filepath.IsAbs(subject) && menu.Command == "" { // a menu may leave out a file's directory
			subject = filepath.Base(subject)
		}
		if len(subject) > length && strings.Contains(text, subject) {
			shown, length = at, len(subject)
		}
	}
	return shown
}

// notRunning leaves out each request for a command that the client has started since it asked.
func (r *Report) notRunning(questions []Asked) []Asked {
	// A question with an id needs no such proof, since its answer fires a hook.
	isCommand := func(open Asked) bool { return open.IsPermission && open.ID == "" && open.Subject != "" }
	if !slices.ContainsFunc(questions, isCommand) || r.Process.Life() != proc.Alive {
		return questions
	}
	children := proc.Descendants(r.Process.PID)
	return slices.DeleteFunc(questions, func(open Asked) bool {
		return isCommand(open) && slices.ContainsFunc(children, func(child proc.ID) bool {
			return child.Start >= open.HookStart && runs(proc.Arguments(child.PID), open.Subject)
		})
	})
}

// runs reports whether a process with those arguments runs exactly that command line. Codex gives the line to a
// shell, which may become the line's last command. Claude Code has its shell evaluate the line, and Gemini puts it in
// a subshell.
func runs(arguments []string, command string) bool {
	if len(arguments) == 0 {
		return false
	}
	script := arguments[len(arguments)-1]
	isScript := len(arguments) > 2 && slices.Contains([]string{"-c", "-lc"}, arguments[len(arguments)-2])
	words := strings.Join(arguments, " ")
	isLastCommand := words == command || strings.HasSuffix(command, "&& "+words) || strings.HasSuffix(command, "; "+words)
	return isScript && script == command || isLastCommand ||
		strings.Contains(script, "eval "+shellescape.Quote(command)+" ") ||
		strings.Contains(script, "eval '"+command+"' ") ||
		strings.Contains(script, " EXIT\n"+command+"\n)")
}
