package pool

import (
	"context"
	"errors"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/installed"
)

// storeEdits records installed files that were edited in place while they were hard links into a package manager's
// store. Such an edit reaches every install from that store, so the record stays until an install is seen without it.
type storeEdits struct {
	store.Format
	Files []installed.StoreFile `json:"files"`
}

const storeEditsKey = "store-edits"

func (p Pool) storeEdits() store.Table[storeEdits, *storeEdits] {
	return store.Open[storeEdits](p.Store, "")
}

// withNotedEdits returns the edited files that are on record, followed by the others among more.
func (p Pool) withNotedEdits(more []installed.StoreFile) (files []installed.StoreFile) {
	if noted, _ := p.storeEdits().Get(storeEditsKey); noted != nil {
		files = noted.Files
	}
	for _, file := range more {
		if !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}

// noteStoreEdit records edited files for doctor, and retires the templates that the edit has changed.
func (p Pool) noteStoreEdit(files []installed.StoreFile) error {
	if len(files) == 0 {
		return nil
	}
	err := p.storeEdits().Put(storeEditsKey, &storeEdits{Files: p.withNotedEdits(files)})
	for _, t := range p.templatesWith(files) {
		err = errors.Join(err, p.retireTemplate(t.ID))
	}
	return err
}

// templatesWith returns the templates in service that have one of the edited files.
func (p Pool) templatesWith(files []installed.StoreFile) []*Template {
	return slices.DeleteFunc(p.Templates(), func(t *Template) bool {
		isInTemplate := func(file installed.StoreFile) bool { return file.IsIn(t.Tree) }
		return t.Retired || !slices.ContainsFunc(files, isInTemplate)
	})
}

// findStoreEdits looks for edited files in the templates that are in service. An edit through any copy shows there.
func (p Pool) findStoreEdits(ctx context.Context) (files []installed.StoreFile) {
	for _, t := range p.Templates() {
		if !t.Retired {
			// A template that cannot be read cannot be copied either, so its edits reach nobody.
			edited, _ := installed.EditedInStore(ctx, p.templateTree(t))
			files = append(files, edited...)
		}
	}
	return files
}

// StoreEdits returns the installed files that were edited in a package manager's store.
func StoreEdits(ctx context.Context, w *workspace.Workspace) []installed.StoreFile {
	p := Of(w)
	return p.withNotedEdits(p.findStoreEdits(ctx))
}

// RefuseStoreEdits fails if the checkout at top has one of the edited files that are on record.
func RefuseStoreEdits(w *workspace.Workspace, top string) error {
	var paths []string
	for _, file := range Of(w).withNotedEdits(nil) {
		if file.IsIn(top) {
			paths = append(paths, file.Path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	const problem = "the install has files that were edited in the package manager's store: %s"
	return fault.New(fault.Damaged, problem, phrase.Few(paths)).Try("'git agent-wt doctor' names the cache to clean")
}

// StoreEditedDuringCheck reports whether a store's file has been edited since the check's checkout was installed,
// and records the edit. The caller holds the check lock.
func StoreEditedDuringCheck(ctx context.Context, w *workspace.Workspace) (bool, error) {
	p, t := Of(w), checkCheckout(w, CheckPath(w))
	edited, err := installed.EditedInStore(ctx, t.installedTree())
	if err != nil { // not every install has a listing, and a test may have made it unreadable
		edited = p.findStoreEdits(ctx)
	}
	return len(edited) > 0, errors.Join(p.noteStoreEdit(edited), ctx.Err())
}

// InstallWithout replaces the templates that have an edited file. It fails if the new install has that file too.
func InstallWithout(ctx context.Context, w *workspace.Workspace, files []installed.StoreFile) error {
	p := Of(w)
	if err := p.noteStoreEdit(files); err != nil {
		return err
	}
	if err := PrepareSpares(ctx, w, true); err != nil {
		return err
	}
	if len(p.templatesWith(files)) > 0 {
		return fault.New(fault.Damaged, "the new install has the edit too").
			Try("clean the cache, and run 'git agent-wt doctor --fix' again")
	}
	return p.storeEdits().Delete(storeEditsKey)
}
