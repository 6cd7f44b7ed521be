package main

const smallFiles, largeFiles = 1000, 210_000

// small shows our fixed costs, where a checkout is quick anyway.
func small(l *lab) {
	l.rounds *= 2
	generated(l, smallFiles)
}

func large(l *lab) {
	generated(l, largeFiles)
	for _, measure := range []string{addSpare, addMoved, addCold, removeClean} {
		l.within(measure, "git", 1.1)
	}
}

func generated(l *lab, files int) {
	r := l.generate(l.path("repo"), l.sized(files))
	l.note("A generated repository of %d files.", r.tracked)
	lifecycle(l, r)
	footprints(l, r)
}
