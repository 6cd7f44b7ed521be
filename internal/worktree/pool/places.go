package pool

import (
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Places lists the directories of the spares, the templates and the junk. droppable has what warm 0 deletes.
// forTrash has the templates that must stay, because a trash entry relies on them.
func (p Pool) Places() (droppable, forTrash []string, err error) {
	// A copy of a repository starts with records of the original's trees.
	placesOf := func(tree, commonDir, gitDir string) []string {
		if tree, isOurs := store.Relocate(tree, commonDir, p.Repo.CommonDir); isOurs {
			return []string{tree, gitDir}
		}
		return []string{gitDir}
	}
	spares, _, sparesErr := p.spares().All()
	templates, _, templatesErr := p.templates().All()
	entries, _, trashErr := p.Trash().All()
	droppable = store.Junk(p.root)
	for _, s := range spares {
		droppable = append(droppable, placesOf(s.Tree, s.CommonDir, p.gitDir(s))...)
	}
	for _, s := range p.allPrepared() {
		droppable = append(droppable, placesOf(s.Tree, s.CommonDir, p.gitIn(s).GitDir)...)
	}
	for _, t := range templates {
		places := placesOf(t.Tree, t.CommonDir, p.templateGitDir(t))
		if t.isNeededBy(entries) {
			forTrash = append(forTrash, places...)
		} else {
			droppable = append(droppable, places...)
		}
	}
	return lists.Distinct(droppable...), forTrash, errors.Join(sparesErr, templatesErr, trashErr)
}

// CheckPlaces lists the directories of the check's checkout. It returns nil if there is none.
func CheckPlaces(w *workspace.Workspace) []string {
	t := checkCheckout(w, CheckPath(w))
	if !disk.Exists(t.GitDir) {
		return nil
	}
	last, _ := checkStates(w).Get(checkKey) // it only names an earlier place
	var places []string
	for _, place := range t.withEarlierPlaces(last) {
		places = append(places, place.WorkTree, place.GitDir)
	}
	return lists.Distinct(places...)
}
