package workspace

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/slug"
)

// Worktree is a record together with what is on disk.
type Worktree struct {
	*store.Record
	store.OnDisk
	// Foreign marks another tool's worktree. Its record is not stored.
	Foreign bool
}

// Git runs git in the worktree.
func (wt Worktree) Git() gitcmd.Git { return gitcmd.Checkout(wt.Path, wt.GitDir) }

// Check checks a record against the disk.
func (l *Location) Check(record *store.Record) Worktree {
	return Worktree{Record: record, OnDisk: record.Check(l.Repo.CommonDir)}
}

// Get returns the record of exactly that name, or nil.
func (l *Location) Get(name string) (*store.Record, error) {
	record, err := l.Store.Worktrees().Get(slug.Flatten(name))
	if record != nil && record.Name != name { // the filesystem ignores case
		return nil, nil
	}
	return record, err
}

// IsPath reports whether an argument names a worktree by its path.
func IsPath(argument string) bool {
	slashed := filepath.ToSlash(argument)
	return filepath.IsAbs(argument) || slashed == "." || strings.HasPrefix(slashed, "./") || strings.HasPrefix(slashed, "../")
}

// Find returns the worktree with that name or path, or for "" the one that the caller stands in.
func (l *Location) Find(ctx context.Context, argument string) (Worktree, error) {
	if err := l.NeedProject(ctx); err != nil {
		return Worktree{}, err
	}
	if argument == "" || argument == "." {
		return l.containingCwd()
	}
	if IsPath(argument) {
		path := l.Absolute(argument)
		return l.at(path, func(top, path string) bool { return top == path }, fault.New(fault.NotFound, "%s is not one of our worktrees", path))
	}
	name, err := slug.Parse(argument)
	if err != nil {
		return Worktree{}, err
	}
	record, err := l.Get(name)
	if record != nil {
		return l.Check(record), nil
	}
	if err != nil {
		return Worktree{}, err
	}
	missing := fault.New(fault.NotFound, "no worktree is named %s", name).Try("see 'git agent-wt list'")
	if entry, _ := l.Trash().Find(name); entry != nil {
		missing.Hint = "it was removed; 'git agent-wt restore " + name + "' brings it back"
	}
	if reserved, _ := l.Store.Reservation(name); reserved != nil { // it only improves the hint
		missing.Hint = "its task has not started, and has no worktree yet; 'git agent-wt stop " + name + "' cancels it"
	}
	return Worktree{}, missing
}

func (l *Location) at(path string, matches func(top, path string) bool, none *fault.Error) (Worktree, error) {
	ours, unreadable, err := l.All()
	if err != nil {
		return Worktree{}, err
	}
	var found Worktree
	for _, wt := range slices.Concat(ours, l.Foreign(ours)) {
		if matches(wt.Path, path) && (found.Record == nil || len(wt.Path) > len(found.Path)) {
			found = wt
		}
	}
	switch {
	case found.Record == nil:
		return found, none.Try("name one; see 'git agent-wt list'")
	case found.Foreign && UnreadableRecord(found, unreadable) != nil:
		return found, UnreadableRecord(found, unreadable)
	case found.Foreign:
		return found, fault.New(fault.NotFound, "%s was made by another tool", found.Path).Try("take it over with 'git agent-wt adopt %s'", found.Path)
	}
	return found, nil
}

// All returns our worktrees in order of name, and the records that cannot be read.
func (l *Location) All() ([]Worktree, []store.Unreadable, error) {
	records, unreadable, err := l.Store.Worktrees().All()
	worktrees := make([]Worktree, len(records))
	for i, record := range records {
		worktrees[i] = l.Check(record)
	}
	slices.SortFunc(worktrees, func(a, b Worktree) int { return strings.Compare(a.Name, b.Name) })
	return worktrees, unreadable, err
}

// Foreign returns the linked worktrees that are not among ours, with records that have no ID.
func (l *Location) Foreign(ours []Worktree) []Worktree {
	if !l.InGit() {
		return nil
	}
	taken := placesOf(ours)
	var foreign []Worktree
	for _, dir := range gitdir.Linked(l.Repo.CommonDir) {
		top := gitdir.Top(dir)
		if top == "" || taken[dir] || taken[top] {
			continue
		}
		wt := Worktree{
			Record: &store.Record{
				Name: filepath.Base(top), Kind: store.KindGit, Phase: store.Ready, Path: top,
				CommonDir: l.Repo.CommonDir, GitDirName: filepath.Base(dir),
			},
			OnDisk: store.OnDisk{GitDir: dir}, Foreign: true,
		}
		if named, err := gitdir.Of(top); err != nil || named != dir {
			wt.Presence, wt.Problem = store.OutOfSight, "it is not at "+top+", where git expects it"
		}
		foreign = append(foreign, wt)
	}
	if len(foreign) == 0 {
		return nil
	}
	// Check again: since ours was read, another command may have added a worktree, or even removed it again.
	ours, _, _ = l.All()
	taken = placesOf(ours)
	return slices.DeleteFunc(foreign, func(s Worktree) bool { return taken[s.GitDir] || taken[s.Path] || !disk.Exists(s.GitDir) })
}

