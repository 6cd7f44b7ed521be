package checkpoint

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestCommandsLoseTheirArguments(t *testing.T) {
	for command, want := range map[string]string{
		"":                              "",
		"git clean -fd":                 "git clean -fd",
		"cd src && git reset --hard x":  "git reset --hard …",
		"API_KEY=hunter npm test":       "…",
		"export key=hunter":             "export …",
		"mysql -phunter":                "mysql …",
		"login --token=hunter":          "login …",
		"curl -H 'Authorization: abcd'": "curl -H …",
		"cat\nhunter":                   "cat …",
	} {
		assert.Equal(t, withoutArguments(command), want)
		assert.Equal(t, withoutArguments(want), want)
	}
}
