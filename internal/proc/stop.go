package proc

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// Grace is how long a process has to end after being asked.
const Grace = 5 * time.Second

// EndSignals are those that ask us to end. Under nohup, a hangup is not one.
var EndSignals = sync.OnceValue(func() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{syscall.SIGTERM}
	}
	return []os.Signal{syscall.SIGTERM, syscall.SIGHUP}
})

// Stop asks the processes that find lists to end, and kills those that are
// left after Grace. It calls find again and again, to catch new children.
func Stop(find func() []ID) {
	asked := map[ID]bool{}
	for start := time.Now(); time.Since(start) < 2*Grace; time.Sleep(10 * time.Millisecond) {
		left := false
		for _, id := range find() {
			if !asked[id] {
				asked[id] = true
				left = true // it may have started another before it ended
				id.Terminate()
			}
		}
		for id := range asked {
			if id.Life() != Alive {
				continue
			}
			left = true
			if time.Since(start) > Grace {
				id.Signal(os.Kill)
			}
		}
		if !left {
			return
		}
	}
}

// Signal signals the process, if it is still the same one.
func (id ID) Signal(signal os.Signal) {
	if process, err := os.FindProcess(id.PID); err == nil {
		if id.Life() == Alive {
			_ = process.Signal(signal) // callers look at what is left
		}
		_ = process.Release()
	}
}