// placesOf returns the set of git dirs and paths that belong to our worktrees. A path is included only if its
// worktree may have no git dir: a hook made it, or it is being created or removed.
func placesOf(ours []Worktree) map[string]bool {
	taken := map[string]bool{}
	for _, wt := range ours {
		taken[wt.GitDir] = true
		taken[wt.Path] = wt.Kind == store.KindHook || !wt.Settled()
	}
	return taken
}

// UnreadableRecord explains a worktree that looks foreign only because its record cannot be read. It returns
// the error of that record, or nil if the worktree is really foreign.
func UnreadableRecord(foreign Worktree, unreadable []store.Unreadable) error {
	if len(unreadable) == 0 || gitdir.Line(foreign.GitDir, store.MarkFile) == "" {
		return nil
	}
	at := slices.IndexFunc(unreadable, func(bad store.Unreadable) bool { return bad.Key == filepath.Base(foreign.Path) })
	return unreadable[max(at, 0)].Err
}

// Usable fails unless the worktree can be worked in.
func (wt Worktree) Usable() error {
	switch {
	case wt.Removal != nil && !disk.Exists(wt.Path):
		return fault.New(fault.NotFound, "%s is on its way to the trash", wt.Name).Try("'git agent-wt restore %s' brings it back", wt.Name)
	case !wt.Settled():
		return fault.New(fault.NotFound, "%s is still %s", wt.Name, wt.Phase).
			Try("'git agent-wt add %s' waits for it, or finishes it", wt.Name)
	case wt.Presence == store.Missing:
		return fault.New(fault.NotFound, "%s: %s", wt.Name, wt.Problem).Try("'git agent-wt add %s' makes it again", wt.Name)
	case wt.Presence != store.Present:
		return fault.New(fault.Damaged, "%s: %s", wt.Name, wt.Problem).Try("run 'git agent-wt doctor'")
	}
	return nil
}

// ByID returns the record with that id, or nil if the worktree is gone. It tries name first, and searches all
// records in case the worktree was renamed.
func (l *Location) ByID(name, id string) (*store.Record, error) {
	if record, err := l.Get(name); err != nil || record != nil && record.ID == id {
		return record, err
	}
	records, _, err := l.Store.Worktrees().All()
	if at := slices.IndexFunc(records, func(r *store.Record) bool { return r.ID == id }); at >= 0 {
		return records[at], nil
	}
	return nil, err
}

func (l *Location) containingCwd() (Worktree, error) {
	return l.at(l.Cwd, disk.Within, fault.New(fault.NotFound, "you are not standing in a worktree"))
}

// Absolute resolves an argument that is a path, and returns any other as it is.
func (l *Location) Absolute(argument string) string {
	if !IsPath(argument) {
		return argument
	}
	return disk.Canonical(disk.From(l.Cwd, argument))
}

// Save writes a worktree's record.
func (l *Location) Save(record *store.Record) error {
	return l.Store.Worktrees().Put(record.Key(), record)
}

// Gone is the error for a worktree that was there a moment ago.
func Gone(name string) error {
	return fault.New(fault.NotFound, "%s is gone", name).Try("see 'git agent-wt trash'")
}

// Around returns the worktree of ours that holds dir, if any. It starts no process, and usually reads one record.
func Around(dir string) (*Location, Worktree, bool) {
	for top := disk.Canonical(disk.From(disk.StartDir(), dir)); top != filepath.Dir(top); top = filepath.Dir(top) {
		own, err := gitdir.Of(top)
		if err != nil {
			continue
		}
		id := gitdir.Line(own, store.MarkFile)
		if id == "" {
			continue
		}
		loc, err := Locate(top, Console{})
		if err != nil {
			continue
		}
		if record, _ := loc.ByID(strings.ReplaceAll(filepath.Base(top), "+", "/"), id); record != nil {
			return loc, loc.Check(record), true
		}
	}
	return nil, Worktree{}, false
}
