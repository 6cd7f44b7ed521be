package agent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/state/config"
)

// Launch is one start of an agent by run --agent.
//
// A client's flags tend to replace the user's settings instead of adding to them. So before the preset is
// expanded, the client's prepare function reads those settings, and changes the launch to keep them in force.
type Launch struct {
	Start
	Preset config.Agent
	// Main is the main checkout, and Top is the agent's worktree. Each is "" when there is none.
	Main, Top string
	// Cwd is the directory in which the agent starts.
	Cwd string
	// FilesDir holds the files that we hand to clients. All runs share it.
	FilesDir string
	// Input is the text for a headless agent's standard input.
	Input string
	// Warnings tell the user what of ours is off, or which of their settings do not apply.
	Warnings []string
}

// Command returns the agent's command, and the NAME=VALUE pairs to add to its environment.
func (l *Launch) Command() (command, environ []string, err error) {
	if client := Named(l.Preset.Client); client != nil && client.prepare != nil {
		if err := client.prepare(client, l); err != nil {
			return nil, nil, err
		}
	}
	command, environ = l.Expand(l.Preset)
	return command, environ, nil
}

// withoutHooks says what the user loses when a client does not run our hooks.
const withoutHooks = "no checkpoint is taken before a command, and activity comes from the agent's output"

func (l *Launch) warn(format string, args ...any) {
	l.Warnings = append(l.Warnings, fmt.Sprintf(format, args...))
}

// words returns the preset's words for this launch, with their placeholders.
func (l *Launch) words() []string { return slices.Concat(l.Preset.Command, l.mode(l.Preset)) }

// replaceWord puts other words, or none, in the place of one of the preset's words.
func (l *Launch) replaceWord(word string, others ...string) {
	p := &l.Preset
	for _, list := range []*[]string{&p.Command, &p.Interactive, &p.Headless, &p.ResumeInteractive, &p.ResumeHeadless} {
		if at := slices.Index(*list, word); at >= 0 {
			*list = slices.Concat((*list)[:at], others, (*list)[at+1:])
		}
	}
}

// addVariable sets a variable in the agent's environment.
func (l *Launch) addVariable(name, value string) {
	l.Preset.Env = slices.Concat(l.Preset.Env, []string{name + "=" + value})
}

// hasFlag reports whether the user's own words have one of the flags, alone or as FLAG=VALUE.
func (l *Launch) hasFlag(flags ...string) bool {
	return slices.ContainsFunc(l.Args, func(word string) bool {
		name, _, _ := strings.Cut(word, "=")
		return slices.Contains(flags, name)
	})
}

// flagValues returns the values of a flag among words, in order. names are its long and its one-letter form.
func flagValues(words []string, names ...string) (values []string) {
	for at, word := range words {
		for _, name := range names {
			rest, found := strings.CutPrefix(word, name)
			isShort := !strings.HasPrefix(name, "--")
			switch {
			case word == name && at+1 < len(words):
				values = append(values, words[at+1])
			case found && rest != "" && (isShort || rest[0] == '='):
				values = append(values, strings.TrimPrefix(rest, "="))
			}
		}
	}
	return values
}

// takeFlag takes a flag out of the user's own words, and returns its values in order.
// It knows the spellings FLAG=VALUE and FLAG VALUE.
func (l *Launch) takeFlag(flag string) (values []string) {
	var rest []string
	for at := 0; at < len(l.Args); at++ {
		word := l.Args[at]
		if value, found := strings.CutPrefix(word, flag+"="); found {
			values = append(values, value)
		} else if word == flag && at+1 < len(l.Args) {
			at++
			values = append(values, l.Args[at])
		} else {
			rest = append(rest, word)
		}
	}
	l.Args = rest
	return values
}
