package task

import (
	"path/filepath"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// saveTime is how long the settings may lack the limit while an editor or a script replaces them.
const saveTime = 5 * time.Second

// noPlaces is the limit under which no task starts.
const noPlaces = -1

// limitWatch follows tasks.max while a task waits.
type limitWatch struct {
	limit int
	// offSince is when the settings began to show no limit. It is zero once that has lasted for saveTime.
	offSince time.Time
}

// pause is the time until the limit should be read again, even if its file does not change.
func (l *limitWatch) pause() time.Duration {
	if l.offSince.IsZero() {
		return safetyInterval
	}
	return lookInterval
}

// read returns the limit. A file that cannot be read changes nothing. A file that has just lost the limit may be half
// saved, and lack the task's preset too, so it gives noPlaces at first.
func (l *limitWatch) read() int {
	tasks, err := config.ReadTasks()
	if err == nil && tasks.Max == 0 && l.limit > 0 && l.mayBeHalfSaved() {
		return noPlaces
	}
	l.offSince = time.Time{}
	if err == nil {
		l.limit = tasks.Max
	}
	return l.limit
}

// mayBeHalfSaved also goes by the file's own age, so that the tasks of a long line do not each wait for saveTime.
func (l *limitWatch) mayBeHalfSaved() bool {
	if l.offSince.IsZero() {
		l.offSince = time.Now()
	}
	isNew := func(path string) bool { return time.Since(disk.ModTime(path)) < saveTime }
	hasJustChanged := isNew(config.UserFile()) || isNew(filepath.Dir(config.UserFile()))
	return hasJustChanged && time.Since(l.offSince) < saveTime
}
