package install

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/agent-wt/git-agent-wt/internal/agent"
)

// tomlEntries edits a TOML file as text, since no encoder keeps comments.
// Every edit is then decoded, and must mean exactly what was intended.
type tomlEntries agent.TOMLEntries

// tomlTable is a document of unknown shape.
type tomlTable = map[string]any

// maxNesting limits the time that decoding takes, which is quadratic in the depth of keys and tables.
const maxNesting = 3000

func (c tomlEntries) install(text string) (string, error) {
	text = strings.Replace(text, c.Outdated, c.Current, 1)

	want, err := decodeTOML(text)
	if err != nil {
		return "", err
	}
	if servers := subtable(want, c.ServersKey); servers[agent.ServerName] == nil {
		ours, _ := decodeTOML(c.Server)
		servers[agent.ServerName] = subtable(ours, c.ServersKey)[agent.ServerName]
		text = appendTable(text, c.Server)
	}
	sandbox := subtable(want, c.RootsTable)
	if roots, listed := sandbox[c.RootsKey].([]any); c.Root != "" && !slices.Contains(roots, any(c.Root)) {
		sandbox[c.RootsKey] = append([]any{c.Root}, roots...)
		line := c.RootsKey + " = [" + agent.Quote(c.Root) + "]\n"
		if list := locate(text, `^[ \t]*(\w+\.)?`+c.RootsKey+`[ \t]*=[ \t]*\[`); listed && list != nil {
			text = text[:list[1]] + agent.Quote(c.Root) + ", " + text[list[1]:]
		} else if header := locate(text, headerPattern(c.RootsTable)); header != nil {
			text = text[:header[1]] + line + text[header[1]:]
		} else {
			text = appendTable(text, "["+c.RootsTable+"]\n"+line)
		}
	}
	return text, c.means(text, want)
}

// tomlGrant takes out the root alone, and leaves our server.
type tomlGrant struct{ tomlEntries }

func (g tomlGrant) uninstall(text string) (string, error) {
	c := g.tomlEntries
	want, err := decodeTOML(text)
	if err != nil {
		return "", err
	}
	edited, sandbox := text, subtable(want, c.RootsTable)
	if roots, _ := sandbox[c.RootsKey].([]any); c.Root != "" && slices.Contains(roots, any(c.Root)) {
		root := regexp.QuoteMeta(agent.Quote(c.Root))
		sandbox[c.RootsKey] = slices.DeleteFunc(roots, func(each any) bool { return each == c.Root })
		if line := locate(edited, `^`+c.RootsKey+` = \[`+root+`\][ \t]*\r?\n`); line != nil {
			delete(sandbox, c.RootsKey)
			edited = edited[:line[0]] + edited[line[1]:]
			if len(sandbox) == 0 {
				edited = dropTable(edited, c.RootsTable)
			}
		} else if element := locate(edited, root+`([ \t]*, ?)?`); element != nil {
			edited = edited[:element[0]] + edited[element[1]:]
		}
	}
	return edited, c.means(edited, want)
}

func (c tomlEntries) uninstall(text string) (string, error) {
	edited, err := tomlGrant{c}.uninstall(text)
	if err != nil {
		return "", err
	}
	want, err := decodeTOML(edited)
	if err != nil {
		return "", err
	}
	if servers := subtable(want, c.ServersKey); servers[agent.ServerName] != nil {
		delete(servers, agent.ServerName)
		edited = dropTable(edited, c.ServersKey+`\."?`+agent.ServerName+`"?(\.[^\]\n]+)?`)
	}
	if edited != text && strings.TrimSpace(edited) == "" {
		edited = ""
	}
	return edited, c.means(edited, want)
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

// subtable returns the table at key, and adds it if it is missing. If the key has another type, it returns
// a table that is not part of the document, so that means refuses the edit.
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

// means fails unless text decodes to want. For the two tables that we edit, a missing table equals an empty one.
func (c tomlEntries) means(text string, want tomlTable) error {
	got, err := decodeTOML(text)
	if err == nil {
		for _, key := range []string{c.ServersKey, c.RootsTable} {
			subtable(got, key)
			subtable(want, key)
		}
	}
	// Unlike DeepEqual, comparing the printed forms treats nan as equal to nan.
	if err != nil || fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
		return fmt.Errorf("it spells %s or %s in a way that an edit would disturb", c.ServersKey, c.RootsTable)
	}
	return nil
}
