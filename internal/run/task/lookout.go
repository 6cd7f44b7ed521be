package task

import (
	"context"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

const (
	// lookInterval is how often the head of the line looks for a place while something cannot be watched.
	lookInterval = 500 * time.Millisecond
	// safetyInterval is how often a waiting task looks for what no event has told it of, such as an edit that another
	// machine has made to the settings on a network disk.
	safetyInterval = 5 * time.Minute
	// burstTime lets one look answer a burst of events, such as those of saving a file.
	burstTime = 20 * time.Millisecond
)

// lookout lets the head of the line sleep until a place may be free. A task that ends deletes its place's file, a task
// that is killed loses its processes, and a new limit changes the settings file.
//
// A lookout serves one look and the sleep after it. It is opened before the look, so no change falls between the two.
type lookout struct {
	// files is nil if they cannot be watched.
	files *fsnotify.Watcher
}

func (q queue) openLookout() lookout {
	files, err := fsnotify.NewWatcher()
	if err != nil {
		return lookout{}
	}
	// The settings file may be a link. Its directory shows that the link is replaced, and the file that it is edited.
	for _, path := range []string{q.Path(placesTable), filepath.Dir(config.UserFile()), config.UserFile()} {
		target, err := filepath.EvalSymlinks(path)
		if err != nil || files.Add(target) != nil {
			lookout{files}.close()
			return lookout{}
		}
	}
	return lookout{files}
}

// close does not wait, because Linux can take long to drop a watch.
func (l lookout) close() {
	if l.files != nil {
		go l.files.Close()
	}
}

// sleep returns when the places should be counted again, and after longest at the latest.
func (l lookout) sleep(ctx context.Context, inUse []occupancy, longest time.Duration) {
	ctx, wake := context.WithTimeout(ctx, longest)
	defer wake()
	if l.files == nil {
		_ = Pause(ctx, lookInterval) // the caller looks at ctx
		return
	}
	var keepers []proc.ID
	for _, each := range inUse {
		if each.keeper.PID == 0 {
			defer time.AfterFunc(lookInterval, wake).Stop()
		} else {
			keepers = append(keepers, each.keeper)
		}
	}
	go func() {
		if proc.AwaitExit(ctx, keepers) != nil {
			_ = Pause(ctx, lookInterval) // the caller looks at ctx
		}
		wake()
	}()
	select {
	case <-l.files.Events:
	case <-l.files.Errors: // events were lost
	case <-ctx.Done():
	}
	time.Sleep(burstTime)
}
