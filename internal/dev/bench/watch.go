package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/creack/pty"
)

func watch(l *lab) {
	r := l.generate(l.path("repo"), l.sized(smallFiles))
	var dirs []string
	few := l.sized(30)
	for _, count := range []int{few, max(l.sized(300), 2*few)} {
		for len(dirs) < count && l.ok() {
			dirs = append(dirs, l.add(r, "").dir)
		}
		l.settleIndexes(dirs)
		measure := fmt.Sprintf("`watch`, %d worktrees", count)
		firstScreen := inTurn(l.sharing(r), func(r repo) {
			began := time.Now()
			d := l.startDashboard(r)
			l.record(measure, r.side(), sample{wall: d.await("STATE").Sub(began)})
			d.end()
		})
		l.interleave(2*l.rounds, l.timing(measure, "list --quick", r.dir, ours, "list", "--quick"), firstScreen)
		l.within(measure, "list --quick", 3)
		var all []dashboard
		for _, r := range l.sharing(r) {
			all = append(all, l.startDashboard(r))
		}
		idleDashboards(l, all, measure, dirs[count-1])
		for _, d := range all {
			d.quit()
		}
		awaitOrphans()
	}
	scrollDiff(l)
}

// scrollDiff pages through the whole of a long diff, and then goes back file by file.
func scrollDiff(l *lab) {
	const linesInFile, linesInPage = 500, 21
	files := l.sized(100)
	r := l.generate(l.path("scrolled"), l.sized(smallFiles))
	dir := l.add(r, "").dir
	for file := range files {
		var text strings.Builder
		for line := range linesInFile {
			fmt.Fprintf(&text, "line %d of file %d %s\n", line, file, strings.Repeat("word ", 12))
		}
		l.write(filepath.Join(dir, fmt.Sprintf("new%03d.txt", file)), text.String())
	}
	// The screen is drawn by its differences, so each end is marked by a letter that stands nowhere else.
	l.write(filepath.Join(dir, "a.txt"), "Q\n")
	l.write(filepath.Join(dir, "z.txt"), "Z\n")
	d := l.startDashboard(r)
	defer d.end()
	d.await("a.txt")
	d.press("+" + strings.Repeat(".", 2*files*linesInFile/linesInPage))
	d.await("Z")
	d.press(strings.Repeat("[", 2*files) + "]")
	d.await("Q")
	var used footprint
	used.notePeak(d.pid(), l.binary)
	l.memory(fmt.Sprintf("`watch`, scrolling a diff of %d lines", files*linesInFile), used, memoryLimit)
	d.press("_")
}

// idleDashboards watches all sides over the same stretch of time, and judges the first, which is ours.
func idleDashboards(l *lab, all []dashboard, measure, dir string) {
	for _, d := range all {
		d.await("clean")
	}
	idle := 12 * time.Second * time.Duration(l.rounds) / time.Duration(l.shrink)
	row := fmt.Sprintf("%s, idle for %v", measure, idle)
	before := make([]time.Duration, len(all))
	for i, d := range all {
		before[i] = d.cpu()
	}
	time.Sleep(idle)
	for i, d := range all {
		l.record(row, d.side, sample{wall: idle, settled: idle, cpu: d.cpu() - before[i]})
	}
	d := all[0]
	share := 100 * ratio(l.find(row, ours).median(cpu), idle)
	l.judge(measure+": idle, its gits included", "under 3% of a core", fmt.Sprintf("%.1f%%", share), share < 3)
	var used footprint
	used.notePeak(d.pid(), l.binary)
	l.memory(measure, used, memoryLimit)

	// The hook is not started through the lab, which would wait for the dashboard too.
	hook := exec.Command(l.binary, "event", "claude-code")
	hook.Dir = dir
	hook.Env = l.env
	hook.Stdin = strings.NewReader(`{"hook_event_name": "PermissionRequest"}`)
	asked := time.Now()
	l.check(hook.Run())
	delay := d.await("waiting").Sub(asked)
	l.judge(measure+": a waiting agent shows", "within 1000 ms", millis(delay)+" ms", delay <= time.Second)
	hook = exec.Command(l.binary, "event", "claude-code")
	hook.Dir = dir
	hook.Env = l.env
	hook.Stdin = strings.NewReader(`{"hook_event_name": "Stop"}`)
	l.check(hook.Run())
}

// dashboard is watch on a terminal of 80 by 24.
type dashboard struct {
	l        *lab
	side     string
	cmd      *exec.Cmd
	terminal *os.File
	output   chan string
}

func (l *lab) startDashboard(r repo, flags ...string) dashboard {
	d := dashboard{l: l, side: r.side(), output: make(chan string, 10_000)}
	d.cmd = exec.Command(cmp.Or(r.program, l.binary), append([]string{"watch"}, flags...)...)
	d.cmd.Dir, d.cmd.Env = r.dir, append(l.env, "TERM=xterm-256color")
	var err error
	d.terminal, err = pty.StartWithSize(d.cmd, &pty.Winsize{Rows: 24, Cols: 80})
	l.check(err)
	go func() {
		defer close(d.output)
		for block := make([]byte, 64<<10); err == nil; {
			var n int
			n, err = d.terminal.Read(block)
			d.output <- string(block[:n])
		}
	}()
	return d
}

func (d dashboard) pid() int {
	if d.cmd.Process == nil {
		return 0
	}
	return d.cmd.Process.Pid
}

// await returns when the text was drawn.
func (d dashboard) await(text string) time.Time {
	timeout := time.AfterFunc(time.Minute, func() { _ = d.cmd.Process.Kill() })
	defer timeout.Stop()
	drawn := ""
	for part := range d.output {
		drawn += part
		if strings.Contains(drawn, text) {
			return time.Now()
		}
	}
	d.l.expect(false, "watch never showed %q: %q", text, drawn)
	return time.Now()
}

func (d dashboard) press(keys string) {
	_, err := d.terminal.WriteString(keys)
	d.l.check(err)
}

// cpu includes the processes that it has waited for.
func (d dashboard) cpu() time.Duration {
	own, children := d.cpuByPart()
	return own + children
}

// cpuByPart reads the times from /proc, where Linux counts in hundredths of a second.
func (d dashboard) cpuByPart() (own, children time.Duration) {
	_, numbers, _ := strings.Cut(d.l.read(fmt.Sprintf("/proc/%d/stat", d.pid())), ") ")
	fields := strings.Fields(numbers)
	if len(fields) < 15 {
		return 0, 0
	}
	spent := func(field int) time.Duration {
		ticks, _ := strconv.Atoi(fields[field])
		return time.Duration(ticks) * 10 * time.Millisecond
	}
	return spent(11) + spent(12), spent(13) + spent(14)
}

func (d dashboard) quit() {
	_, _ = d.terminal.WriteString("q")
	_ = d.cmd.Wait()
	_ = d.terminal.Close()
}

// end quits the only dashboard, and waits for all that it started.
func (d dashboard) end() {
	d.quit()
	awaitOrphans()
}
