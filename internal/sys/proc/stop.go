package proc

import (
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"
)

// Grace is how long a process has to end after being asked.
const Grace = 5 * time.Second

// EndSignals returns the signals that ask us to end. It leaves out SIGHUP when that is ignored, as under nohup.
var EndSignals = sync.OnceValue(func() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{syscall.SIGTERM}
	}
	return []os.Signal{syscall.SIGTERM, syscall.SIGHUP}
})

// Stop asks the processes that find lists to end, and kills those that are
// left after Grace. It calls find again and again, to catch new children.
// A child that a process starts after being asked to end counts as its cleanup. The child is not asked to end
// while that process lives.
func Stop(find func() []ID) {
	var left []ID
	known := map[ID]bool{}
	askedIn := map[ID]int{}
	start := time.Now()
	for round := 1; time.Since(start) < 2*Grace; round++ {
		left = slices.DeleteFunc(left, func(id ID) bool { return id.Life() != Alive })
		for _, id := range find() {
			if !known[id] {
				known[id] = true
				left = append(left, id)
			}
		}
		if len(left) == 0 {
			return
		}
		wasAskedEarlier := func(id ID) bool { return askedIn[id] != 0 && askedIn[id] < round }
		isOverdue := time.Since(start) > Grace
		for _, each := range parentsFirst(left) {
			isCleanup := slices.ContainsFunc(each.ancestors, wasAskedEarlier)
			switch {
			case isOverdue:
				each.Signal(os.Kill)
			case askedIn[each.ID] == 0 && !isCleanup:
				askedIn[each.ID] = round
				each.Terminate()
			}
		}
		time.Sleep(10 * time.Millisecond)
	}
}

type descendant struct {
	ID
	ancestors []ID
}

// parentsFirst gives the order in which to end processes. A shell whose child ended
// first would start its next command.
func parentsFirst(ids []ID) []descendant {
	var ordered []descendant
	for _, id := range ids {
		ordered = append(ordered, descendant{id, ancestors(id.PID)})
	}
	slices.SortStableFunc(ordered, func(a, b descendant) int { return len(a.ancestors) - len(b.ancestors) })
	return ordered
}

func ancestors(pid int) []ID {
	var found []ID
	process, _ := inspect(pid)
	for process.parent > 0 {
		var ok bool
		process, ok = inspect(process.parent)
		if !ok || slices.Contains(found, process.ID()) { // a reused pid can close a circle
			break
		}
		found = append(found, process.ID())
	}
	return found
}

// Signal sends a signal to the process, unless it has ended or its pid has been reused.
func (id ID) Signal(signal os.Signal) {
	if process, err := os.FindProcess(id.PID); err == nil {
		if id.Life() == Alive {
			_ = process.Signal(signal) // callers look at what is left
		}
		_ = process.Release()
	}
}
