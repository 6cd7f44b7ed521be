package worktree

import (
	"context"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

// PortsPerSlot is how many ports each worktree gets.
const PortsPerSlot = 10

// The ports lie below the range that kernels hand out.
const (
	firstPort  = 10000
	portBlocks = 2270
)

// assignSlot gives a record its AGENT_WT_ID, the lowest free slot, and its ports.
// A record keeps those that it has if they are still free. The caller holds the repository lock.
func assignSlot(w *workspace.Workspace, record *store.Record) error {
	if err := checkNotReserved(record.Name); err != nil {
		return err
	}
	if err := checkNotQueued(w, record); err != nil {
		return err
	}
	others, _, err := w.Store.Worktrees().All()
	if err != nil {
		return err
	}
	others = slices.DeleteFunc(others, func(other *store.Record) bool { return other.Name == record.Name })
	for _, other := range others {
		if strings.EqualFold(other.Name, record.Name) {
			return fault.New(fault.BadName, "invalid name %q: it differs from the worktree %s only by case", record.Name, other.Name).
				Try("use %s, or choose another name", other.Name)
		}
	}
	hasSameID := func(other *store.Record) bool { return other.Resources.ID == record.Resources.ID }
	if record.Resources.ID == "" || slices.ContainsFunc(others, hasSameID) {
		record.ChangeResourceID(store.NewResourceID())
	}
	if taken := takenSlots(w, others, record.Resources.ID); taken.slots[record.Slot] || taken.ports[record.Port] {
		record.Slot, record.Port = taken.lowestFree(w)
	}
	pool.NoteDemand(w, record.Slot)
	return nil
}

func checkNotReserved(name string) error {
	if strings.EqualFold(name, store.CheckName) {
		return fault.New(fault.BadName, "invalid name %q: it is reserved for the checkout of check", name).Try("choose another name")
	}
	return nil
}

// ReserveSlot gives a check the lowest free slot and its ports, and saves its record, which holds them.
func ReserveSlot(ctx context.Context, w *workspace.Workspace, run *store.CheckRun) error {
	return w.Store.With(ctx, store.RepositoryLock, func() error {
		worktrees, _, err := w.Store.Worktrees().All()
		if err != nil {
			return err
		}
		run.Slot, run.Port = takenSlots(w, worktrees, run.ResourceID).lowestFree(w)
		return w.Store.SaveCheckRun(run)
	})
}

// slotsInUse has the slots that are taken, and the first port of each.
type slotsInUse struct{ slots, ports map[int]bool }

// takenSlots returns the slots of the worktrees, of the check, and of the teardowns that are left to the user.
// The slot of a teardown is free only for the worktree with the same ID.
func takenSlots(w *workspace.Workspace, worktrees []*store.Record, forID string) slotsInUse {
	taken := slotsInUse{slots: map[int]bool{0: true}, ports: map[int]bool{0: true}}
	for _, record := range worktrees {
		taken.slots[record.Slot], taken.ports[record.Port] = true, true
	}
	if run, _ := w.Store.CheckRun(); run != nil { // a record that cannot be read must not stop add
		taken.slots[run.Slot], taken.ports[run.Port] = true, true
	}
	teardowns, _, _ := w.Store.Teardowns().All() // gc and doctor report those that cannot be read
	for _, left := range teardowns {
		if left.ID != forID && !store.IsCopy(left.CommonDir, w.Repo.CommonDir) {
			taken.slots[left.Slot], taken.ports[left.Port] = true, true
		}
	}
	return taken
}

func (taken slotsInUse) lowestFree(w *workspace.Workspace) (slot, port int) {
	slot = 1
	for taken.slots[slot] {
		slot++
	}
	for skipped := range portBlocks {
		port = portOfSlot(w, slot+skipped)
		if !taken.ports[port] && !isBusy(port) {
			break
		}
	}
	return slot, port
}

func isBusy(block int) bool {
	for port := block; port < block+PortsPerSlot; port++ {
		if proc.PortBusy(port) {
			return true
		}
	}
	return false
}

// portOfSlot returns the first of a slot's ten ports. Each repository starts at a different block,
// so that two repositories rarely share ports.
func portOfSlot(w *workspace.Workspace, slot int) int {
	firstBlock := int(crc32.ChecksumIEEE([]byte(w.Store.Dir)) % portBlocks)
	block := (firstBlock + slot) % portBlocks
	return firstPort + block*PortsPerSlot
}
