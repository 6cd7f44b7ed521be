package pool

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/relocate"
	"github.com/agent-wt/git-agent-wt/internal/worktree/installed"
)

// MakeWhole brings a trash entry's tree back to how it was removed. The caller holds the entry's lock.
func MakeWhole(ctx context.Context, w *workspace.Workspace, entry *trash.Entry) error {
	return w.Trash().MakeWhole(ctx, entry, Of(w).reinstall)
}

// reinstall copies the installed files that an entry left out from their template, as the worktree had them.
func (p Pool) reinstall(ctx context.Context, entry *trash.Entry, install *trash.Install) (bool, error) {
	to := installed.Tree{Top: entry.Tree(), GitDir: p.Trash().GitDir(entry.ID())}
	t := p.Template(install.Template)
	if t == nil {
		return false, installed.Forget(to.GitDir)
	}
	err := installed.Recall(ctx, p.templateTree(t), to, install.Roots)
	if errors.Is(err, installed.ErrChanged) || errors.Is(err, installed.ErrNoListing) {
		return false, installed.Forget(to.GitDir)
	}
	if err != nil {
		return false, err
	}
	among := func(paths []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !install.Holds(path) })
	}
	mentions := relocate.Mentions{
		Files:   among(t.Mentions.Files),
		Links:   among(t.Mentions.Links),
		Records: among(t.Mentions.Records),
	}
	former := t.builtAt()
	for _, name := range install.Names {
		from := former
		if !filepath.IsAbs(name) {
			from = filepath.Base(former)
		}
		if err := installed.Relocate(to, mentions, from, name); err != nil {
			return false, err
		}
		former = disk.From(filepath.Dir(former), name)
	}
	return true, nil
}

// LostInstall returns the installed paths of a trash entry that restore has to prepare again.
func LostInstall(w *workspace.Workspace, entry *trash.Entry) []string {
	if prepared := entry.Worktree.Prepared; prepared == nil || Of(w).Template(prepared.Template) != nil {
		return nil
	}
	return entry.Installed
}

// CapRetiredTemplates drops the templates that are kept for the trash and do not fit in trash.max-size,
// the oldest first. They get the room that is left once the trash has been expired and capped.
func (p Pool) CapRetiredTemplates() error {
	retired := slices.DeleteFunc(p.Templates(), func(t *Template) bool { return !t.Retired })
	if len(retired) == 0 {
		return nil
	}
	entries, _, err := p.Trash().All()
	room := int64(p.Settings.Trash.MaxSize)
	isReliedOn := map[string]bool{}
	for _, entry := range entries {
		if entry.Phase == trash.Residue || entry.StaysWhole {
			room -= p.Trash().Usage(entry)
		}
		if prepared := entry.Worktree.Prepared; entry.Phase == trash.Residue && prepared != nil {
			isReliedOn[prepared.Template] = true
		}
	}
	for _, t := range retired {
		switch {
		case !isReliedOn[t.ID]:
		case t.Size > room:
			err = errors.Join(err, p.dropTemplate(t.ID))
		default:
			room -= t.Size
		}
	}
	return err
}
