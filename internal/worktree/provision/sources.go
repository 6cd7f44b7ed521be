package provision

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/setup"
)

// Originals are the fingerprints of the main checkout's directories from before they were copied. A fingerprint from
// afterwards could cover a change that the copy lacks, such as a commit to a database.
type Originals struct {
	main   string
	prints []store.Copy
}

// NoteOriginals sums up the directories that setup.copy names. Call it before PlaceFiles fills the tree at top.
func NoteOriginals(ctx context.Context, w *workspace.Workspace, top string) (Originals, error) {
	if w.Main == "" || len(w.Settings.Setup.Copy) == 0 || len(w.Settings.Hooks.Prepare) == 0 {
		return Originals{main: w.Main}, nil
	}
	options := setup.Options{Repo: w.Repo, Config: w.GitConfig, Main: w.Main, Path: top, Copy: w.Settings.Setup.Copy}
	sources, err := setup.Sources(ctx, options)
	dirs := slices.DeleteFunc(sources, func(source string) bool { return !disk.IsDir(filepath.Join(w.Main, source)) })
	return Originals{main: w.Main, prints: Fingerprints(w.Main, dirs)}, err
}

// Of returns the fingerprints of the copied directories. A directory that was not noted is fingerprinted now.
func (o Originals) Of(dirs []string) (prints []store.Copy) {
	for _, dir := range dirs {
		if at := slices.IndexFunc(o.prints, func(noted store.Copy) bool { return noted.Path == dir }); at >= 0 {
			prints = append(prints, o.prints[at])
		} else {
			prints = append(prints, Fingerprints(o.main, []string{dir})...)
		}
	}
	return prints
}
