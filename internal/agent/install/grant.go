package install

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// A grant is the entry that opens the whole root to a client, so that each agent can reach its siblings.
// Install writes it only with --grant-root, and otherwise takes it out.

// splitGrant separates the grant from a file's other entries. The second result is nil if the file has no grant.
func splitGrant(file agent.SettingsFile) (agent.SettingsFile, editor) {
	if file.TOML != nil && file.TOML.Root != "" {
		whole, rest := *file.TOML, *file.TOML
		rest.Root = ""
		file.TOML = &rest
		return file, tomlGrant{tomlEntries(whole)}
	}
	at := slices.IndexFunc(file.JSON, func(e agent.JSONEntry) bool { return e.IsGrant })
	if at < 0 {
		return file, nil
	}
	grant := jsonEntries{file.JSON[at]}
	file.JSON = slices.Concat(file.JSON[:at], file.JSON[at+1:])
	return file, grant
}

// narrowing installs a file's other entries, and takes its grant out.
type narrowing struct{ others, grant editor }

func (n narrowing) install(text string) (string, error) {
	text, err := n.grant.uninstall(text)
	if err != nil {
		return "", err
	}
	return n.others.install(text)
}

func (n narrowing) uninstall(text string) (string, error) {
	text, err := n.grant.uninstall(text)
	if err != nil {
		return "", err
	}
	return n.others.uninstall(text)
}

// editorWith returns the editor that does to a file what the options ask.
func editorWith(file agent.SettingsFile, options Options) editor {
	if others, grant := splitGrant(file); grant != nil && !options.GrantRoot {
		return narrowing{editorFor(others), grant}
	}
	return editorFor(file)
}

// Grant is a project's settings file that opens the whole root to a client.
type Grant struct{ Client, Path string }

// grants finds the grants in the project's settings.
func grants(where agent.Layout) (found []Grant) {
	for _, client := range agent.Clients {
		for _, file := range client.Settings.Project(client, where) {
			if hasGrant(where.Project, file) {
				found = append(found, Grant{client.Name, file.Path})
			}
		}
	}
	return found
}

func hasGrant(project string, file agent.SettingsFile) bool {
	_, grant := splitGrant(file)
	text, err := disk.ReadText(filepath.Join(project, file.Path))
	if grant == nil || err != nil {
		return false
	}
	narrowed, err := grant.uninstall(text)
	return err == nil && narrowed != text
}

// UnwantedGrants returns the grants that nobody has asked for in this clone with --grant-root.
func UnwantedGrants(w *workspace.Workspace) []Grant {
	where, err := layoutOf(w)
	if err != nil { // a bare repository has no settings
		return nil
	}
	return slices.DeleteFunc(grants(where), func(g Grant) bool { return disk.Exists(wantedMark(w, g.Client)) })
}

func wantedMark(w *workspace.Workspace, client string) string { return w.Store.Path("granted", client) }

// settleGrant notes whether the user wants a client's grant, and keeps the root's link only while a grant needs it.
//
// Committed settings grant ../NAME.worktrees, which a client in a worktree resolves from there, through that link.
// Without the link, the copies of an earlier grant in the existing worktrees lead nowhere.
func settleGrant(w *workspace.Workspace, where agent.Layout, client string, options Options) error {
	link := filepath.Join(where.Root, filepath.Base(where.Root))
	if options.GrantRoot {
		if filepath.Dir(where.Root) == filepath.Dir(w.Main) && !disk.Exists(link) {
			_ = os.Symlink(".", link) // without it, the client asks before it enters another worktree
		}
		return disk.Touch(wantedMark(w, client))
	}
	if target, _ := os.Readlink(link); target == "." && len(grants(where)) == 0 {
		if err := disk.Remove(link); err != nil {
			return err
		}
	}
	return disk.Remove(wantedMark(w, client))
}
