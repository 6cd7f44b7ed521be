package testscripts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// A release scenario names the first release that can store its state. The second release stores
// all that the first did, so the scenarios of the first run again with the second in its place.
func TestFirstReleaseScenariosWithSecondRelease(t *testing.T) {
	t.Parallel()
	const first = "\nreleased a5b58df\n"
	const second = "\nreleased 3ec4cdd\n"
	files, err := filepath.Glob("scenarios/release/*.txtar")
	assert.NilError(t, err)
	dir := t.TempDir()
	for _, file := range files {
		text, err := os.ReadFile(file)
		assert.NilError(t, err)
		if before, after, found := strings.Cut(string(text), first); found {
			assert.NilError(t, os.WriteFile(filepath.Join(dir, filepath.Base(file)), []byte(before+second+after), 0o666))
		}
	}
	scenarios{isRerun: true}.run(t, filepath.Join(dir, "*"))
}
