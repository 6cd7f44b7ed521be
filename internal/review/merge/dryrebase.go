package merge

import (
	"cmp"
	"context"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
)

// dryRebase replays a rebase in temporary objects, since one commit can conflict where the whole work does not.
func (m *merging) dryRebase(ctx context.Context, p plan) error {
	if p.method != Rebase {
		return nil
	}
	g := m.temp.Query(p.into.git)
	picks, err := g.RebasePicks(ctx, cmp.Or(p.ownBase, p.into.tip), p.commit)
	if err != nil {
		return err
	}
	tip := p.into.tip
	for _, pick := range picks {
		merged := m.temp.MergeFrom(ctx, g, pick.Parent, gitcmd.MergePair{Ours: tip, Theirs: pick.Commit})
		if merged.Err != nil {
			return merged.Err
		}
		if !merged.Clean {
			return m.conflict(ctx, merged.Conflicts)
		}
		if tip, err = m.temp.Commit(ctx, g, gitcmd.Draft{Tree: merged.Tree, Parent: tip}); err != nil {
			return err
		}
	}
	return nil
}
