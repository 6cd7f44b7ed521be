package task

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestPromptName(t *testing.T) {
	for prompt, want := range map[string]string{
		"Please fix the flaky login test, and then push":             "fix-flaky-login-test",
		"# Add **dark** mode\n\nUse CSS.":                            "add-dark-mode-use",
		"Don't cache the API":                                        "dont-cache-api",
		"Update the README and CHANGELOG.md for GitHub":              "update-readme-changelog-github",
		"enter KQOZAWEB":                                             "enter",
		"Répare café":                                                "repare-cafe",
		"see https://example.com/a and src/main.go or ~/notes a.txt": "see",
		`mail bob@example.com about C:\Users\bob`:                    "mail",
		"use sk-ant-abcdef ghp_abcdef AKIAIOSFODNN hunter2 xKqPzT":   "use",
		"revert deadbeefcafe qwrtzpsd 'swordfish'":                   "revert",
		"the password is swordfish":                                  "password",
		"set DB_PASSWORD: swordfish":                                 "set",
		"set LOGIN_WORD = swordfish":                                 "set",
		"use swordfish as the admin password":                        "use",
		"authentication implementation administration tests":         "authentication-implementation",
		"почини тест login":                                          "",
		"修复登录测试":                                                     "",
		"do it, please":                                              "",
		"con":                                                        "",
		"--help $(id) ../..":                                         "",
		"":                                                           "",
	} {
		assert.Check(t, promptName(prompt) == want, "%q gives %q, not %q", prompt, promptName(prompt), want)
	}
}
