package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// handGeminiPolicy writes our policy to a file. Since --policy replaces the policies in the user's settings, it also
// passes each of those, ahead of ours.
func handGeminiPolicy(l *Launch, policy string, files []geminiFile) error {
	var paths []string
	for _, file := range files {
		for _, path := range file.PolicyPaths {
			path = expandGeminiVariables(path)
			// A relative path may name a file that only the main checkout has.
			if inMain := disk.From(l.sameDirInMain(), path); !filepath.IsAbs(path) && disk.Exists(inMain) {
				paths = append(paths, inMain)
			}
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		paths = []string{"~/.gemini/policies"}
	}
	if l.hasFlag("--policy") { // the user's words replace their settings
		paths = nil
	}
	// The file is named for its directory, so that the next worktree there uses it again.
	l.Hooks = filepath.Join(l.FilesDir, "gemini-"+disk.TextDigest(l.Cwd)[:16]+".toml")
	if strings.Contains(strings.Join(paths, "")+l.Hooks, ",") {
		l.warn("Gemini's --policy takes no path with a comma, so the agent may not edit or commit unasked")
		l.replaceWord(geminiPolicyWord)
		return nil
	}
	for _, path := range lists.Distinct(paths...) {
		l.Args = slices.Concat(l.Args, []string{"--policy=" + path})
	}
	return disk.WriteAtomic(l.Hooks, []byte(policy))
}

// expandGeminiVariables replaces $NAME, ${NAME} and ${NAME:-DEFAULT}, as Gemini does in its settings.
func expandGeminiVariables(text string) string {
	return os.Expand(text, func(reference string) string {
		name, fallback, hasFallback := strings.Cut(reference, ":-")
		if value, isSet := os.LookupEnv(name); isSet {
			return value
		}
		if hasFallback {
			return fallback
		}
		return "$" + name
	})
}

// geminiRules returns a rule for each tool.
func geminiRules(tools []string, decision string, priority int) string {
	var rules strings.Builder
	for _, tool := range tools {
		fmt.Fprintf(&rules, "[[rule]]\ntoolName = %s\ndecision = %q\npriority = %d\n\n", Quote(tool), decision, priority)
	}
	return rules.String()
}

// geminiExtensionRules repeats the rules with which extensions refuse or ask. Gemini ranks an extension's
// policy below any file of --policy, so our leave would overrule it.
func geminiExtensionRules() (string, error) {
	var limits struct {
		Rules []tomlTable `toml:"rule"`
	}
	dir := geminiHome("extensions")
	for _, name := range filesIn(dir, "*/policies/*.toml") {
		text, err := disk.ReadText(filepath.Join(dir, name))
		if err != nil {
			return "", err
		}
		var policy struct{ Rule []tomlTable }
		_, _ = toml.Decode(text, &policy) // Gemini skips a file that does not parse
		for _, rule := range policy.Rule {
			if rule["decision"] != "allow" {
				rule["priority"] = 0
				limits.Rules = append(limits.Rules, rule)
			}
		}
	}
	text, err := toml.Marshal(limits)
	return string(text) + "\n", err
}

// geminiOwnWork returns the rules that allow edits below top, and commits. They leave the mode plan as it is.
func geminiOwnWork(top string) string {
	const format = `[[rule]]
toolName = ["write_file", "replace"]
argsPattern = %s
decision = "ask_user"
priority = 0
modes = ["default"]

[[rule]]
toolName = ["write_file", "replace"]
argsPattern = %s
decision = "allow"
priority = 0
modes = ["default"]

[[safety_checker]]
toolName = ["write_file", "replace"]
priority = 0
modes = ["default"]
checker = {type = "in-process", name = "allowed-path", required_context = ["environment"]}

[[rule]]
toolName = "run_shell_command"
commandPrefix = ["git add", "git commit", "git status"]
decision = "allow"
priority = 0
modes = ["default", "autoEdit"]

[[rule]]
toolName = "run_shell_command"
commandRegex = %s
decision = "allow"
priority = 0
modes = ["default", "autoEdit"]
`
	// The patterns match the arguments as JSON. Gemini takes neither a lookahead nor a group that repeats.
	// Other options of diff and log can write or read a file anywhere.
	const word = `(?: (?:--cached|--staged|--stat|--name-only|--oneline|-p|-n|-?[0-9]+|HEAD)|)`
	looks := `git (?:diff|log)` + strings.Repeat(word, 6) + `"`
	// The rule for a path that goes up comes first, and so wins.
	const goesUp = `\x00"file_path":"(?:[^"]*/|)\.\.`
	prefix := regexp.QuoteMeta(strings.Trim(Quote(top), `"`))
	below := `\x00"file_path":"(?:` + prefix + `/|)[^/"\\][^"\\]*"`
	return fmt.Sprintf(format, Quote(goesUp), Quote(below), Quote(looks))
}
