package relocate

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/fs"
)

func TestFindNotesTheNameWhereItCannotBeRewritten(t *testing.T) {
	for name, test := range map[string]struct {
		content    string
		inBinaries bool
	}{
		"text":       {"/root/.spare-1/bin", false},
		"binary":     {"\x00" + strings.Repeat("x", 300<<10) + "/root/.spare-1/bin", true},
		"unrelated":  {"\x00/root/other", false},
		"large":      {strings.Repeat("x", largestText+1<<20) + "/root/.spare-1", true},
		"module.pyc": {"\x00/root/.spare-1/module.py", false},
	} {
		top := fs.NewDir(t, "tree", fs.WithFile(name, test.content))
		found, err := Find(t.Context(), top.Path(), []string{name}, ".spare-1")
		assert.NilError(t, err)
		assert.Equal(t, found.InBinaries, test.inBinaries, name)
		assert.Equal(t, len(found.Files) == 1, name == "text", name)
	}
}
