package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// spareIgnored takes out of the move the deletions of files that the checkpoint's rules ignore. The checkpoint lacks
// such a file although it may have been there. It is in the move because the rules have changed, or it was added by force.
func (m *Move) spareIgnored(ctx context.Context) error {
	writes, deletions := m.writesAndDeletions()
	saved, needed := m.target.byPath(), lists.NewPaths(writes)
	deletions = slices.DeleteFunc(deletions, func(name string) bool {
		_, wasMissing := saved[name]
		return wasMissing || needed.Meets(name)
	})
	// A file that waits for a paused sync is judged by the place that it returns to.
	home := func(name string) string { return strings.TrimPrefix(name, capture.AsideDir+"/files/") }
	for i, name := range deletions {
		deletions[i] = home(name)
	}
	g := m.wt.Git()
	if len(deletions) > 0 && len(m.ruleChanges) > 0 {
		top, err := m.writeRulesAside(ctx, deletions)
		if err != nil {
			return err
		}
		g.Dir, g.WorkTree = top, top
	}
	if len(deletions) > 0 && len(m.outerRules) > 0 {
		file := filepath.Join(m.aside(), "outer-rules")
		if err := os.WriteFile(file, m.outerRules, 0o600); err != nil {
			return err
		}
		g = g.WithExcludesFile(file, m.from.w.GitConfig.Bool("core.ignorecase"))
	}
	ignored, err := g.CheckIgnore(ctx, deletions)
	isIgnored := lists.Set(ignored)
	_, all := m.writesAndDeletions()
	isSpared := map[string]bool{}
	for _, name := range all {
		if _, isSaved := saved[name]; isSaved || !isIgnored[home(name)] {
			continue
		}
		isSpared[name] = true
		if capture.IsAside(name) {
			isSpared[capture.AsideDir+"/.gitignore"] = true
		}
	}
	m.changes = slices.DeleteFunc(m.changes, func(one change) bool { return isSpared[one.path] })
	return err
}

// writeRulesAside makes a tree that has only the checkpoint's .gitignore files above some paths, and returns its top.
func (m *Move) writeRulesAside(ctx context.Context, paths []string) (string, error) {
	aside := filepath.Join(m.aside(), "rules")
	earlier, err := m.writeFilesAside(ctx, m.index, aside, m.ruleChanges)
	if err != nil {
		return "", err
	}
	isChanged := lists.Set(pathsOf(m.ruleChanges))
	top := filepath.Join(aside, "tree")
	for _, dir := range lists.Sorted(lists.NewPaths(paths).Parents(), []string{"."}) {
		name := path.Join(dir, ".gitignore")
		source := filepath.Join(m.wt.Path, name)
		if isChanged[name] {
			source = earlier[name]
		}
		if err := os.MkdirAll(filepath.Join(top, dir), 0o700); err != nil {
			return "", err
		}
		if info, err := os.Lstat(source); err != nil || !info.Mode().IsRegular() { // git reads no rules through a link
			continue
		}
		if err := disk.Copy(ctx, source, filepath.Join(top, name)); err != nil {
			return "", err
		}
	}
	return top, nil
}

// outerRules returns the user's ignore file and then the clone's info/exclude, as one file that ignores the same.
func outerRules(w *workspace.Workspace) (rules []byte) {
	usual := filepath.Join(disk.XDG("XDG_CONFIG_HOME", ".config"), "git", "ignore")
	user := disk.ExpandHome(cmp.Or(w.GitConfig.Get("core.excludesfile"), usual))
	for _, file := range []string{user, gitdir.InfoExclude(w.Repo.CommonDir)} {
		text, _ := os.ReadFile(file) // git, too, passes over what it cannot read
		rules = append(rules, bytes.TrimPrefix(text, []byte("\uFEFF"))...)
		rules = append(rules, '\n')
	}
	return rules
}
