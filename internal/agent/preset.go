package agent

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// presets returns the built-in presets by name.
func presets() map[string]config.Agent {
	all := map[string]config.Agent{}
	for _, client := range Clients {
		if client.PresetName != "" {
			preset := client.Preset
			preset.Client = client.Name
			all[client.PresetName] = preset
		}
	}
	return all
}

// Names lists the built-in presets and the presets that the settings add.
func Names(settings *config.Loaded) []string {
	return lists.Sorted(slices.Collect(maps.Keys(presets())), slices.Collect(maps.Keys(settings.Agents)))
}

// Find returns a preset. Each key that [agents.NAME] sets replaces the built-in value.
func Find(settings *config.Loaded, name string) (config.Agent, error) {
	preset, own := presets()[name], settings.Agents[name]
	preset.Client = cmp.Or(own.Client, preset.Client)
	for list, changed := range map[*[]string][]string{
		&preset.Command: own.Command, &preset.Env: own.Env,
		&preset.Interactive: own.Interactive, &preset.Headless: own.Headless,
		&preset.ResumeInteractive: own.ResumeInteractive, &preset.ResumeHeadless: own.ResumeHeadless,
	} {
		if changed != nil {
			*list = changed
		}
	}
	switch {
	case len(preset.Command) > 0:
		return preset, nil
	case settings.Unapproved:
		const problem = "no agent is named %.40q, and those of %s are not approved"
		return preset, fault.New(fault.Untrusted, problem, name, config.CommittedFile).
			Try("read and approve them with 'git agent-wt trust'")
	}
	return preset, fault.New(fault.Usage, "no agent is named %.40q", name).
		Try("choose one of %s, or set agents.NAME.command", strings.Join(Names(settings), ", "))
}

// Start has the values for a preset's placeholders, and chooses among its modes.
type Start struct {
	Prompt, Notice, Session, Hooks string
	// Args are the user's own arguments. GitDirs are the directories that a commit writes to.
	Args, GitDirs          []string
	IsInteractive, Resumes bool
	// HadTerminal is true for a headless run that must get no more rights than its conversation had in a terminal.
	HadTerminal bool
	// IsSessionUnknown is true if the conversation to resume has an id that the client chose, and no hook has told it.
	IsSessionUnknown bool
}

func hasPrompt(word string) bool { return strings.Contains(word, "{prompt}") }

// ResumesWithPromptInTerminal reports whether the preset's resume-interactive has a place for a prompt.
func ResumesWithPromptInTerminal(preset config.Agent) bool {
	return slices.ContainsFunc(preset.ResumeInteractive, hasPrompt)
}

// mode picks the arguments that follow the preset's command. A conversation is resumed headless if there is
// a prompt and resume-interactive has no place for it.
func (s Start) mode(preset config.Agent) []string {
	switch {
	case s.Resumes && s.IsInteractive && (s.Prompt == "" || ResumesWithPromptInTerminal(preset)):
		return preset.ResumeInteractive
	case s.Resumes:
		return preset.ResumeHeadless
	case s.IsInteractive:
		return preset.Interactive
	}
	return preset.Headless
}

// CanResume reports whether the preset says how to continue a conversation in this mode.
func (s Start) CanResume(preset config.Agent) bool { return s.mode(preset) != nil }

// NamesSession reports whether the preset tells the client its session id in this mode.
func (s Start) NamesSession(preset config.Agent) bool {
	words := slices.Concat(preset.Command, s.mode(preset), preset.Env)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "{session}") })
}

// Expand returns the command and its environment, as NAME=VALUE pairs.
// Placeholders are replaced in one pass, so a prompt that contains a placeholder stays as it is.
func (s Start) Expand(preset config.Agent) (command, environ []string) {
	words := slices.Concat(preset.Command, s.mode(preset))

	if !slices.Contains(words, "{args}") {
		words = append(words, "{args}")
	}
	if !slices.ContainsFunc(words, hasPrompt) {
		words = append(words, "{prompt}")
	}
	replacer := strings.NewReplacer("{prompt}", s.Prompt, "{notice}", s.Notice, "{session}", s.Session, "{hooks}", s.Hooks)
	for _, word := range words {
		switch {
		case word == "{args}":
			command = append(command, s.Args...)
		case strings.Contains(word, "{git-dirs}"):
			for _, dir := range s.GitDirs {
				command = append(command, strings.ReplaceAll(word, "{git-dirs}", dir))
			}
		case s.Prompt != "" || !hasPrompt(word):
			command = append(command, replacer.Replace(word))
		}
	}
	for _, pair := range preset.Env {
		environ = append(environ, replacer.Replace(pair))
	}
	return command, environ
}

// NewSession returns a random UUID.
func NewSession() string {
	return fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x",
		rand.Uint32(), rand.Uint32()>>16, rand.Uint32()>>20, rand.Uint32()>>20, rand.Uint64()>>16)
}
