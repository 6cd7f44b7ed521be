package install

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/agent"
)

// firstFile is the main settings file of a client.
func firstFile(name string) agent.SettingsFile {
	client := agent.Named(name)
	return client.Settings.Project(client, agent.Layout{Project: "/src/app", Root: "/src/app.worktrees"})[0]
}

func editorOf(name string) editor { return editorFor(firstFile(name)) }

// roundTrip checks that a second install changes nothing, and returns the file after install and after uninstall.
func roundTrip(t *testing.T, with editor, saved string) (installed, uninstalled string) {
	t.Helper()
	installed, err := keepingForm(saved, with.install)
	assert.NilError(t, err, saved)
	again, err := keepingForm(installed, with.install)
	assert.NilError(t, err, installed)
	assert.Equal(t, again, installed)
	uninstalled, err = keepingForm(installed, with.uninstall)
	assert.NilError(t, err, installed)
	return installed, uninstalled
}

// someSettings writes Gemini's settings in a random style, with comments wherever they can stand.
func someSettings(random *rand.Rand) string {
	gap := func() string {
		return []string{"", " ", "\n", "\n  ", "\n\n\t", " // a, } \"note\"\n  ", " /* ] */ ", "\n// agent-wt\n"}[random.IntN(8)]
	}
	list := func(open, closer string, items ...string) string {
		random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		items = items[:1+random.IntN(len(items))]
		for i, item := range items {
			items[i] = gap() + item + gap()
		}
		return open + strings.Join(items, ",") + []string{"", "," + gap()}[random.IntN(2)] + closer
	}
	return gap() + list("{", "}", `"theme": "dark"`, `"big": 1e400`,
		`"mcpServers":`+gap()+list("{", "}", `"a": {"command": "é<>"}`, `"b": null`),
		`"context":`+gap()+list("{", "}", `"fileName": "X.md"`, `"includeDirectories":`+gap()+list("[", "]", `"../docs"`, `"/opt"`)),
	) + gap()
}

func TestJSONKeepsEveryOtherByte(t *testing.T) {
	for seed := range uint64(2000) {
		saved := someSettings(rand.New(rand.NewPCG(seed, 0)))
		if seed%3 == 0 {
			saved = "\uFEFF" + strings.ReplaceAll(saved, "\n", "\r\n")
		}
		installed, uninstalled := roundTrip(t, editorOf("gemini"), saved)
		assert.Equal(t, uninstalled, saved, "seed %d, installed as:\n%s", seed, installed)
		if strings.Contains(saved, "\r\n") {
			assert.Equal(t, strings.Count(installed, "\n"), strings.Count(installed, "\r\n"))
		}
		before, _ := hujson.Parse([]byte(strings.TrimPrefix(saved, "\uFEFF")))
		after, err := hujson.Parse([]byte(strings.TrimPrefix(installed, "\uFEFF")))
		assert.NilError(t, err)
		assert.Equal(t, after.IsStandard(), before.IsStandard(), "strict JSON must stay strict:\n%s", installed)
		var got struct {
			McpServers map[string]struct{ Command string }
			Context    struct{ IncludeDirectories []string }
		}
		after.Standardize()
		assert.NilError(t, json.Unmarshal(after.Pack(), &got))
		assert.Equal(t, got.McpServers["agent-wt"].Command, "git")
		assert.Assert(t, cmp.Contains(got.Context.IncludeDirectories, "../app.worktrees"))
	}
}

