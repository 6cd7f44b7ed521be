package pool

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/trash"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/installed"
)

// Template is a prepared tree that is never handed out. Spares, new worktrees and the check's checkout get copies of
// its installed files, so prepare runs once for each set of inputs.
//
// It is built at a spare's path, and then moved into the root's store, where it never changes. Copying needs no lock:
// a copy fails if the template is dropped meanwhile. Its record has a table of its own, so that no release claims it.
type Template struct {
	store.Format
	installation
	ID        string    `json:"id"`
	CommonDir string    `json:"home"`
	Tree      string    `json:"tree"`
	CreatedAt time.Time `json:"createdAt"`
	// Ready is unset while prepare runs, and InBackground then says that nobody waits for it.
	Ready        bool `json:"ready"`
	InBackground bool `json:"inBackground,omitempty"`
	// Retired is set once it serves no new checkout.
	// It stays for the worktrees and trash entries that were copied from it.
	Retired bool `json:"retired,omitempty"`
}

// otherTemplates is how many templates are kept for inputs other than the base's,
// such as those of a branch being checked.
const otherTemplates = 2

func (p Pool) templates() store.Table[Template, *Template] {
	return store.Open[Template](p.Store, "templates")
}

// templateGitDir holds a template's listing, and the git dirs of its submodules.
func (p Pool) templateGitDir(t *Template) string { return p.gitIn(p.preparedAt(t.ID)).GitDir }

// templateTree describes a template to package installed.
func (p Pool) templateTree(t *Template) installed.Tree {
	return installed.Tree{Top: t.Tree, GitDir: p.templateGitDir(t)}
}

func (p Pool) templateAt(id string) *Template {
	return &Template{ID: id, CommonDir: p.Repo.CommonDir, Tree: filepath.Join(p.root, store.StoreDir, "templates", id)}
}

// Template returns the finished template with that id, or nil.
func (p Pool) Template(id string) *Template {
	if t, _ := p.templates().Get(id); id != "" && t != nil && t.Ready && t.CommonDir == p.Repo.CommonDir {
		return t
	}
	return nil
}

// Templates lists the finished templates, the newest first.
func (p Pool) Templates() []*Template {
	all, _, _ := p.templates().All()
	slices.SortFunc(all, func(a, b *Template) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return slices.DeleteFunc(all, func(t *Template) bool { return !t.Ready })
}

// unfinishedTemplate returns the template that is being built, or nil.
func (p Pool) unfinishedTemplate() *Template {
	all, _, _ := p.templates().All()
	var newest *Template
	for _, t := range all {
		if !t.Ready && (newest == nil || t.CreatedAt.After(newest.CreatedAt)) {
			newest = t
		}
	}
	return newest
}

// isCurrent reports whether new checkouts may be copied from a template. t may be nil.
func (p Pool) isCurrent(t *Template) bool {
	if t == nil || t.Retired || p.isExpired(t.CreatedAt) {
		return false
	}
	return t.CommonDir == p.Repo.CommonDir && t.Tree == p.templateAt(t.ID).Tree
}

func (p Pool) isExpired(made time.Time) bool {
	return time.Since(made) > max(time.Duration(p.Settings.Trash.Keep), time.Hour)
}

// templateFor returns the newest template that serves a checkout, or nil.
func (p Pool) templateFor(ctx context.Context, wanted need) (*Template, move) {
	for _, t := range p.Templates() {
		if !p.isCurrent(t) {
			continue
		}
		if planned, ok := p.serves(ctx, &t.installation, wanted); ok {
			return t, planned
		}
	}
	return nil, move{}
}

// retireTemplate keeps a template, and the spares that were copied from it, from serving any new checkout.
func (p Pool) retireTemplate(id string) error {
	t := p.Template(id)
	if t == nil || t.Retired {
		return nil
	}
	t.Retired = true
	return p.templates().Put(id, t)
}

// dropTemplate discards a template, wherever its building got to.
func (p Pool) dropTemplate(id string) error {
	t, _ := p.templates().Get(id)
	if t == nil {
		t = p.templateAt(id)
	}
	if tree, ours := store.Relocate(t.Tree, t.CommonDir, p.Repo.CommonDir); ours && filepath.Base(tree) == id {
		if err := store.Discard(p.root, tree); err != nil {
			return err
		}
	}
	site := p.preparedAt(id)
	site.CommonDir, site.Tree = t.CommonDir, t.builtAt()
	err := p.Store.With(context.Background(), site.lock(), func() error { return p.dropPrepared(site) })
	if err != nil {
		return err
	}
	return p.templates().Delete(id)
}

// builtAt is the path that the template had while prepare ran, and that its files mention.
func (t *Template) builtAt() string {
	root := filepath.Dir(filepath.Dir(filepath.Dir(t.Tree)))
	return filepath.Join(root, preparedPrefix+t.ID)
}

// dropAbandonedTemplates drops what a killed build has left. The caller holds the install lock.
func (p Pool) dropAbandonedTemplates() error {
	all, unreadable, err := p.templates().All()
	for _, bad := range unreadable {
		if !store.IsNewer(bad.Err) {
			err = errors.Join(err, p.dropTemplate(bad.Key))
		}
	}
	for _, t := range all {
		if !t.Ready {
			err = errors.Join(err, p.dropTemplate(t.ID))
		}
	}
	return err
}

// expireTemplates retires the templates that are not worth their space, and drops the retired ones that nothing
// was copied from. ofBase is the template that serves the base, and may be nil.
func (p Pool) expireTemplates(ofBase *Template) (err error) {
	if unlock, _ := p.Store.TryLock(store.InstallLock); unlock != nil {
		err = p.dropAbandonedTemplates()
		unlock()
	}
	room := otherTemplates
	for _, t := range p.Templates() {
		switch {
		case ofBase != nil && t.ID == ofBase.ID && p.affords(0, 0):
		case room > 0 && p.isCurrent(t) && len(p.Settings.Hooks.Prepare) > 0 && p.affords(t.Size, 0):
			room--
		default:
			err = errors.Join(err, p.retireOrDrop(t))
		}
	}
	return err
}

// retireOrDrop ends a template's service. It is kept while the trash relies on it. Unless space is short,
// it is also kept for a worktree, whose installed files then need not go to the trash.
func (p Pool) retireOrDrop(t *Template) error {
	// A removal writes the entry before it deletes the record, so the records are read first.
	records, _, recordsErr := p.Store.Worktrees().All()
	entries, _, entriesErr := p.Trash().All()
	if err := errors.Join(recordsErr, entriesErr); err != nil {
		return err
	}
	forWorktree := slices.ContainsFunc(records, t.isSourceOf) && !p.isOff() && !disk.NearlyFull(p.root, 0)
	if t.CommonDir == p.Repo.CommonDir && (forWorktree || t.isNeededBy(entries)) {
		return p.retireTemplate(t.ID)
	}
	return p.dropTemplate(t.ID)
}

// isSourceOf reports whether a worktree's installed files were copied from the template.
func (t *Template) isSourceOf(record *store.Record) bool {
	return record.Prepared != nil && record.Prepared.Template == t.ID
}

// isNeededBy reports whether restoring one of the entries would copy files from the template.
func (t *Template) isNeededBy(entries []*trash.Entry) bool {
	return slices.ContainsFunc(entries, func(entry *trash.Entry) bool { return t.isSourceOf(&entry.Worktree) })
}
