package config

import (
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

func load(user, committed, local string, trusted bool) (*Loaded, error) {
	return Load(Sources{
		User: File{"user", user}, Committed: File{"committed", committed}, Local: File{"local", local},
		Trusted: func(string) bool { return trusted },
	})
}

func TestLaterFilesWinKeyByKey(t *testing.T) {
	loaded, err := load("base = 'a'\nbranch = 'u/{name}'\nsetup.copy = ['x', 'y']\nhooks.post-create = 'make'",
		"base = 'b'\nsetup.copy = ['z']", "base = 'c'\nhooks.post-create = ''", false)
	assert.NilError(t, err)
	assert.Equal(t, loaded.Base, "c")
	assert.Equal(t, loaded.BranchFor("a/b"), "u/a/b")
	assert.DeepEqual(t, loaded.Setup.Copy, []string{"z"})
	assert.Equal(t, len(loaded.Hooks.PostCreate), 0)
	assert.Assert(t, !loaded.Unapproved)
}

func TestCommittedSettingsNeedTrust(t *testing.T) {
	const committed = "ROOT = 'x'\ngc.patterns = ['.*']\ntrash.keep = '1s'\nhooks.post-create = 'evil'\nhosts.h.command = ['evil']"
	untrusted, err := load("hooks.post-create = 'mine'", committed, "", false)
	assert.NilError(t, err)
	want, err := load("hooks.post-create = 'mine'", "", "", false)
	assert.NilError(t, err)
	assert.DeepEqual(t, untrusted.Settings, want.Settings)
	assert.DeepEqual(t, untrusted.Withheld.PostCreate, Commands{"evil"})

	trusted, err := load("", "# A comment changes nothing.\n"+committed, "", true)
	assert.NilError(t, err)
	assert.Equal(t, trusted.Gated, untrusted.Gated)
	assert.Equal(t, trusted.Trash.Keep, Duration(time.Second))
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"branch = 'fixed'":         "must contain {flat} or {name}",
		"setup.copy = ['../x']":    "inside the repository",
		"setup.copy = ['a/.git']":  "inside the repository",
		"setup.copy = '.env'":      "must be a list",
		"trash.max-size = '10'":    "not a size",
		"gc.older-than = '-1h'":    "not a duration",
		"gc.patterns = ['a)|(b']":  "gc.patterns",
		"hosts.h.program = 'x'":    "needs a command",
		"hooks.post-create = true": "a shell command",
	} {
		_, err := load("", "", text, false)
		assert.ErrorContains(t, err, want, text)
		assert.Assert(t, fault.Is(err, fault.BadConfig), text)
	}
	loaded, err := load("[setup]\npost-create = 'x'", "", "", false)
	assert.NilError(t, err)
	assert.DeepEqual(t, loaded.Warnings, []string{"user: unknown key setup.post-create; did you mean hooks.post-create?"})
}