func TestCodexKeepsEveryOtherByte(t *testing.T) {
	for _, saved := range []string{
		"",
		"# only a comment\n",
		"[sandbox_workspace_write]\nnetwork_access = true # and no line end",
		"model = \"o3\" # fast\nlimit = nan\n\n[mcp_servers.docs]\ncommand = \"npx\"\n",
		"\uFEFFmodel = \"o3\"\r\n\r\n[sandbox_workspace_write] # mine\r\nnetwork_access = true\r\n\r\n[tui]\r\ntheme = \"dark\"\r\n",
		"[sandbox_workspace_write]\nwritable_roots = [\n  \"/opt\", # tools\n]\n",
		"[sandbox_workspace_write]\nwritable_roots = []\n",
		"sandbox_workspace_write.writable_roots = ['/opt']\n",
	} {
		installed, uninstalled := roundTrip(t, editorOf("codex"), saved)
		assert.Equal(t, uninstalled, saved, installed)
		document, err := decodeTOML(installed)
		assert.NilError(t, err)
		assert.Equal(t, subtable(subtable(document, "mcp_servers"), "agent-wt")["command"], "git")
		assert.Assert(t, cmp.Contains(subtable(document, "sandbox_workspace_write")["writable_roots"], "../../app.worktrees"))
	}
}

func TestUsersOwnFlagsSurviveInstall(t *testing.T) {
	for name, saved := range map[string]string{
		"cursor": `{"mcpServers": {"agent-wt": {"command": "git", "args": ["agent-wt", "mcp", "--allow-run"]}}}`,
		"codex": "[mcp_servers.agent-wt]\nargs = [\n  \"--allow-run\",\n]\n[mcp_servers.agent-wt.env]\nA = \"1\"\n" +
			"[sandbox_workspace_write]\nwritable_roots = [\"../../app.worktrees\"]\n",
	} {
		installed, uninstalled := roundTrip(t, editorOf(name), saved)
		assert.Equal(t, installed, saved)
		assert.Equal(t, uninstalled, "")
	}
}

func TestUnsafeFilesAreRefused(t *testing.T) {
	for _, c := range []struct{ client, saved, want string }{
		{"gemini", `[]`, "its top level is not an object"},
		{"gemini", `{"mcpServers": []}`, "mcpServers is not an object"},
		{"gemini", `{"context": {"includeDirectories": "a"}}`, "context.includeDirectories is not an array"},
		{"gemini", `{"context": {}, "context": {}}`, "it has context twice"},
		{"gemini", "\xff\xfe{\x00}\x00", "not UTF-8"},
		{"gemini", "{ // note\r}\r", "CR alone"},
		{"gemini", strings.Repeat("[", 1<<20), "objects and arrays"},
		{"codex", "model = ", "not valid TOML"},
		{"codex", strings.Repeat("a.", 3001) + "a = 1", "dots and brackets"},
		{"codex", strings.Repeat("a.", 1<<18) + "a = 1", "dots and brackets"},
		{"codex", "a = " + strings.Repeat("[\n", 1<<18), "dots and brackets"},
		{"codex", "mcp_servers = 1\n", "an edit would disturb"},
		{"codex", "sandbox_workspace_write = { writable_roots = [] }\n", "an edit would disturb"},
		{"codex", "notes = '''\nwritable_roots = [\n'''\n[sandbox_workspace_write]\nwritable_roots = []\n", "an edit would disturb"},
	} {
		_, err := keepingForm(c.saved, editorOf(c.client).install)
		assert.Check(t, cmp.ErrorContains(err, c.want), "%.80q", c.saved)
	}
}

func TestUninstallKeepsAHookThatSharesOurGroup(t *testing.T) {
	saved := fmt.Sprintf(`{"hooks": {"WorktreeRemove": [{"hooks": [{"command": %q}, {"command": "./mine.sh"}]}]}}`, "git agent-wt hook claude-code")
	_, err := editorOf("claude-code").uninstall(saved)
	assert.ErrorContains(t, err, "shares its group")
}

func TestUninstallKeepsTextThatLooksLikeOurTable(t *testing.T) {
	serverTable := firstFile("codex").TOML.Server
	_, err := editorOf("codex").uninstall("notes = '''\n" + serverTable + "[example]\n'''\n\n" + serverTable)
	assert.ErrorContains(t, err, "an edit would disturb")
}
