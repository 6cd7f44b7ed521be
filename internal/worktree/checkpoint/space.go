package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// room is the space that the files of one checkpoint may take.
type room struct {
	used, whole int64
	// share is an equal part for each worktree, and free is what the other worktrees leave.
	share, free func() int64
}

func (l Log) newRoom() *room {
	whole := int64(l.w.Settings.Checkpoint.MaxSize) / 10 * 9 // the rest is for records and packs
	return &room{
		whole: whole,
		share: sync.OnceValue(func() int64 { return whole / int64(max(len(allLogs(l.w)), 1)) }),
		free:  sync.OnceValue(func() int64 { return whole - disk.Usage(l.w.Store.Path(logsDir)) + disk.Usage(l.path()) }),
	}
}

// take counts a file, and reports whether it fits. A file that is stored already takes nothing from other worktrees.
func (r *room) take(size int64, isStored bool) bool {
	r.used += inBlocks(size)
	return r.used <= r.whole && (isStored || r.used <= r.share() || r.used <= r.free())
}

// consumer is a log while Cap chooses what to delete from it.
type consumer struct {
	log  Log
	size int64
	// queue has the checkpoints that are left, in the order in which they would go.
	queue []rated
	// users counts the checkpoints that need each object.
	users   map[string]int
	dropped []*Record
}

type rated struct {
	*Record
	worth   worth
	objects []string
}

// oversized is the worth of a checkpoint that exceeds the limit by itself. Deleting others would not save it.
const oversized = ordinary - 1

func (l Log) asConsumer(limit int64) *consumer {
	c := &consumer{log: l, size: disk.Usage(l.path()), users: map[string]int{}}
	records, _ := l.All() // a newer release's are left alone
	for i, rating := range worths(records) {
		ids, _ := l.objects(records[i])
		var size int64
		for _, id := range ids {
			c.users[id]++
			if i == 0 {
				size += l.sizeOf(id)
			}
		}
		if size > limit {
			rating = oversized
		}
		c.queue = append(c.queue, rated{records[i], rating, ids})
	}
	slices.SortFunc(c.queue, func(a, b rated) int { return cmp.Or(cmp.Compare(a.worth, b.worth), a.At.Compare(b.At)) })
	return c
}

// canGive reports whether the log may lose another checkpoint. An essential one never goes for another log's sake.
func (c *consumer) canGive(share, limit int64) bool {
	return len(c.queue) > 0 && c.size > share && (c.queue[0].worth < essential || c.size > limit)
}

// give marks the least valuable checkpoint for deletion, and returns the space that this frees.
func (c *consumer) give() int64 {
	next := c.queue[0]
	c.queue = c.queue[1:]
	c.dropped = append(c.dropped, next.Record)
	freed := int64(block)
	for _, id := range next.objects {
		c.users[id]--
		if c.users[id] == 0 {
			freed += c.log.sizeOf(id)
		}
	}
	c.size -= freed
	return freed
}

// Cap deletes checkpoints to meet checkpoint.max-size. It takes from the log that uses the most space, and never from
// one that is within an equal share of the limit.
func Cap(ctx context.Context, w *workspace.Workspace) (err error) {
	limit := int64(w.Settings.Checkpoint.MaxSize)
	excess := disk.Usage(w.Store.Path(logsDir)) - limit
	if excess <= 0 {
		return nil
	}
	var consumers []*consumer
	for _, l := range allLogs(w) {
		consumers = append(consumers, l.asConsumer(limit))
	}
	share := limit / int64(max(len(consumers), 1))
	for excess > 0 {
		slices.SortFunc(consumers, func(a, b *consumer) int { return cmp.Compare(b.size, a.size) })
		largest := slices.IndexFunc(consumers, func(c *consumer) bool { return c.canGive(share, limit) })
		if largest < 0 {
			break
		}
		excess -= consumers[largest].give()
	}
	for _, c := range consumers {
		err = errors.Join(err, c.log.drop(ctx, c.dropped))
	}
	return err
}
