package agent

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// geminiTrustVariable overrules Gemini's own list of folders, when it is true or false.
const geminiTrustVariable = "GEMINI_CLI_TRUST_WORKSPACE"

// geminiFolders is trustedFolders.json: the user's answer for each folder.
type geminiFolders map[string]string

const geminiDistrusted = "DO_NOT_TRUST"

// answerFor returns the answer that applies to dir, or "". As in Gemini, the longest path decides.
func (folders geminiFolders) answerFor(dir string) string {
	longest := ""
	for path, answer := range folders {
		folder := path
		if answer == "TRUST_PARENT" {
			folder = filepath.Dir(path)
		}
		if dir != "" && len(path) > len(longest) && disk.Holds(disk.Canonical(folder), dir) {
			longest = path
		}
	}
	return folders[longest]
}

// passGeminiTrust gives the worktree the main checkout's trust or distrust, and reports whether it is trusted.
// Gemini trusts folders by path, so by itself it would ask about each new worktree.
func passGeminiTrust(c *Client, l *Launch, user []geminiFile) (bool, error) {
	presetSays := func(value string) bool { return slices.Contains(l.Preset.Env, geminiTrustVariable+"="+value) }
	switch said := os.Getenv(geminiTrustVariable); {
	case os.Getenv("GEMINI_RESTRICTED_MODE") == "true":
		return false, nil
	case l.hasFlag("--skip-trust") || slices.Contains(l.words(), "--skip-trust"):
		// The flag comes too late for the folder's settings, which have our hooks.
		l.addVariable(geminiTrustVariable, "true")
		return true, nil
	case presetSays("true") || presetSays("false"):
		return presetSays("true"), nil
	case said == "true" || said == "false":
		return said == "true", nil
	case !asksForTrust(user):
		return true, nil
	}
	var folders geminiFolders
	file := cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), geminiHome("trustedFolders.json"))
	if _, err := readGeminiJSON(file, &folders); err != nil {
		return false, err
	}
	own, inherited := folders.answerFor(l.Cwd), folders.answerFor(l.sameDirInMain())
	switch {
	case own == geminiDistrusted || inherited == geminiDistrusted:
		l.addVariable(geminiTrustVariable, "false")
		return false, nil
	case own == "" && inherited == "" && bringsGeminiFiles(c, l):
		return false, nil
	}
	l.addVariable(geminiTrustVariable, "true")
	return true, nil
}

func asksForTrust(files []geminiFile) bool {
	asks := true
	for _, file := range files {
		if enabled := file.Security.FolderTrust.Enabled; enabled != nil {
			asks = *enabled
		}
	}
	return asks
}

// bringsGeminiFiles reports whether trust would turn on anything of the project's, and not only our hooks.
func bringsGeminiFiles(c *Client, l *Launch) bool {
	for _, start := range []string{l.Cwd, l.sameDirInMain()} {
		for dir := start; ; dir = filepath.Dir(dir) {
			if hasGeminiFiles(c, dir) {
				return true
			}
			parent := filepath.Dir(dir)
			isInCheckout := disk.Within(l.Top, parent) || disk.Within(l.Main, parent)
			if !isInCheckout || parent == dir {
				break
			}
		}
	}
	return false
}

// hasGeminiFiles reports whether dir has a file that Gemini would read, apart from the ones that we have put there.
func hasGeminiFiles(c *Client, dir string) bool {
	for _, pattern := range []string{".gemini/*", ".agents", ".env", "GEMINI.md"} {
		for _, name := range filesIn(dir, pattern) {
			text, _ := disk.ReadText(filepath.Join(dir, name))
			isOnlyOurHooks := name == geminiSettings && text == string(c.hookSettings())
			if !isOnlyOurHooks && !strings.HasSuffix(name, "/.gitignore") {
				return true
			}
		}
	}
	return false
}
