package gitdir

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Pattern is the gitignore line that matches one path, relative to the top, and nothing else.
func Pattern(path string) string {
	return "/" + strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, ` `, `\ `, "\n", "?").Replace(filepath.ToSlash(path))
}

// Exclude adds lines to info/exclude, once. They go first, so that the user's own lines win.
func Exclude(common string, lines ...string) error {
	path := disk.Canonical(InfoExclude(common))
	data, err := os.ReadFile(path)
	if err != nil && !disk.Absent(err) {
		return err
	}
	text := strings.TrimPrefix(string(data), "\uFEFF")
	if slices.Contains(strings.Split(strings.ReplaceAll(text, "\r", ""), "\n"), lines[0]) {
		return nil
	}
	return disk.WriteAtomic(path, []byte("# Added by git agent-wt.\n"+strings.Join(lines, "\n")+"\n"+text))
}

// InfoExclude is the file with the ignore rules of one clone.
func InfoExclude(common string) string { return filepath.Join(common, "info", "exclude") }
