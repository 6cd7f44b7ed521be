package branch

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
)

// RenamedTo returns the new name of a branch that git branch -m renamed after since. It returns "" if the
// branch still exists, or was deleted.
func RenamedTo(ctx context.Context, g gitcmd.Git, name string, since time.Time) (string, error) {
	if tip, err := g.ResolveObject(ctx, "refs/heads/"+name); err != nil || tip != "" {
		return "", err
	}
	refs, err := g.Refs(ctx, "refs/heads/")
	if err != nil {
		return "", err
	}
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		log, err := g.Reflog(ctx, ref)
		if err != nil {
			return "", err
		}
		// A copied branch has the old reflog too, so follow only the entries that record a rename.
		if log.NameAfterRenames("refs/heads/"+name, since) == ref {
			return strings.TrimPrefix(ref, "refs/heads/"), nil
		}
	}
	return "", nil
}
