package branch

import (
	"cmp"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// ProjectOf returns the remote whose project takes a line's pull request. That is the one which the user chose
// for gh or glab, else the one that the target follows. If path is set, the user chose another project on that
// remote's host.
func ProjectOf(w *workspace.Workspace, line store.Line) (remote, path string) {
	if remote, path := chosenProject(w); remote != "" {
		return remote, path
	}
	ofSetting, base := splitRemote(w.GitConfig, w.Settings.Base)
	if base != line.Target {
		ofSetting = ""
	}
	ofBase, _ := splitRemote(w.GitConfig, line.BaseRef)
	followed := w.GitConfig.Get("branch." + line.Target + ".remote")
	return cmp.Or(existingRemotes(w, line.PRRemote, ofSetting, followed, ofBase, DefaultRemote(w))...), ""
}

// chosenProject reads the choice that gh repo set-default, or glab, has stored on a remote.
func chosenProject(w *workspace.Workspace) (remote, path string) {
	for _, remote := range w.GitConfig.Subsections("remote", "url") {
		section := "remote." + remote
		if choice := w.GitConfig.Get(section + ".gh-resolved"); choice == "base" {
			return remote, ""
		} else if choice != "" {
			return remote, choice
		}
		for _, key := range []string{".glab-resolved-base", ".glab-resolved"} {
			if role, path, _ := strings.Cut(w.GitConfig.Get(section+key), ":"); role == "base" {
				return remote, path
			}
		}
	}
	return "", ""
}

// PullRequestRemote returns the remote that a line's pull request was fetched from.
func PullRequestRemote(w *workspace.Workspace, line store.Line) string {
	return cmp.Or(existingRemotes(w, line.PRRemote, DefaultRemote(w))...)
}

// pullRequestRemotes returns the remotes on which add --pr looks, in order.
func pullRequestRemotes(w *workspace.Workspace, target string) []string {
	project, _ := ProjectOf(w, store.Line{Target: target})
	return existingRemotes(w, project, DefaultRemote(w), "upstream")
}

func existingRemotes(w *workspace.Workspace, names ...string) []string {
	remotes := w.GitConfig.Subsections("remote", "url")
	return lists.Among(lists.Distinct(names...), remotes)
}
