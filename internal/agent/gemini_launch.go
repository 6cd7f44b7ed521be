package agent

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// geminiPolicyWord hands Gemini our policy. It comes after the user's policies, since the first of two rules
// with the same priority wins.
const geminiPolicyWord = "--policy={hooks}"

// prepareGemini lets the agent edit and commit by a policy of the lowest priority, so that each of the user's
// rules wins. The mode auto_edit is no alternative: it also allows web_fetch, and a shell's redirects.
func prepareGemini(c *Client, l *Launch) error {
	if err := chooseGeminiSession(l); err != nil {
		return err
	}
	files, err := readGeminiUserFiles()
	if err != nil {
		return err
	}
	isTrusted, err := passGeminiTrust(c, l, files)
	if err != nil {
		return err
	}
	if !isTrusted {
		l.warn("Gemini does not trust %s, so our hooks and our leave to edit and commit are off", l.sameDirInMain())
		l.replaceWord(geminiPolicyWord)
		return nil
	}
	main, err := readGeminiFile(filepath.Join(l.sameDirInMain(), geminiSettings))
	if err != nil {
		return err
	}
	own, err := placeGeminiSettings(c, l, main)
	if err != nil {
		return err
	}
	if main.General.DefaultApprovalMode == "plan" && !l.hasFlag("--approval-mode", "--yolo", "-y") {
		l.Args = slices.Concat([]string{"--approval-mode=plan"}, l.Args)
	}

	policy := geminiRules(lists.Except(main.Tools.Exclude, own.Tools.Exclude), "deny", 400) +
		geminiRules(lists.Except(main.Tools.ConfirmationRequired, own.Tools.ConfirmationRequired), "ask_user", 350)
	missing := main.limitsMissingFrom(own)
	switch {
	case len(missing) > 0:
		l.warn("the worktree lacks the main checkout's %s in %s, "+
			"so the agent may not edit or commit unasked; commit that file",
			strings.Join(missing, ", "), geminiSettings)
	case !slices.Contains(flagValues(l.Args, "--approval-mode"), "default"):
		extensions, err := geminiExtensionRules()
		if err != nil {
			return err
		}
		policy += extensions + geminiOwnWork(cmp.Or(l.Top, l.Cwd))
	}
	warnOfGeminiIgnore(l)
	return handGeminiPolicy(l, policy, append(files, own, main))
}

// chooseGeminiSession lets a conversation that ran without our hooks be resumed. Gemini keeps conversations by
// directory, so outside a worktree the latest may well be one of the user's own.
func chooseGeminiSession(l *Launch) error {
	if !l.Resumes || !l.IsSessionUnknown {
		return nil
	}
	if l.Top == "" {
		return fault.New(fault.Usage, "no hook has told us which of Gemini's conversations is this task's").
			Try("find it with 'gemini --list-sessions', and continue it with 'gemini --resume'")
	}
	l.warn("no hook has told us the id of Gemini's conversation, so it continues the latest one in this worktree")
	l.Session = "latest"
	return nil
}

// placeGeminiSettings puts our hooks in the worktree, since Gemini has no flag for hooks. A worktree without settings
// gets the main checkout's, with the hooks added. It returns the settings that the agent then has.
func placeGeminiSettings(c *Client, l *Launch, main geminiFile) (geminiFile, error) {
	file := filepath.Join(l.Cwd, geminiSettings)
	text, err := main.withHooks(c)
	if err != nil {
		return geminiFile{}, err
	}
	if disk.Within(l.Top, l.Cwd) {
		if err := placeIgnored(l.Cwd, geminiSettings, text); err != nil {
			return geminiFile{}, err
		}
	}
	if !HasHooks(file) && !HasHooks(geminiHome("settings.json")) {
		l.warn("%s lacks our hooks, so none runs before Gemini's commands; "+
			"run 'git agent-wt install gemini --user'", geminiSettings)
	}
	return readGeminiFile(file)
}

func warnOfGeminiIgnore(l *Launch) {
	const name = ".geminiignore"
	main, _ := disk.ReadText(filepath.Join(l.sameDirInMain(), name))
	own, _ := disk.ReadText(filepath.Join(l.Cwd, name))
	if main != "" && main != own {
		l.warn("the main checkout's %s does not apply in the worktree; commit it, or add it to setup.copy", name)
	}
}
