package testenv

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// EndHangs keeps one test that hangs from costing the whole run, and its report.
// Once the test has had its time, its processes, which have that HOME, are killed each second.
// The returned function stops the watch. After a hang, it fails the test and lists the processes.
func EndHangs(t Skipper, home string) (stop func()) {
	limit := Size(5*time.Minute, 5*time.Minute, 3*time.Hour)
	done := make(chan struct{})
	var report string
	var watch sync.WaitGroup
	watch.Go(func() {
		for next := time.After(limit); ; next = time.After(time.Second) {
			select {
			case <-done:
				return
			case <-next:
			}
			pids := RunningIDs(home)
			if report == "" {
				report = fmt.Sprintf("the test hung for %s, with these processes:\n%s", limit, describe(pids))
			}
			for _, pid := range pids {
				_ = (&process.Process{Pid: int32(pid)}).Kill() // it may have ended
			}
		}
	})
	return func() {
		close(done)
		watch.Wait()
		if report != "" {
			t.Fatal(report)
		}
	}
}

func describe(pids []int) string {
	var lines strings.Builder
	for _, pid := range pids {
		each := &process.Process{Pid: int32(pid)}
		parent, _ := each.Ppid()
		command, _ := each.Cmdline()
		fmt.Fprintf(&lines, "%d (from %d): %.200s\n", pid, parent, command)
	}
	return lines.String()
}
