package task

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// occupancy is what a look at a place's task has found.
type occupancy struct {
	*place
	isFree bool
	// record is nil if it could not be read.
	record *Record
	// keeper is a process that must end before a kill can free the place. It is zero if no such process is known.
	keeper proc.ID
}

// inspect finds out whether the place's task is still at work, with or without its supervisor. It reads the task's
// repository, so it may hang.
func (p *place) inspect() occupancy {
	// The taker is looked at first, because it records the attempt before it exits.
	hasTaker := p.Taker.Life() == proc.Alive
	record, _ := Read(store.Store{Dir: p.Store}, p.Task) // without a record, the processes decide
	found := occupancy{place: p, record: record}
	isUnrecorded := record == nil || record.Number < p.Attempt
	switch {
	case isUnrecorded && hasTaker: // the taker is no keeper, since it may hand the task over and live on
	case isUnrecorded:
		found.keptBy(proc.Marked(verdict.TaskMark(p.Task)))
	case record.Ended() || record.Number > p.Attempt:
		found.isFree = true
	case record.unsupervised && record.Agent.Life() == proc.Alive:
		found.keeper = record.Agent
	case record.unsupervised:
		found.keptBy(record.leftovers())
	case record.Started && record.Supervisor.Life() == proc.Alive: // before the start, it may still hand the task over
		found.keeper = record.Supervisor
	}
	return found
}

// keptBy notes the processes that are left of the task. The oldest becomes the keeper, since it is likely to end last.
func (o *occupancy) keptBy(processes []proc.ID) {
	o.isFree = len(processes) == 0
	if !o.isFree {
		o.keeper = slices.MinFunc(processes, func(a, b proc.ID) int { return cmp.Compare(a.Start, b.Start) })
	}
}

// inspectionPatience is how long a repository may take to say whether its task is at work.
const inspectionPatience = 2 * time.Second

// inspection is a call of inspect that runs by itself, so that a filesystem which hangs does not hold up the queue.
type inspection struct {
	deadline time.Time
	done     chan struct{}
	found    occupancy
}

// inspections has those that are under way. One that hangs is not started again, nor waited for again.
var inspections = struct {
	sync.Mutex
	of map[place]*inspection
}{of: map[place]*inspection{}}

func (p *place) startInspection() *inspection {
	inspections.Lock()
	defer inspections.Unlock()
	if running := inspections.of[*p]; running != nil {
		return running
	}
	started := &inspection{deadline: time.Now().Add(inspectionPatience), done: make(chan struct{})}
	inspections.of[*p] = started
	go func() {
		started.found = p.inspect()
		inspections.Lock()
		defer inspections.Unlock()
		delete(inspections.of, *p)
		close(started.done)
	}()
	return started
}

// inspectAll inspects the places side by side. A place whose repository does not answer in time counts as in use.
func inspectAll(places []*place) []occupancy {
	started := make([]*inspection, len(places))
	for i, p := range places {
		started[i] = p.startInspection()
	}
	found := make([]occupancy, len(places))
	for i, each := range started {
		select {
		case <-each.done:
		case <-time.After(time.Until(each.deadline)):
		}
		select { // an answer counts even if the deadline has passed too
		case <-each.done:
			found[i] = each.found
		default:
			found[i] = occupancy{place: places[i]}
		}
	}
	return found
}
