package installed

import (
	"cmp"
	"runtime"
	"sync"
)

// workers limits the goroutines of one walk.
type workers chan struct{}

func newWorkers() workers { return make(workers, min(2*runtime.GOMAXPROCS(0), 16)) }

// each calls visit with the index of each entry, and returns the first error.
// It hands a directory to another goroutine if one is free.
func (w workers) each(entries []entry, visit func(i int) error) error {
	var group sync.WaitGroup
	problems := make([]error, len(entries))
	for i := range entries {
		if entries[i].mode.IsDir() && i < len(entries)-1 && w.take() {
			group.Go(func() {
				problems[i] = visit(i)
				<-w
			})
		} else if problems[i] = visit(i); problems[i] != nil {
			break
		}
	}
	group.Wait()
	return cmp.Or(problems...)
}

func (w workers) take() bool {
	select {
	case w <- struct{}{}:
		return true
	default:
		return false
	}
}
