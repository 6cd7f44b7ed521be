package clienthook

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// codexConfig edits Codex's TOML as text, since no encoder keeps comments.
// Every edit is then decoded, and must mean exactly what was intended.
type codexConfig struct{ root string }

// tomlTable is a document of unknown shape.
type tomlTable = map[string]any

const (
	serversKey = "mcp_servers"
	variables  = `env_vars = ["XDG_CONFIG_HOME", "XDG_STATE_HOME", "SSH_AUTH_SOCK"]`
	// firstVariables is what the first release wrote.
	firstVariables = `env_vars = ["XDG_CONFIG_HOME", "XDG_STATE_HOME"]`
	sandboxKey     = "sandbox_workspace_write"
	rootsKey       = "writable_roots"

	// Codex gives a tool 60 s, which a post-create hook may well need, and filters the server's environment.
	serverTable = "[" + serversKey + "." + serverName + `]
command = "git"
args = ["agent-wt", "mcp"]
` + variables + `
tool_timeout_sec = 600
`
	// The decoder takes quadratic time over nested keys and tables.
	maxNesting = 3000
)

func (c codexConfig) install(text string) (string, error) {
	const before = `args = ["agent-wt", "mcp"]` + "\n"
	text = strings.Replace(text, before+firstVariables, before+variables, 1)

	want, err := decodeTOML(text)
	if err != nil {
		return "", err
	}
	if servers := subtable(want, serversKey); servers[serverName] == nil {
		ours, _ := decodeTOML(serverTable)
		servers[serverName] = subtable(ours, serversKey)[serverName]
		text = appendTable(text, serverTable)
	}
	sandbox := subtable(want, sandboxKey)
	if roots, listed := sandbox[rootsKey].([]any); c.root != "" && !slices.Contains(roots, any(c.root)) {
		sandbox[rootsKey] = append([]any{c.root}, roots...)
		line := rootsKey + " = [" + quote(c.root) + "]\n"
		if list := locate(text, `^[ \t]*(\w+\.)?`+rootsKey+`[ \t]*=[ \t]*\[`); listed && list != nil {
			text = text[:list[1]] + quote(c.root) + ", " + text[list[1]:]
		} else if header := locate(text, headerPattern(sandboxKey)); header != nil {
			text = text[:header[1]] + line + text[header[1]:]
		} else {
			text = appendTable(text, "["+sandboxKey+"]\n"+line)
		}
	}
	return text, means(text, want)
}

func (c codexConfig) uninstall(text string) (string, error) {
	want, err := decodeTOML(text)
	if err != nil {
		return "", err
	}
	edited, sandbox := text, subtable(want, sandboxKey)
	if roots, _ := sandbox[rootsKey].([]any); c.root != "" && slices.Contains(roots, any(c.root)) {
		root := regexp.QuoteMeta(quote(c.root))
		sandbox[rootsKey] = slices.DeleteFunc(roots, func(each any) bool { return each == c.root })
		if line := locate(edited, `^`+rootsKey+` = \[`+root+`\][ \t]*\r?\n`); line != nil {
			delete(sandbox, rootsKey)
			edited = edited[:line[0]] + edited[line[1]:]
			if len(sandbox) == 0 {
				edited = dropTable(edited, sandboxKey)
			}
		} else if element := locate(edited, root+`([ \t]*, ?)?`); element != nil {
			edited = edited[:element[0]] + edited[element[1]:]
		}
	}
	if servers := subtable(want, serversKey); servers[serverName] != nil {
		delete(servers, serverName)
		edited = dropTable(edited, serversKey+`\."?`+serverName+`"?(\.[^\]\n]+)?`)
	}
	if edited != text && strings.TrimSpace(edited) == "" {
		edited = ""
	}
	return edited, means(edited, want)
}

func locate(text, pattern string) []int {
	return regexp.MustCompile("(?m)" + pattern).FindStringIndex(text)
}

func headerPattern(name string) string { return `^[ \t]*\[[ \t]*` + name + `[ \t]*\][^\n]*\n` }

func appendTable(text, table string) string {
	if text != "" {
		text += "\n"
	}
	return text + table
}

// dropTable takes out the tables whose names match, each with the blank line before it. Lines of comment stay.
func dropTable(text, name string) string {
	header := regexp.MustCompile(headerPattern(name))
	var kept []string
	dropping := false
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(line)
		if strings.HasPrefix(bare, "[") {
			dropping = header.MatchString(line)
			if last := len(kept) - 1; dropping && last >= 0 && strings.TrimSpace(kept[last]) == "" {
				kept = kept[:last]
			}
		}
		if !dropping || bare == "" || strings.HasPrefix(bare, "#") {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "")
}

func decodeTOML(text string) (tomlTable, error) {
	if strings.Count(text, ".")+strings.Count(text, "{")+strings.Count(text, "[") > maxNesting {
		return nil, fmt.Errorf("it has more than %d dots and brackets", maxNesting)
	}
	document := tomlTable{}
	if _, err := toml.Decode(text, &document); err != nil {
		return nil, errors.New("it is not valid TOML: " + strings.TrimPrefix(err.Error(), "toml: "))
	}
	return document, nil
}

// subtable returns the table at key, and makes it if need be. For a key of
// another type it returns one that is not in the document, so that no edit can agree with it.
func subtable(document tomlTable, key string) tomlTable {
	table, ok := document[key].(tomlTable)
	if !ok {
		table = tomlTable{}
	}
	if document[key] == nil {
		document[key] = table
	}
	return table
}

// means fails unless text decodes to want.
func means(text string, want tomlTable) error {
	got, err := decodeTOML(text)
	if err == nil {
		subtable(got, serversKey)
		subtable(got, sandboxKey)
	}
	if err != nil || fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) { // unlike DeepEqual, this takes nan for nan
		return fmt.Errorf("it spells %s or %s in a way that an edit would disturb", serversKey, sandboxKey)
	}
	return nil
}
