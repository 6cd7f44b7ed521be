package checkpoint

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// mostPacks limits how many packs one checkpoint builds on.
const mostPacks = 100

// savePacks packs the commits and staged files that git gc could prune, and returns all packs that the checkpoint
// needs. It reuses the previous checkpoint's packs.
func (l Log) savePacks(ctx context.Context, state *State, previous *Record, before *State) ([]string, error) {
	packs := []string{}
	var saved []string
	if previous != nil && previous.Packs != nil && len(previous.Packs) < mostPacks {
		packs = previous.Packs
		saved = before.gitObjects()
	}
	wanted := lists.Except(state.gitObjects(), saved)
	if len(wanted) == 0 {
		return packs, nil
	}
	g := l.w.Git().ReadOnly().Offline().Unreplaced()
	target, err := branch.FindTarget(ctx, l.w, store.Line{})
	if err != nil {
		return nil, err
	}
	// Leave out history that will last. The remote's default branch is preferred, since the user may reset the local
	// branch.
	lasting := target.Remote
	if len(lasting) == 0 {
		lasting = target.Tips()
	}
	if len(saved) > 0 {
		earlier, err := g.ExistingCommits(ctx, lists.Distinct(before.Head.Commit, before.BranchTip))
		if err != nil {
			return nil, err
		}
		lasting = append(lasting, earlier...)
	}
	if len(lasting) == 0 { // without a default branch, the whole history would be copied
		main, _ := l.w.HeadIn(ctx, l.w.Repo.CommonDir)
		lasting = lists.Distinct(main.Commit)
	}
	wanted = lists.Except(wanted, lasting)
	if len(wanted) == 0 {
		return packs, nil
	}
	id, err := l.writePack(ctx, g, gitcmd.Range{Want: wanted, Have: lasting, Partial: gitcmd.IsPartialClone(l.w.GitConfig)})
	return append(slices.Clip(packs), id), err
}

func (l Log) writePack(ctx context.Context, g gitcmd.Git, objects gitcmd.Range) (string, error) {
	pack, err := os.CreateTemp(l.path("content"), "partial-")
	if err != nil {
		return "", err
	}
	defer os.Remove(pack.Name())
	defer pack.Close()
	if err := g.WritePack(ctx, pack, objects, false); err != nil {
		return "", err
	}
	size, err := pack.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	id, err := objectID(len(objects.Want[0]), size, io.NewSectionReader(pack, 0, size))
	if err != nil {
		return "", err
	}
	return id, l.write(id, io.NewSectionReader(pack, 0, size))
}

// Unpack gives git the objects of a checkpoint back, if it has lost any.
func (l Log) Unpack(ctx context.Context, g gitcmd.Git, record *Record, state *State) error {
	isWhole := func() (bool, error) {
		return g.Offline().HasHistory(ctx, state.gitObjects(), gitcmd.IsPartialClone(l.w.GitConfig))
	}
	if whole, err := isWhole(); whole || err != nil {
		return err
	}
	packs := record.Packs
	if packs == nil { // a later checkpoint has saved what a new worktree started from
		records, _ := l.All()
		for _, other := range records {
			packs = append(packs, other.Packs...)
		}
	}
	for _, id := range lists.Distinct(packs...) {
		reader, writer := io.Pipe()
		go func() { writer.CloseWithError(l.read(id, writer)) }()
		if err := errors.Join(g.ReadPack(ctx, reader, 0), reader.Close()); err != nil {
			return err
		}
	}
	if whole, err := isWhole(); whole || err != nil {
		return err
	}
	return fault.New(fault.Damaged, "the repository has lost history of its default branch that the checkpoint %s builds on", record.ID()).
		Try("fetch that history again, or choose another checkpoint")
}
