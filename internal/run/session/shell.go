package session

import (
	"cmp"
	"context"
	"os"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// Init returns the definition of the shell function awt. The function reads each move from a temporary file, so that
// the command's other output is never run as code.
func Init(shell string) string {
	if shell == "fish" {
		return `function awt --description 'git agent-wt, which can also move this shell'
    # Git would take --help for a request of the man page.
    if test "$argv[1]" = --help
        set argv[1] help
    end
    if not contains -- "$argv[1]" enter exit merge remove rm watch
        command git agent-wt $argv
        return
    end
    set -l script (mktemp); or return
    command git agent-wt $argv[1] --shell=fish --shell-pid=$fish_pid --shell-script=$script $argv[2..-1]
    set -l code $status
    source $script
    command rm -f -- $script
    return $code
end
`
	}
	return `awt() {
  case ${1-} in
    enter | exit | merge | remove | rm | watch) ;;
    --help) command git agent-wt help; return ;;
    *) command git agent-wt "$@"; return ;;
  esac
  local awt_script awt_code=0
  awt_script=$(mktemp) || return
  command git agent-wt "$1" --shell=` + shell + ` --shell-pid=$$ --shell-script="$awt_script" "${@:2}" || awt_code=$?
  . "$awt_script"
  command rm -f -- "$awt_script"
  return "$awt_code"
}
`
}

// Script returns the commands with which a shell makes the move.
func (m *Move) Script(shell string) string {
	quote, cd, export, assign, unset := shellescape.Quote, "builtin cd -- ", "export ", "=", "unset "
	if shell == "fish" {
		escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
		quote = func(text string) string { return "'" + escape.Replace(text) + "'" }
		cd = "cd "
		export = "set -gx "
		assign = " "
		unset = "set -eg "
	}
	var script strings.Builder
	for _, setting := range m.Environment {
		if setting.Value == nil {
			script.WriteString(unset + setting.Name + "\n")
		} else {
			script.WriteString(export + setting.Name + assign + quote(*setting.Value) + "\n")
		}
	}
	return script.String() + cd + quote(m.Cwd) + "\n"
}

// OpenShell runs the user's shell in the worktree, until they leave it.
func (m *Move) OpenShell(ctx context.Context) error {
	environ := git.Environ()
	for _, setting := range m.Environment {
		environ = proc.Without(environ, setting.Name)
		if setting.Value != nil {
			environ = append(environ, setting.Name+"="+*setting.Value)
		}
	}
	cmd := proc.Command(context.WithoutCancel(ctx), m.Cwd, environ, cmp.Or(os.Getenv("SHELL"), proc.Shell("")[0]))
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	job, err := proc.StartJob(cmd)
	if err != nil {
		return fault.New(fault.Failed, "cannot open a shell: %w", err).Try("set SHELL to one; the worktree is at %s", m.Path)
	}
	_, err = job.Wait()
	return err
}
