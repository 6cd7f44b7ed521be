package pool

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/relocate"
	"github.com/agent-wt/git-agent-wt/internal/worktree/installed"
)

// leaveOutInstall takes the untouched installed files out of a removed tree's residue, and returns the install that
// can give them back. It returns nil, and the difference as it was, unless an intact template has those files.
func (p Pool) leaveOutInstall(ctx context.Context, entry *trash.Entry, difference checkout.Difference, intact intactTemplates) (*trash.Install, checkout.Difference) {
	tree := installed.Tree{Top: entry.Tree(), GitDir: p.Trash().GitDir(entry.ID())}
	listed, prepared := installed.Describe(tree.GitDir), entry.Worktree.Prepared
	// A template is kept only for an entry whose record names it.
	if listed == nil || prepared == nil || prepared.Template != listed.Origin {
		return nil, difference
	}
	own, err := installed.Compare(ctx, tree)
	if err != nil {
		return nil, difference
	}
	if err := p.noteStoreEdit(own.Edited); err != nil {
		p.Warn("%v", err)
	}
	t := p.Template(listed.Origin)
	if t == nil || !intact.prove(ctx, p, t) {
		return nil, difference
	}
	added, whollyChanged := lists.Set(difference.Added), lists.Set(own.Changed)
	install := &trash.Install{Template: t.ID, Names: listed.Names}
	for _, root := range listed.Roots {
		if added[root] && !whollyChanged[root] && canLeaveOut(tree.Top, root) {
			install.Roots = append(install.Roots, root)
		}
	}
	isOutside := func(path string) bool { return !install.Holds(path) }
	written := slices.DeleteFunc(slices.Concat(own.Added, own.Changed), isOutside)
	difference.Residue = slices.Concat(lists.Except(difference.Residue, install.Roots), written)
	difference.Deleted = slices.Concat(difference.Deleted, slices.DeleteFunc(own.Deleted, isOutside))
	return install, difference
}

// canLeaveOut reports whether the trash may do without an installed path. It keeps setup's links and the files of
// submodules, which prepare would not make again, and a name that a record cannot spell.
func canLeaveOut(top, root string) bool {
	for dir := path.Dir(root); dir != "."; dir = path.Dir(dir) {
		if disk.Exists(filepath.Join(top, dir, ".git")) {
			return false
		}
	}
	info, err := os.Lstat(filepath.Join(top, root))
	return err == nil && info.Mode().Type() != fs.ModeSymlink && utf8.ValidString(root)
}

// canRefill reports whether a leftover has no tracked file among its installed ones. A refill would delete that file.
func canRefill(left leftover, install *trash.Install) bool {
	listed := installed.Describe(left.GitDir)
	if listed == nil {
		return false
	}
	others := &trash.Install{Roots: lists.Except(listed.Roots, install.Roots)}
	isThere := func(root string) bool { return disk.Exists(filepath.Join(left.Tree, root)) }
	return !slices.ContainsFunc(others.Roots, isThere) && !slices.ContainsFunc(left.Stale, others.Holds)
}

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
	err := installed.Recall(ctx, p.TemplateTree(t), to, install.Roots)
	if errors.Is(err, installed.ErrChanged) || errors.Is(err, installed.ErrNoListing) {
		return false, installed.Forget(to.GitDir)
	}
	if err != nil {
		return false, err
	}
	among := func(paths []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !install.Holds(path) })
	}
	mentions := relocate.Mentions{Files: among(t.Mentions.Files), Links: among(t.Mentions.Links), Records: among(t.Mentions.Records)}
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

// CapRetiredTemplates drops the templates that are kept for the trash and do not fit in trash.max-size, the oldest first.
// They get the room that is left once the trash has been expired and capped.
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
			err = errors.Join(err, p.DropTemplate(t.ID))
		default:
			room -= t.Size
		}
	}
	return err
}
