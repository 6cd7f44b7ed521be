package main

import (
	"fmt"
	"io"
	"slices"
	"time"
)

// report collects a suite's samples, and the targets that are judged from them.
type report struct {
	notes    []string
	measures []string
	series   []*series
	targets  []target
}

type series struct {
	measure, tool string
	samples       []sample
}

type target struct {
	what, required, measured string
	met                      bool
}

func wall(s sample) time.Duration    { return s.wall }
func settled(s sample) time.Duration { return s.settled }
func cpu(s sample) time.Duration     { return s.cpu }

func (r *report) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

func (r *report) find(measure, tool string) *series {
	if at := slices.IndexFunc(r.series, func(s *series) bool { return s.measure == measure && s.tool == tool }); at >= 0 {
		return r.series[at]
	}
	return nil
}

func (r *report) record(measure, tool string, s sample) {
	if !slices.Contains(r.measures, measure) {
		r.measures = append(r.measures, measure)
	}
	if r.find(measure, tool) == nil {
		r.series = append(r.series, &series{measure: measure, tool: tool})
	}
	found := r.find(measure, tool)
	found.samples = append(found.samples, s)
}

func (s *series) sorted(field func(sample) time.Duration) (values []time.Duration) {
	for _, one := range s.samples {
		values = append(values, field(one))
	}
	slices.Sort(values)
	return values
}

// median is 0 for a series that a failed suite never reached.
func (s *series) median(field func(sample) time.Duration) time.Duration {
	if s == nil {
		return 0
	}
	values := s.sorted(field)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (r *report) wall(measure, tool string) time.Duration { return r.find(measure, tool).median(wall) }

func (r *report) judge(what, required, measured string, met bool) {
	r.targets = append(r.targets, target{what, required, measured, met})
}

func ratio[T ~int64](a, b T) float64 { return float64(a) / float64(b) }

func (r *report) atLeast(what string, times, limit float64) {
	r.judge(what, fmt.Sprintf("at least %g×", limit), fmt.Sprintf("%.2f×", times), times >= limit)
}

func (r *report) atMost(what string, times, limit float64) {
	r.judge(what, fmt.Sprintf("at most %g×", limit), fmt.Sprintf("%.2f×", times), times <= limit)
}

// faster judges how many times quicker we are than a rival.
func (r *report) faster(measure, rival string, limit float64) {
	r.atLeast(measure+": faster than "+rival, ratio(r.wall(measure, rival), r.wall(measure, ours)), limit)
}

// within judges our time as a multiple of a rival's.
func (r *report) within(measure, rival string, limit float64) {
	r.atMost(measure+": time against "+rival, ratio(r.wall(measure, ours), r.wall(measure, rival)), limit)
}

// adds judges how much longer we take than a rival.
func (r *report) adds(measure, rival string, limit time.Duration) {
	extra := r.wall(measure, ours) - r.wall(measure, rival)
	r.judge(measure+": time beyond "+rival, "at most "+millis(limit)+" ms", millis(extra)+" ms", extra <= limit)
}

func (r *report) memory(what string, f footprint, limit int64) {
	r.judge(what+": peak memory", "under "+megabytes(limit), fmt.Sprintf("%s (`%s`)", megabytes(f.peak), f.peakIn), f.peak > 0 && f.peak < limit)
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }

func millis(d time.Duration) string {
	if d.Abs() < 100*time.Millisecond {
		return fmt.Sprintf("%.1f", d.Seconds()*1000)
	}
	return fmt.Sprint(d.Milliseconds())
}

func (r *report) print(out io.Writer, title string) {
	fmt.Fprintf(out, "\n### %s\n", title)
	for _, note := range r.notes {
		fmt.Fprintf(out, "\n%s\n", note)
	}
	if len(r.series) > 0 {
		fmt.Fprint(out, "\n| Measure | Tool | Median ms | Range ms | Against ours | Settled ms | CPU ms |\n| --- | --- | ---: | ---: | ---: | ---: | ---: |\n")
	}
	for _, measure := range r.measures {
		label := measure
		for _, s := range r.series {
			if s.measure != measure {
				continue
			}
			walls := s.sorted(wall)
			fmt.Fprintf(out, "| %s | %s | %s | %s–%s | %.2f× | %s | %s |\n", label, s.tool, millis(s.median(wall)), millis(walls[0]), millis(walls[len(walls)-1]),
				ratio(s.median(wall), r.wall(measure, ours)), millis(s.median(settled)), millis(s.median(cpu)))
			label = ""
		}
	}
	if len(r.targets) > 0 {
		fmt.Fprint(out, "\n| Target | Required | Measured | Met |\n| --- | --- | ---: | --- |\n")
	}
	for _, t := range r.targets {
		met := "**no**"
		if t.met {
			met = "yes"
		}
		fmt.Fprintf(out, "| %s | %s | %s | %s |\n", t.what, t.required, t.measured, met)
	}
}
