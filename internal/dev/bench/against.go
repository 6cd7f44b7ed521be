package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"time"
)

// other is the name of the binary of -against.
const other = "other git-agent-wt"

// slowerLimit is the ratio to the other binary above which a row is marked.
const slowerLimit = 1.1

// binary is the git-agent-wt that works in the repository.
func (r repo) binary() string { return cmp.Or(r.program, ours) }

// side names that binary in the tables.
func (r repo) side() string { return pick(r.program == "", ours, other) }

// sides returns the repository, and with -against a copy for that binary. Call it before there are worktrees to copy.
func (l *lab) sides(r repo) []repo {
	if l.against == "" {
		return []repo{r}
	}
	return []repo{r, l.otherCopy(r)}
}

// sharing is sides without the copy, for a fixture that is costly to build and that both binaries can use.
func (l *lab) sharing(r repo) []repo {
	if l.against == "" {
		return []repo{r}
	}
	shared := r
	shared.program = l.against
	return []repo{r, shared}
}

// otherCopy returns the copy of a repository in which the binary of -against works, since two would share one pool.
func (l *lab) otherCopy(r repo) repo {
	copied := r
	copied.dir, copied.program = r.dir+"-other", l.against
	if _, err := os.Stat(copied.dir); err != nil {
		l.run(l.dir, "cp", "-a", r.dir, copied.dir)
		l.settleIndexes([]string{r.dir, copied.dir})
	}
	return copied
}

// inTurn is a step that every side takes. They take turns at going first.
func inTurn[T any](sides []T, step func(T)) func() {
	sides = slices.Clone(sides)
	return func() {
		for _, side := range sides {
			step(side)
		}
		slices.Reverse(sides)
	}
}

// timingEach is a step that records one command on every side.
func (l *lab) timingEach(measure string, sides []repo, args ...string) func() {
	return inTurn(sides, func(r repo) { l.record(measure, r.side(), l.wt(r, args...)) })
}

// comparison is a row that both binaries have.
type comparison struct {
	suite, measure string
	ours, other    *series
}

func (r *report) comparisons(suite string) (rows []comparison) {
	for _, measure := range r.measures {
		row := comparison{suite, measure, r.find(measure, ours), r.find(measure, other)}
		if row.ours != nil && row.other != nil {
			rows = append(rows, row)
		}
	}
	return rows
}

// cells gives both medians and their ratio. They are empty if the row does not measure the field.
func (c comparison) cells(field func(sample) time.Duration) (text string, isSlower bool) {
	mine, theirs := c.ours.median(field), c.other.median(field)
	if theirs == 0 {
		return "| |", false
	}
	times := ratio(mine, theirs)
	return fmt.Sprintf("%s | %s | %.2f×", millis(mine), millis(theirs), times), times > slowerLimit
}

func printComparisons(out io.Writer, rows []comparison) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(out, "\n### Against the %s\n\n", other)
	fmt.Fprintln(out, "| Suite | Measure | Our ms | Its ms | Ratio | Our CPU ms | Its CPU ms | Ratio | Over 10% slower |")
	fmt.Fprintln(out, "| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | --- |")
	for _, row := range rows {
		times, takesLonger := row.cells(wall)
		cpus, worksMore := row.cells(cpu)
		var mark string
		switch {
		case takesLonger && worksMore:
			mark = "**time and CPU**"
		case takesLonger:
			mark = "**time**"
		case worksMore:
			mark = "**CPU**"
		}
		fmt.Fprintf(out, "| %s | %s | %s | %s | %s |\n", row.suite, row.measure, times, cpus, mark)
	}
}
