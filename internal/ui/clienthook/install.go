package clienthook

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// Options are the flags of install.
type Options struct{ DryRun, Uninstall bool }

// Action is what happens to a file.
type Action string

// The actions.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Deleted   Action = "deleted"
	Unchanged Action = "unchanged"
	Skipped   Action = "skipped"
)

// File is one file of an installation.
type File struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
	// Problem is why it was skipped.
	Problem *string `json:"problem"`
	// Entries are our lines, as a file that held nothing else would have them.
	Entries *string `json:"entries"`
}

// Installation is the result of install.
type Installation struct {
	DryRun bool   `json:"dryRun"`
	Files  []File `json:"files"`
	// Next is what the user must still do.
	Next *string `json:"next"`
}

// Install adds our entries to a client's project settings, or takes them out.
// A file that has to be skipped does not stop the others, and makes the error.
func Install(ctx context.Context, w *workspace.Workspace, name string, options Options) (*Installation, error) {
	where, err := layoutOf(w)
	if err != nil {
		return nil, err
	}
	chosen, known := where.client(name)
	if !known {
		return nil, unknownClient(name)
	}
	if !options.DryRun && !options.Uninstall {
		// Clients drop a grant for a directory that is not there when they start.
		if err := makeRoot(ctx, w); err != nil {
			return nil, err
		}
	}
	result, err := chosen.install(where.project, options)
	if options.DryRun || !w.InGit() {
		return result, err
	}
	return result, errors.Join(err, shareWithWorktrees(ctx, w, name, options))
}

func layoutOf(w *workspace.Workspace) (layout, error) {
	where := layout{project: w.Main, root: w.Root()}
	if where.project == "" {
		where.project = w.Repo.Top
	}
	if where.project == "" {
		return where, fault.New(fault.Usage, "a bare repository has no files of its own").Try("run this in the worktree that the client opens")
	}
	return where, nil
}

func edit(project, path string, with editor, options Options) (Action, error) {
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
	change := with.install
	if options.Uninstall {
		change = with.uninstall
	}
	edited, err := keepingForm(string(data), change)
	if err != nil {
		return Skipped, err
	}
	if info, err := os.Lstat(path); edited == "" && err == nil && !info.Mode().IsRegular() { // deleting it would leave the link dangling
		return Skipped, errors.New("it is a symbolic link to a file that holds nothing but our entries")
	}
	return put(target, string(data), edited, options.DryRun)
}

// keepingForm shows change the text with a plain end to every line, and gives the result the file's own, and its byte order mark.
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

// put takes a file from one content to another, where "" is no file.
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
	_ = os.Remove(filepath.Dir(path)) // if that was all it held
	if above := filepath.Dir(filepath.Dir(path)); filepath.Base(above) == ".opencode" {
		_ = os.Remove(above)
	}
	return action, err
}

func makeRoot(ctx context.Context, w *workspace.Workspace) error {
	if !w.InGit() { // the create hook chooses where its worktrees go
		return nil
	}
	if err := w.CheckRoot(w.Root()); err != nil {
		return err
	}
	root := w.Root()
	if err := w.MakeRoot(ctx, root); err != nil {
		return err
	}
	// Committed settings grant ../NAME.worktrees, and a client in a worktree resolves that from there.
	if link := filepath.Join(root, filepath.Base(root)); filepath.Dir(root) == filepath.Dir(w.Main) && !disk.Exists(link) {
		_ = os.Symlink(".", link) // without it, the client asks before it enters another worktree
	}
	return nil
}

// InstallForUser is Install for all of the user's projects.
func InstallForUser(name string, options Options) (*Installation, error) {
	chosen, known := userClient(name)
	if !known {
		return nil, unknownClient(name)
	}
	return chosen.install("", options)
}

func unknownClient(name string) error {
	return fault.New(fault.Usage, "%.40q is not a known client", name).Try("see 'git agent-wt help install'")
}

// install edits the files below a project, or for "" the user's.
func (c client) install(project string, options Options) (*Installation, error) {
	result := &Installation{DryRun: options.DryRun, Files: []File{}}
	if !options.DryRun && !options.Uninstall {
		result.Next = &c.next
	}
	var failures []error
	for _, settings := range c.files {
		entries, err := settings.install("")
		if err != nil {
			return result, err
		}
		// After a refusal, such as for another WorktreeCreate hook, the copy must not add ours after all.
		if entries == "" || settings.path == config.ClaudeLocalSettings && result.Files[0].Action == Skipped && !options.Uninstall {
			continue
		}
		file := File{Path: filepath.Join(project, settings.path), Entries: &entries}
		if file.Action, err = edit(project, file.Path, settings.editor, options); err != nil {
			file.Action, file.Problem = Skipped, phrase.Known(err.Error())
			failures = append(failures, fault.New(fault.BadConfig, "%s was left alone: %w", settings.path, err).
				Try("make the change by hand, or fix the file and run the command again"))
		}
		result.Files = append(result.Files, file)
	}
	return result, errors.Join(failures...)
}

// shareWithWorktrees gives the hooks to the worktrees that exist already. Setup does it for later ones.
func shareWithWorktrees(ctx context.Context, w *workspace.Workspace, name string, options Options) error {
	isClaude := name == agent.ClaudeCode && (options.Uninstall || agent.HasHooks(filepath.Join(w.RepoDir(), config.ClaudeLocalSettings)))
	if isClaude && !options.Uninstall {
		err := w.Store.With(ctx, store.RepositoryLock, func() error { return gitdir.Exclude(w.Repo.CommonDir, gitdir.Pattern(config.ClaudeLocalSettings)) })
		if err != nil {
			return err
		}
	}
	worktrees, _, err := w.All()
	for _, wt := range worktrees {
		if wt.Usable() != nil || wt.Untrusted {
			continue
		}
		var problem error
		if isClaude {
			_, problem = edit(wt.Path, filepath.Join(wt.Path, config.ClaudeLocalSettings), claudeHooks(), options)
		} else if !options.Uninstall {
			problem = agent.ShareHooks(w.Main, wt.Path)
		}
		if problem != nil {
			w.Warn("the settings of %s were left alone: %v", wt.Name, problem)
		}
	}
	return err
}
