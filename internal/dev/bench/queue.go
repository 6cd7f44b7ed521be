package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// queue fills the line behind four tasks, measures it at rest, and then frees one place after another.
func queue(l *lab) {
	const places = 4
	count := l.sized(200)
	r := l.generate(l.path("repo"), l.sized(smallFiles))
	l.write(l.path("home/.config/git-agent-wt/config.toml"), fmt.Sprintf("tasks.max = %d\n", places))
	// The lab's own way to run a command would wait for the tasks too.
	run := func(args ...string) { l.launch(r.dir, append([]string{ours}, args...), (*exec.Cmd).Run) }
	defer func() {
		stop := exec.Command(l.binary, "stop", "--all")
		stop.Dir, stop.Env = r.dir, l.env
		l.check(stop.Run())
		awaitOrphans()
	}()
	pidFile := func(task int) string { return l.path(fmt.Sprint("pid", task)) }
	for task := range places + count {
		run("run", "--detach", "--", "sh", "-c", `echo $$ $PPID > "$0"; exec sleep 3600`, pidFile(task))
	}
	commands := make([]int, places+count)
	supervisors := map[string]bool{}
	awaitStart := func(task int) {
		for began := time.Now(); l.ok(); time.Sleep(time.Millisecond) {
			var supervisor string
			text, _ := os.ReadFile(pidFile(task))
			if _, err := fmt.Sscan(string(text), &commands[task], &supervisor); err == nil {
				supervisors["/proc/"+supervisor] = true
				return
			}
			l.expect(time.Since(began) < time.Minute, "task %d did not start", task)
		}
	}
	for task := range places {
		awaitStart(task)
	}
	waiters := l.supervisorsExcept(supervisors)
	l.expect(len(waiters) == count, "%d tasks wait, not %d", len(waiters), count)
	queueAtRest(l, waiters)

	var slowest time.Duration
	for task := range min(2*l.rounds, count) {
		if !l.ok() {
			return
		}
		command, err := os.FindProcess(commands[task])
		l.check(err)
		began := time.Now()
		l.check(command.Kill())
		awaitStart(places + task)
		took := time.Since(began)
		slowest = max(slowest, took)
		l.record("from the end of one command to the start of the next", ours, sample{wall: took, settled: took})
	}
	l.judge("a freed place is taken, at the slowest", "within 1 s", fmt.Sprintf("%.2f s", slowest.Seconds()),
		slowest <= time.Second)
}

// supervisorsExcept returns the directories in /proc of our supervisors, without those that are known.
func (l *lab) supervisorsExcept(known map[string]bool) (found []string) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		line, _ := os.ReadFile(process + "/cmdline")
		if strings.HasPrefix(string(line), l.binary+"\x00__supervise\x00") && !known[process] {
			found = append(found, process)
		}
	}
	return found
}

// queueAtRest measures the waiting processes. From five rounds on it lasts over two minutes, so that the figures
// include what Go's runtime does by itself: it wakes once a minute, and may force a collection after two.
func queueAtRest(l *lab, waiters []string) {
	measure := fmt.Sprintf("%d queued tasks", len(waiters))
	rest := 26 * time.Second * time.Duration(l.rounds) / time.Duration(l.shrink*l.shrink)
	before := processorTime(waiters)
	time.Sleep(rest)
	share := 100 * ratio(processorTime(waiters)-before, rest)
	l.judge(fmt.Sprintf("%s: processor time over %v", measure, rest), "none",
		fmt.Sprintf("%.3f%% of a core", share), share == 0)
	var private int64
	for _, process := range waiters {
		for line := range strings.Lines(l.read(process + "/smaps_rollup")) {
			var field string
			var kilobytes int64
			if _, err := fmt.Sscan(line, &field, &kilobytes); err == nil && strings.HasPrefix(field, "Private_") {
				private += kilobytes << 10
			}
		}
	}
	l.judge(measure+": private memory", "under 500 MB", megabytes(private), private < 500e6)
}

// processorTime sums the time for which the threads of the processes have run.
func processorTime(processes []string) (total time.Duration) {
	for _, process := range processes {
		threads, _ := filepath.Glob(process + "/task/*/schedstat")
		for _, thread := range threads {
			var ran time.Duration
			text, _ := os.ReadFile(thread)
			_, _ = fmt.Sscan(string(text), &ran) // a thread may have ended
			total += ran
		}
	}
	return total
}
