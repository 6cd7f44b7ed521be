//go:build unix

package durability

import (
	"maps"
	"slices"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// model is what a site must hold after a sequence of commands.
type model struct {
	site
	live map[string]*modelTree
	// removed is the trash, oldest first.
	removed []modelRemoval
}

type modelTree struct {
	state state
	// touched is whether anyone has worked in it, and holdsWork whether it then certainly has a new file.
	touched, holdsWork bool
}

type modelRemoval struct {
	id, name string
	tree     *modelTree
}

const ephemeralName = "agent-a7f3b2c"

var modelNames = rapid.SampledFrom([]string{"fix", "fix-login", ephemeralName})

type removals struct {
	Removed []struct{ Name, TrashID string }
}

func TestRandomCommandsAgreeWithAModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		m := &model{site: drawSite(t), live: map[string]*modelTree{}}
		m.Write(m.Repo, ".git/agent-wt/config.toml", "[gc]\nauto = false\n")
		// A short run may draw no removal of work by itself.
		m.addOne(t)
		m.work(t)
		m.remove(t)
		t.Repeat(map[string]func(*rapid.T){
			"": m.check, "add": m.addOne, "work": m.work, "remove": m.remove, "restore": m.restore,
			"gc": m.collect, "empty": m.empty, "upkeep": m.upkeep,
		})
		for _, removal := range m.removed {
			m.assertState(m.WT("restore", removal.id, "--as", "back-"+removal.id), removal.tree.state)
		}
		for name, tree := range m.live {
			m.assertState(m.path(name), tree.state)
		}
		m.assertSound()
	})
}

// check compares the listings and every live file.
func (m *model) check(t *rapid.T) {
	var listed []string
	for _, row := range testenv.Decode[struct{ Worktrees []struct{ Name string } }](t, m.try("list", "--quick", "--json")).Worktrees {
		listed = append(listed, row.Name)
		assert.Assert(t, m.live[row.Name] != nil, row.Name)
		assert.DeepEqual(t, m.files(m.path(row.Name)), m.live[row.Name].state.Files)
	}
	assert.DeepEqual(t, listed, slices.Sorted(maps.Keys(m.live)))
	entries := []trashEntry{}
	for _, removal := range slices.Backward(m.removed) {
		entries = append(entries, trashEntry{ID: removal.id, Name: removal.name})
	}
	assert.DeepEqual(t, m.trash(), entries)
}

func (m *model) drawLive(t *rapid.T) string {
	if len(m.live) == 0 {
		t.Skip()
	}
	return rapid.SampledFrom(slices.Sorted(maps.Keys(m.live))).Draw(t, "worktree")
}

func (m *model) drawRemoved(t *rapid.T) int {
	if len(m.removed) == 0 {
		t.Skip()
	}
	return rapid.IntRange(0, len(m.removed)-1).Draw(t, "entry")
}

func (m *model) addOne(t *rapid.T) {
	name := modelNames.Draw(t, "name")
	added := m.add(name)
	assert.Equal(t, added.Source == "existing", m.live[name] != nil)
	if m.live[name] == nil {
		m.assertFresh(added.Path)
		continued := m.Git(added.Path, "rev-list", "origin/main..") != ""
		m.live[name] = &modelTree{state: m.state(added.Path), touched: continued}
	}
}

func (m *model) work(t *rapid.T) {
	name := m.drawLive(t)
	m.Sh(m.path(name), drawWork(t, anyChange, 4))
	tree := &modelTree{touched: true, holdsWork: rapid.Bool().Draw(t, "a new file")}
	if tree.holdsWork {
		m.Sh(m.path(name), "mktemp notes.XXXXXX")
	}
	tree.state = m.state(m.path(name))
	m.live[name] = tree
}

func (m *model) remove(t *rapid.T) {
	name := m.drawLive(t)
	flag := rapid.SampledFrom([]string{"--force", "--discard-changes", "--keep-branch", "--json"}).Draw(t, "flag")
	result, tree := m.try("remove", "--json", name, flag), m.live[name]
	switch {
	case !tree.touched || flag == "--force" || flag == "--discard-changes":
		assert.Equal(t, result.Code, 0, result.Stdout)
	case tree.holdsWork:
		assert.Equal(t, result.Code, 3, result.Stdout)
	default:
		assert.Assert(t, result.Code == 0 || result.Code == 3, result.Stdout)
	}
	m.noteRemovals(result)
}

func (m *model) noteRemovals(result testenv.Result) {
	for _, gone := range testenv.Decode[removals](m.T, result).Removed {
		m.removed = append(m.removed, modelRemoval{id: gone.TrashID, name: gone.Name, tree: m.live[gone.Name]})
		delete(m.live, gone.Name)
	}
}

func (m *model) restore(t *rapid.T) {
	at, name := m.drawRemoved(t), modelNames.Draw(t, "as")
	result := m.try("restore", m.removed[at].id, "--as", name)
	if m.live[name] != nil {
		assert.Equal(t, result.Code, 2, result.Stderr)
		return
	}
	assert.Equal(t, result.Code, 0, result.Stderr)
	m.live[name] = m.removed[at].tree
	m.removed = slices.Delete(m.removed, at, at+1)
	m.assertState(m.path(name), m.live[name].state)
}

func (m *model) collect(t *rapid.T) {
	before := maps.Clone(m.live)
	m.noteRemovals(m.try("gc", "--older-than", "0s", "--json"))
	for name, tree := range before {
		if name != ephemeralName || tree.holdsWork {
			assert.Assert(t, m.live[name] != nil, "gc took %s", name)
		} else if !tree.touched {
			assert.Assert(t, m.live[name] == nil, "gc left %s", name)
		}
	}
}

func (m *model) empty(t *rapid.T) {
	at := m.drawRemoved(t)
	m.WT("trash", "empty", "--yes", m.removed[at].id)
	m.removed = slices.Delete(m.removed, at, at+1)
}

// upkeep must change nothing that the model knows.
func (m *model) upkeep(t *rapid.T) {
	m.Sh(m.Repo, rapid.SampledFrom([]string{
		"git gc -q --prune=now", "git worktree prune", "git agent-wt warm 1", "git agent-wt warm 0", "git agent-wt doctor --fix",
		"echo more >> README.md; git commit -qam More; git update-ref refs/remotes/origin/main HEAD",
	}).Draw(t, "command"))
}
