package gitdir

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

var (
	sharedLocks   = []string{"config.lock", "config.worktree.lock", "packed-refs.lock", "packed-refs.new", "reftable", "refs/heads", "refs/agent-wt"}
	checkoutLocks = []string{"index.lock", "HEAD.lock", "ORIG_HEAD.lock", "AUTO_MERGE.lock", "reftable"}
)

const (
	// longestLockHold bounds how long after taking the repository lock a command still starts git.
	longestLockHold = time.Minute
	// staleAfter is twice as long as git itself waits for any of its locks.
	staleAfter = 2 * time.Second
)

// RemoveStaleLocks deletes the lock files that git left when it was killed together with one of our commands.
// They would block every later change, the user's too. began is when that command took its lock. With
// ofCheckout, the locks on dir's own index and HEAD are deleted too. A lock that may be in use stays, and
// git's own message then names it.
func RemoveStaleLocks(dir string, began time.Time, ofCheckout bool) {
	common := Common(dir)
	locks := locksSince(common, sharedLocks, began)
	if ofCheckout {
		maps.Copy(locks, locksSince(dir, checkoutLocks, began))
	}
	if len(locks) == 0 {
		return
	}
	suspects, err := runningGits(common)
	if err != nil {
		return
	}
	suspected := func() bool {
		return slices.ContainsFunc(suspects, func(id proc.ID) bool { return id.Life() != proc.Dead })
	}
	deadline := time.Now().Add(staleAfter)
	for path, was := range locks {
		unchanged := func() bool {
			now, err := os.Lstat(path)
			return err == nil && os.SameFile(was, now) && now.ModTime().Equal(was.ModTime())
		}
		inDoubt := func() bool { return time.Since(was.ModTime()) < staleAfter || suspected() }
		for unchanged() && inDoubt() && time.Now().Before(deadline) {
			time.Sleep(20 * time.Millisecond)
		}
		if !inDoubt() && unchanged() {
			_ = os.Remove(path)
		}
	}
}

// locksSince finds the lock files in places that were made between began and longestLockHold later.
func locksSince(dir string, places []string, began time.Time) map[string]fs.FileInfo {
	locks := map[string]fs.FileInfo{}
	for _, place := range places {
		_ = filepath.WalkDir(filepath.Join(dir, place), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".lock") && place != "packed-refs.new" {
				return nil
			}
			// The kernel may stamp a later file by a coarser clock.
			if info, err := entry.Info(); err == nil && info.ModTime().After(began.Add(-20*time.Millisecond)) && info.ModTime().Before(began.Add(longestLockHold)) {
				locks[path] = info
			}
			return nil
		})
	}
	return locks
}

// runningGits lists the git processes that work in the repository or in one of its checkouts, except our callers.
func runningGits(common string) ([]proc.ID, error) {
	table, err := proc.Scan()
	places := []string{common}
	if filepath.Base(common) == ".git" {
		places[0] = filepath.Dir(common)
	}
	places = append(places, LinkedTops(common)...)
	var gits []proc.ID
	callers := table.Callers()
	for _, place := range places {
		for _, process := range table.Working(place) {
			if strings.TrimSuffix(process.Name, ".exe") == "git" && !callers[process.PID] {
				gits = append(gits, process.ID())
			}
		}
	}
	return gits, err
}
