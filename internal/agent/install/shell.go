package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// Startup is a shell's startup file, and the line that loads shell-init from it.
type Startup struct{ Shell, Path, Line string }

// StartupOf finds the file that a new terminal's shell reads. program is the value of SHELL, and system is a GOOS.
// It returns nil for a shell that shell-init does not know.
func StartupOf(ctx context.Context, program, system string) (*Startup, error) {
	shell := filepath.Base(program)
	s := &Startup{Shell: shell, Line: `eval "$(git agent-wt shell-init ` + shell + `)"`}
	switch shell {
	case "bash":
		s.Path = bashStartup(system)
		if filepath.Base(s.Path) == ".profile" { // other shells read this file too
			s.Line = `[ -z "${BASH_VERSION-}" ] || ` + s.Line
		}
	case "zsh":
		// Only zsh knows ZDOTDIR, since .zshenv may set it without exporting it.
		const script = `printf '\0%s\0' "${ZDOTDIR:-$HOME}"`
		output, err := proc.Command(ctx, "", os.Environ(), program, "-c", script).Output()
		fields := strings.Split(string(output), "\x00")
		if err != nil || len(fields) < 3 {
			return nil, errors.Join(errors.New("zsh did not say where its .zshrc is"), err)
		}
		s.Path = filepath.Join(fields[len(fields)-2], ".zshrc")
	case "fish":
		s.Path = filepath.Join(disk.XDG("XDG_CONFIG_HOME", ".config"), "fish", "config.fish")
		s.Line = "git agent-wt shell-init fish | source"
	default:
		return nil, nil
	}
	return s, nil
}

// bashStartup returns bash's startup file. A Mac's terminals start a login shell, which reads the first profile
// that exists, and reads .bashrc only if that profile says so.
func bashStartup(system string) string {
	rc := disk.ExpandHome("~/.bashrc")
	if system != "darwin" {
		return rc
	}
	for _, name := range []string{"~/.bash_profile", "~/.bash_login", "~/.profile"} {
		profile := disk.ExpandHome(name)
		if !disk.Exists(profile) {
			continue
		}
		text, _ := disk.ReadText(profile) // IsConnected reports a file that cannot be read
		if hasCommand(text, `(source|\.) +\S*/\.bashrc\b`) && !hasCommand(text, loadsUs) {
			return rc
		}
		return profile
	}
	return disk.ExpandHome("~/.bash_profile")
}

const loadsUs = `agent-wt["']?\s+shell-init`

// hasCommand reports whether a script matches a pattern outside its comments.
func hasCommand(script, pattern string) bool {
	return regexp.MustCompile(`(?m)^[^#\n]*` + pattern).MatchString(script)
}

// IsConnected reports whether the file loads shell-init already. It fails for a file that Connect must leave alone.
func (s *Startup) IsConnected() (bool, error) {
	data, err := disk.ReadLimited(s.Path)
	switch {
	case disk.Absent(err) && disk.Exists(s.Path):
		return false, fmt.Errorf("%s is a symbolic link to nothing", s.Path)
	case disk.Absent(err):
		return false, nil
	case err != nil:
		return false, err
	case bytes.IndexByte(data, 0) >= 0:
		return false, fmt.Errorf("%s is not UTF-8 text", s.Path)
	}
	text, err := disk.DecodeText(s.Path, data)
	return hasCommand(text, loadsUs), err
}

// Connect adds the line, unless it is there. It only appends, so the file keeps its text, its links and its mode.
func (s *Startup) Connect() error {
	if isConnected, err := s.IsConnected(); isConnected || err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.Path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(s.Path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	// The line stands after a comment of its own, so an unfinished last line cannot run into it.
	_, err = file.WriteString("\n# The awt command, and completion for git agent-wt.\n" + s.Line + "\n")
	return errors.Join(err, file.Close())
}
