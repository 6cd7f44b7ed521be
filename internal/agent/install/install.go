// Package install adds our entries to the settings files of agent clients, and installs the man page.
//
// A settings file is someone else's. An edit changes nothing but our own entries, and a file where that
// is in doubt is left alone.
package install

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/cli/safeexec"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// Options are the flags of install.
type Options struct{ DryRun, Uninstall, GrantRoot bool }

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

// Result is the result of install.
type Result struct {
	DryRun bool   `json:"dryRun"`
	Files  []File `json:"files"`
	// Next is what the user must still do.
	Next *string `json:"next"`
	// Obstacles say why our entries will not take effect as things stand.
	Obstacles []string `json:"obstacles,omitempty"`
}

// ForProject adds our entries to a client's project settings, or takes them out.
// When a file has to be skipped, it still edits the other files, and then returns an error.
func ForProject(ctx context.Context, w *workspace.Workspace, name string, options Options) (*Result, error) {
	where, err := layoutOf(w)
	if err != nil {
		return nil, err
	}
	client := agent.Named(name)
	if client == nil {
		return nil, unknownClient(name)
	}
	if !options.DryRun && options.GrantRoot {
		// Clients drop a grant for a directory that is not there when they start.
		if err := makeRoot(ctx, w); err != nil {
			return nil, err
		}
	}
	files := client.Settings.Project(client, where)
	hadGrant := slices.ContainsFunc(files, func(file agent.SettingsFile) bool { return hasGrant(where.Project, file) })
	result, err := editAll(where.Project, files, client.Settings.Next(where), options)
	if result.Next != nil {
		result.Obstacles = obstacles(client, where.Project)
		if hadGrant && !options.GrantRoot {
			*result.Next = "the grant for all worktrees is gone from the settings; " +
				"commit that, and sync the worktrees that have a copy; then " + *result.Next
		}
	}
	if options.DryRun || !w.InGit() {
		return result, err
	}
	return result, errors.Join(err, settleGrant(w, where, name, options), shareWithWorktrees(ctx, w, files, options))
}

// obstacles finds what keeps a client's installed entries from taking effect. project is "" for the user's own files.
func obstacles(client *agent.Client, project string) (found []string) {
	if _, err := safeexec.LookPath("git-agent-wt"); err != nil {
		found = append(found, "git-agent-wt is not on PATH, where the client will look for it")
	}
	if client.Settings.Obstacles != nil {
		found = append(found, client.Settings.Obstacles(project)...)
	}
	return found
}

func layoutOf(w *workspace.Workspace) (agent.Layout, error) {
	where := agent.Layout{Project: cmp.Or(w.Main, w.Repo.Top), Root: w.Root()}
	if where.Project == "" {
		return where, fault.New(fault.Usage, "a bare repository has no files of its own").
			Try("run this in the worktree that the client opens")
	}
	return where, nil
}

// makeRoot creates the directory of the worktrees, so that a client can be given access to it.
func makeRoot(ctx context.Context, w *workspace.Workspace) error {
	if !w.InGit() { // the create hook chooses where its worktrees go
		return nil
	}
	if err := w.CheckRoot(w.Root()); err != nil {
		return err
	}
	return w.MakeRoot(ctx, w.Root())
}

// ForUser is like ForProject, for the settings that apply to all of the user's projects.
func ForUser(name string, options Options) (*Result, error) {
	client := agent.Named(name)
	if client == nil {
		return nil, unknownClient(name)
	}
	result, err := editAll("", client.Settings.User(client), "restart the client", options)
	if result.Next != nil {
		result.Obstacles = obstacles(client, "")
	}
	return result, err
}

func unknownClient(name string) error {
	return fault.New(fault.Usage, "%.40q is not a known client", name).Try("see 'git agent-wt help install'")
}

// editAll edits each of the files. project is "" for the user's own files.
func editAll(project string, files []agent.SettingsFile, next string, options Options) (*Result, error) {
	result := &Result{DryRun: options.DryRun, Files: []File{}}
	if !options.DryRun && !options.Uninstall {
		result.Next = &next
	}
	var failures []error
	for _, settings := range files {
		entries, err := editorWith(settings, options).install("")
		if err != nil {
			return result, err
		}
		if entries == "" && !hasGrant(project, settings) {
			continue
		}
		// If the first file was refused, perhaps for a hook that conflicts with ours, the local file must not add ours.
		if settings.IsLocal && result.Files[0].Action == Skipped && !options.Uninstall {
			continue
		}
		file := File{Path: filepath.Join(project, settings.Path), Entries: &entries}
		if file.Action, err = edit(project, settings, options); err != nil {
			file.Action, file.Problem = Skipped, phrase.Known(err.Error())
			failures = append(failures, fault.New(fault.BadConfig, "%s was left alone: %w", settings.Path, err).
				Try("make the change by hand, or fix the file and run the command again"))
		}
		result.Files = append(result.Files, file)
	}
	return result, errors.Join(failures...)
}

// shareWithWorktrees gives the hooks to the worktrees that exist already. Setup does it for later ones.
func shareWithWorktrees(
	ctx context.Context, w *workspace.Workspace, files []agent.SettingsFile, options Options,
) error {
	local := slices.IndexFunc(files, func(file agent.SettingsFile) bool { return file.IsLocal })
	editsLocal := local >= 0 && (options.Uninstall || agent.HasHooks(filepath.Join(w.RepoDir(), files[local].Path)))
	if editsLocal && !options.Uninstall {
		err := w.Store.With(ctx, store.RepositoryLock, func() error {
			return gitdir.Exclude(w.Repo.CommonDir, gitdir.Pattern(files[local].Path))
		})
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
		if editsLocal {
			_, problem = edit(wt.Path, files[local], options)
		} else if !options.Uninstall {
			problem = agent.ShareHooks(w.Main, wt.Path)
		}
		if problem != nil {
			w.Warn("the settings of %s were left alone: %v", wt.Name, problem)
		}
	}
	return err
}
