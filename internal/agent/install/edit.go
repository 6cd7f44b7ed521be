package install

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// editor changes the text of one settings file. Its errors say why the file cannot be edited safely.
type editor interface {
	install(text string) (string, error)
	// uninstall returns "" when nothing but our entries was there.
	uninstall(text string) (string, error)
}

func editorFor(file agent.SettingsFile) editor {
	switch {
	case file.TOML != nil:
		return tomlEntries(*file.TOML)
	case file.Script != "":
		return script(file.Script)
	}
	return jsonEntries(file.JSON)
}

// script edits a file that has nothing but our text.
type script string

func (s script) install(text string) (string, error) {
	if text != "" && !strings.HasPrefix(text, agent.ScriptHeader) {
		return "", errors.New("it was not written by git agent-wt")
	}
	return string(s), nil
}

func (s script) uninstall(text string) (string, error) {
	_, err := s.install(text)
	return "", err
}

// edit adds our entries to one file, or takes them out. project is "" for a file of the user's own.
func edit(project string, file agent.SettingsFile, options Options) (Action, error) {
	path := filepath.Join(project, file.Path)
	target := disk.Canonical(path)
	if project != "" && !disk.Within(project, target) {
		return Skipped, errors.New("a symbolic link leads out of the project, to " + target)
	}
	data, err := disk.ReadLimited(target)
	if disk.Absent(err) && disk.Exists(target) {
		return Skipped, errors.New("it is a symbolic link to nothing")
	}
	if err != nil && !disk.Absent(err) {
		return Skipped, err
	}
	with := editorWith(file, options)
	change := with.install
	if options.Uninstall {
		change = with.uninstall
	}
	edited, err := keepingForm(string(data), change)
	if err != nil {
		return Skipped, err
	}
	// Deleting the file behind a link would leave the link dangling.
	if info, err := os.Lstat(path); edited == "" && err == nil && !info.Mode().IsRegular() {
		return Skipped, errors.New("it is a symbolic link to a file that holds nothing but our entries")
	}
	action, err := put(target, string(data), edited, options.DryRun)
	if action == Deleted && !options.DryRun && project != "" {
		// A file in a subdirectory of the client's directory may have been the last thing in both.
		clientDir, _, _ := strings.Cut(file.Path, "/")
		if above := filepath.Dir(filepath.Dir(target)); above == filepath.Join(project, clientDir) {
			_ = os.Remove(above) // it fails unless the directory is empty
		}
	}
	return action, err
}

// keepingForm applies change to a file's text, and keeps the file's line endings and byte order mark.
// change sees no mark, and a newline at the end of every line.
func keepingForm(saved string, change func(string) (string, error)) (string, error) {
	if !utf8.ValidString(saved) || strings.Contains(saved, "\x00") {
		return "", errors.New("it is not UTF-8 text")
	}
	text := strings.TrimPrefix(saved, "\uFEFF")
	mark, lineEnd := saved[:len(saved)-len(text)], "\n"
	if strings.Count(text, "\r\n") == strings.Count(text, "\n") && strings.Contains(text, "\n") {
		text, lineEnd = strings.ReplaceAll(text, "\r\n", "\n"), "\r\n"
	}
	if strings.Count(text, "\r") > strings.Count(text, "\r\n") {
		return "", errors.New("it has lines that end in CR alone")
	}
	lacking := ""
	if text != "" && !strings.HasSuffix(text, "\n") {
		lacking = "\n"
	}
	edited, err := change(text + lacking)
	switch edited {
	case text + lacking:
		return saved, err
	case "":
		return "", err
	}
	return mark + strings.ReplaceAll(strings.TrimSuffix(edited, lacking), "\n", lineEnd), err
}

// put changes a file's content from before to after. If after is empty, it deletes the file.
func put(path, before, after string, dryRun bool) (Action, error) {
	info, err := os.Stat(path)
	action := Updated
	switch {
	case after == before:
		return Unchanged, nil
	case err != nil:
		action = Created
	case info.Mode()&0o200 == 0:
		return Skipped, errors.New("it is read-only")
	case after == "":
		action = Deleted
	}
	if dryRun {
		return action, nil
	}
	if action != Deleted {
		return action, disk.WriteAtomic(path, []byte(after))
	}
	err = os.Remove(path)
	_ = os.Remove(filepath.Dir(path)) // it fails unless the directory is empty
	return action, err
}
