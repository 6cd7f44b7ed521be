package agent

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// parseJSONC parses a client's settings, and drops their comments, trailing commas and spaces.
func parseJSONC(text string) (hujson.Value, error) {
	value, err := hujson.Parse([]byte(text + "\n")) // the parser needs a line end after a last comment
	if err != nil {
		return hujson.Value{}, err
	}
	value.Minimize()
	return value, nil
}

// decodeJSONC decodes a client's settings. Blank text sets nothing.
func decodeJSONC[T any](text string) (T, error) {
	var settings T
	if strings.TrimSpace(text) == "" {
		return settings, nil
	}
	value, err := parseJSONC(text)
	if err != nil {
		return settings, err
	}
	err = json.Unmarshal(value.Pack(), &settings)
	return settings, err
}

// readJSONC decodes a file of settings. A missing file sets nothing.
func readJSONC[T any](file string) (settings T, err error) {
	text, err := disk.ReadText(file)
	if err != nil {
		return settings, err
	}
	return decodeJSONC[T](text)
}

// differsInMain reports whether the main checkout has a file of settings that the worktree lacks, or has in another
// version. The client would obey that file when started by hand, and does not see it in the worktree.
func (l *Launch) differsInMain(name string) bool {
	if l.Main == "" || l.Top == "" || !disk.Exists(filepath.Join(l.Main, name)) {
		return false
	}
	inMain, mainErr := disk.ReadText(filepath.Join(l.Main, name))
	inWorktree, worktreeErr := disk.ReadText(filepath.Join(l.Top, name))
	return mainErr != nil || worktreeErr != nil || inMain != inWorktree
}

// sameDirInMain returns the directory of the main checkout that corresponds to the agent's own.
func (l *Launch) sameDirInMain() string {
	if l.Main == "" || !disk.Within(l.Top, l.Cwd) {
		return l.Cwd
	}
	return filepath.Join(l.Main, strings.TrimPrefix(l.Cwd, l.Top))
}

// filesIn returns the paths below dir that match a pattern, relative to dir. The name of dir is no pattern.
func filesIn(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // it fails only for a bad pattern
	return names
}
