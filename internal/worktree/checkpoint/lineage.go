package checkpoint

// Lineage returns a worktree's id, and the ids of the earlier worktrees that a rewind has brought back as this one.
// records are the checkpoints of its name, newest first.
func Lineage(records []*Record, worktreeID string) map[string]bool {
	worktrees, rewoundTo := map[string]bool{worktreeID: true}, map[int]bool{}
	for _, record := range records {
		if rewoundTo[record.Number] {
			worktrees[record.WorktreeID] = true
		}
		if worktrees[record.WorktreeID] {
			rewoundTo[record.RewoundTo] = true
		}
	}
	return worktrees
}
