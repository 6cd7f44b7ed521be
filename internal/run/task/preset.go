package task

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/cli/safeexec"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Preset records which agent run --agent starts, and with what prompt.
type Preset struct {
	Name   string `json:"name"`
	Prompt string `json:"prompt"`
	// Asked is the user's last prompt, if this attempt has none, or has a message that we have worded.
	Asked string `json:"asked,omitempty"`
	// Args are the user's own arguments for the agent.
	Args          []string `json:"args,omitempty"`
	Session       string   `json:"session"`
	IsInteractive bool     `json:"interactive"`
	Resumes       bool     `json:"resumes,omitempty"`
	// HasStarted is set even if the agent ended too soon for its process to be recorded.
	HasStarted bool `json:"started,omitempty"`
	// IsSessionUnknown is true while Session is neither an id that the agent was given, nor one that it has reported.
	IsSessionUnknown bool `json:"sessionUnknown,omitempty"`
	// HadTerminal is set while a conversation that the user last ran in a terminal is continued on their behalf.
	HadTerminal bool `json:"hadTerminal,omitempty"`
}

func (p *Preset) hadTerminal() bool { return p.IsInteractive || p.HadTerminal }

// UntrustedError is why no agent starts in a worktree whose code the user has not approved.
func UntrustedError(name string) error {
	const problem = "%s has a pull request's code, whose settings could make the agent run anything"
	return fault.New(fault.Untrusted, problem, name).Try("once you have read it, pass --setup")
}

// ConversationFile is the file with the session id that a task's agent has reported through its hooks.
func ConversationFile(s store.Store, id string) string { return s.Path("tasks", id+".conversation") }

// check makes sure that the agent can be started, and returns its program.
func (p *Preset) check(w *workspace.Workspace, isolation Isolation) ([][]byte, error) {
	preset, err := agent.Find(w.Settings, p.Name)
	start := agent.Start{Prompt: p.Prompt, IsInteractive: p.IsInteractive, Resumes: p.Resumes}
	switch {
	case err != nil:
		return nil, err
	case isolation == Remote:
		return nil, usage("--agent starts an agent on this machine; for a host, give its command after --")
	case p.Prompt == "" && !p.IsInteractive:
		return nil, usage("without a terminal, the agent needs a --prompt")
	case p.Resumes && !start.CanResume(preset):
		return nil, fault.New(fault.BadConfig, "agents.%s does not say how to continue a conversation", p.Name).
			Try("set its resume-headless, and its resume-interactive for an agent that starts in a terminal")
	}
	if program := preset.Command[0]; filepath.Base(program) == program {
		if _, err := safeexec.LookPath(program); err != nil {
			return nil, fault.New(fault.CannotStart, "%s is not on PATH", program).Try("install it, or set agents.%s.command", p.Name)
		}
	}
	return Words(preset.Command[:1]), nil
}

// expandPreset makes the agent's command, once its worktree is set up.
func (r *Run) expandPreset(ctx context.Context) error {
	if r.Preset == nil {
		return nil
	}
	w, err := r.Loc.Load(ctx)
	if err != nil {
		return err
	}
	preset, err := agent.Find(w.Settings, r.Preset.Name)
	if err != nil {
		return err
	}
	launch := agent.Launch{Preset: preset, Main: w.Main, Cwd: r.Cwd, FilesDir: w.Store.Path("clients")}
	launch.Start = agent.Start{
		Prompt: r.Preset.Prompt, Notice: r.Notice, Session: r.Preset.Session, Args: r.Preset.Args,
		IsInteractive: r.Preset.IsInteractive, Resumes: r.Preset.Resumes, IsSessionUnknown: r.Preset.IsSessionUnknown,
		HadTerminal: r.Preset.HadTerminal,
	}
	if !launch.Resumes {
		if err := disk.Remove(ConversationFile(w.Store, r.ID)); err != nil { // of a session that came to nothing
			return err
		}
		r.Preset.IsSessionUnknown = !launch.NamesSession(preset)
	}
	if r.isolated() {
		wt, err := r.FindWorktree(r.Loc)
		if err != nil {
			return err
		}
		if wt.Untrusted {
			return UntrustedError(wt.Name)
		}
		launch.Top = wt.Path
		if wt.GitDir != "" {
			launch.GitDirs = gitdir.WrittenByCommit(wt.GitDir, w.Repo.CommonDir)
		}
	}
	command, environ, err := launch.Command()
	if err != nil {
		return err
	}
	for _, warning := range launch.Warnings {
		w.Warn("%s", warning)
	}
	r.Command, r.Env, r.Input = Words(command), environ, launch.Input
	return r.Save()
}

// continuePreset makes resume continue the agent's conversation, for a task that was started with run --agent.
func (r *Run) continuePreset(w *workspace.Workspace, options ResumeOptions) (err error) {
	switch {
	case r.Preset == nil && options.Prompt != "":
		return fault.New(fault.Usage, "%s was not started with --agent, so it has no conversation", r.Name).Try("give its command after --")
	case r.Preset == nil:
		return nil
	case options.Prompt == "" && len(options.Command) > 0:
		r.Preset, r.Env = nil, nil
		return nil
	}
	p := *r.Preset
	p.HadTerminal = options.KeepsRights && p.hadTerminal()
	p.IsInteractive = options.Mode == InTmux || options.Mode == Foreground && options.HasTerminal
	if len(options.Command) > 0 {
		p.Args = options.Command
	}
	told := gitdir.Line(ConversationFile(r.Loc.Store, r.ID), "")
	p.Session = cmp.Or(told, p.Session)
	p.IsSessionUnknown = p.IsSessionUnknown && told == ""
	p.Resumes = r.hasConversation(w)
	p.Asked = ""
	if p.Resumes && (options.Prompt == "" || options.KeepsRights) {
		p.Asked = cmp.Or(r.Preset.Asked, p.Prompt)
	}
	// A message that was cut off in the queue has not reached the agent. A restart has chosen its prompt already.
	hasUnsentMessage := r.Preset.Resumes && !r.Started && r.isUnfinished(w.Store) && !options.isRestart
	switch {
	case hasUnsentMessage:
		p.Prompt = strings.TrimSpace(p.Prompt + "\n\n" + options.Prompt)
	case p.Resumes:
		p.Prompt = options.Prompt
	default:
		p.Session, p.HasStarted = agent.NewSession(), false
		p.Prompt = strings.TrimSpace(p.Prompt + "\n\n" + options.Prompt)
	}
	if p.Prompt == "" && !p.IsInteractive {
		p.Prompt = "Continue."
	}
	r.Preset = &p
	r.Command, err = p.check(w, r.Isolation)
	return err
}
