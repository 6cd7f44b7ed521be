//go:build unix

package proc

import (
	"context"
	"os"
	"slices"
)

// AwaitExit sleeps until one of the processes has ended, or until ctx is done. They need not be our children.
// It fails if the kernel will not watch them, as in some sandboxes.
func AwaitExit(ctx context.Context, ids []ID) error {
	cancelled, cancel, err := os.Pipe()
	if err != nil {
		return err
	}
	defer cancelled.Close()
	defer cancel.Close()
	stop := context.AfterFunc(ctx, func() { cancel.Close() })
	defer stop()
	if err := awaitExit(ids, int(cancelled.Fd())); allLive(ids) {
		return err
	}
	return nil
}

// allLive reports whether all of the processes still run. The kernel watches a pid, so this is asked once the watch is
// in place: the pid may have passed to another process before that.
func allLive(ids []ID) bool {
	return !slices.ContainsFunc(ids, func(id ID) bool { return id.Life() != Alive })
}
