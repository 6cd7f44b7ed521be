package worktree

import (
	"hash/crc32"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

// Each worktree gets ten ports, below the range that kernels hand out.
const (
	firstPort  = 10000
	portBlocks = 2270
)

// assignSlot gives a record the lowest free slot, and its ports.
// A record keeps the slot and ports that it has if they are still free. The caller holds the repository lock.
func assignSlot(w *workspace.Workspace, record *store.Record) error {
	others, _, err := w.Store.Worktrees().All()
	if err != nil {
		return err
	}
	slots, ports := map[int]bool{0: true}, map[int]bool{0: true}
	for _, other := range slices.DeleteFunc(others, func(other *store.Record) bool { return other.Name == record.Name }) {
		if strings.EqualFold(other.Name, record.Name) {
			return fault.New(fault.BadName, "invalid name %q: it differs from the worktree %s only by case", record.Name, other.Name).
				Try("use %s, or choose another name", other.Name)
		}
		slots[other.Slot], ports[other.Port] = true, true
	}
	if slots[record.Slot] || ports[record.Port] {
		record.Slot = 1
		for slots[record.Slot] {
			record.Slot++
		}
		for skipped := range portBlocks {
			record.Port = PortOfSlot(w, record.Slot+skipped)
			if !ports[record.Port] && !isBusy(record.Port) {
				break
			}
		}
	}
	pool.NoteDemand(w, record.Slot)
	return nil
}

func isBusy(block int) bool {
	for port := block; port < block+10; port++ {
		if proc.PortBusy(port) {
			return true
		}
	}
	return false
}

// PortOfSlot returns the first of a slot's ten ports. Each repository starts at a different block,
// so that two repositories rarely share ports.
func PortOfSlot(w *workspace.Workspace, slot int) int {
	return firstPort + 10*((int(crc32.ChecksumIEEE([]byte(w.Store.Dir))%portBlocks)+slot)%portBlocks)
}
