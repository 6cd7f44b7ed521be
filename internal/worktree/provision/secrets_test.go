package provision

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"gotest.tools/v3/assert"
)

func TestALargeDirectoryStillGivesItsDotenvFiles(t *testing.T) {
	dir := t.TempDir()
	want := []string{filepath.Join(dir, ".env"), filepath.Join(dir, "last", ".env.local")}
	assert.NilError(t, os.Mkdir(filepath.Join(dir, "last"), 0o777))
	for _, file := range want {
		assert.NilError(t, os.WriteFile(file, nil, 0o666))
	}
	for n := range 150 {
		assert.NilError(t, os.WriteFile(filepath.Join(dir, strconv.Itoa(n)), nil, 0o666))
	}
	files, err := settingsFiles(dir)
	assert.NilError(t, err)
	assert.DeepEqual(t, files, want)
}
