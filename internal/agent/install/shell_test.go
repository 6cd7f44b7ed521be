//go:build unix

package install

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
)

func TestBashOnAMacGetsTheFileThatALoginShellReads(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, step := range []struct{ file, text, want string }{
		{".bashrc", "", ".bash_profile"},
		{".profile", "", ".profile"},
		{".bash_login", "# . ~/.bashrc\n", ".bash_login"},
		{".bash_profile", "[ -f ~/.bashrc ] && . ~/.bashrc\n", ".bashrc"},
	} {
		assert.NilError(t, os.WriteFile(filepath.Join(home, step.file), []byte(step.text), 0o666))
		startup, err := StartupOf(t.Context(), "/bin/bash", "darwin")
		assert.NilError(t, err)
		assert.Equal(t, startup.Path, filepath.Join(home, step.want))
	}
}
