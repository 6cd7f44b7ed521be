package quote

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestEncodedValuesAreMasked(t *testing.T) {
	const value = `a b+c/"d"\<é>?~🔑&%z`
	s := secretsOf(t, ".env", "A='"+value+"'\n")
	toJSON := func(text string) string {
		encoded, _ := json.Marshal(text)
		return string(encoded[1 : len(encoded)-1])
	}
	encoders := []func(string) string{
		url.QueryEscape, url.PathEscape, html.EscapeString, toJSON,
		func(text string) string { return strings.ReplaceAll(toJSON(text), "🔑", `\ud83d\udd11`) },
		func(text string) string { return strings.Trim(strconv.QuoteToASCII(text), `"`) },
		func(text string) string { return hex.EncodeToString([]byte(text)) },
		func(text string) string { return base64.RawStdEncoding.EncodeToString([]byte(text)) },
		func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) },
	}
	for _, inner := range encoders {
		assert.Check(t, cmp.Equal(s.Line(t.Context(), "sent ["+inner(value)+"] to x"), "sent [[masked]] to x"))
		for _, outer := range encoders {
			assert.Check(t, cmp.Equal(s.Line(t.Context(), outer(inner(value))), "[masked]"))
		}
	}
	assert.Check(t, cmp.Equal(s.Line(t.Context(), fmt.Sprintf("<% X>", value)), "<[masked]>"))
	assert.Check(t, cmp.Equal(s.Line(t.Context(), fmt.Sprintf("<% #x>", value)), "<0x[masked]>"))
	for user, want := range map[string]string{"me": "bWU6", "ann": "YW5uO", "anna": "YW5uYT"} {
		encoded := base64.RawStdEncoding.EncodeToString([]byte(user + ":" + value))
		wrapped := encoded[:20] + "\n  " + encoded[20:]
		assert.Check(t, cmp.Equal(s.Line(t.Context(), "Basic "+wrapped), "Basic "+want+"[masked]"))
	}
}

func TestWordsAreWithheldWhenTheSearchDoesNotEnd(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.js")
	assert.NilError(t, os.WriteFile(path, []byte("nothing here"), 0o600))
	var warnings []error
	files := []File{{Path: path, IsOneOfMany: true, IsBuilt: true}}
	s, err := SecretsIn(t.Context(), files, func(err error) { warnings = append(warnings, err) })
	assert.NilError(t, err)
	assert.Equal(t, end(t, s, "got: a1b2c3d4e5f6a7b8", 256), "| got: a1b2c3d4e5f6a7b8\n")

	s.bulk.timeLeft = 0
	for _, word := range []string{"z9y8x7w6v5u4t3s2", "q1w2e3r4t5y6u7i8"} {
		assert.Equal(t, end(t, s, "got "+word+" in src/app.js", 256), "| got [withheld] in src/app.js\n"+wordsWithheld)
		assert.Check(t, len(s.Start(t.Context(), strings.Repeat(word+" ", 50), 256)) <= 256)
	}
	assert.Equal(t, len(warnings), 1)
	assert.ErrorIs(t, warnings[0], errTooSlow)
}

func TestBlocksAreWithheldWhenAFileCannotBeRead(t *testing.T) {
	var warning error
	s, err := SecretsIn(t.Context(), []File{{Path: t.TempDir()}}, func(err error) { warning = err })
	assert.NilError(t, err)
	assert.Check(t, warning != nil && s.Withholds())
	assert.Equal(t, end(t, s, "a log", 256), allWithheld)
	assert.Equal(t, s.Start(t.Context(), "a comment", 256), allWithheld)
	assert.Equal(t, s.Names(t.Context(), "a.go", 256), "| a.go\n")
}
