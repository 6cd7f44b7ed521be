package quote

import (
	"context"
	"iter"
	"strings"
	"time"
)

// windowSize is the number of characters that are looked up together. A word is looked up window by window, since a
// database or a program stores it with nothing between it and its neighbours.
const windowSize = 16

type window = [windowSize]byte

// bulk are the files whose words are too many to load. The words of a quoted text are looked up in them.
type bulk struct {
	files []File
	// hasOwn is set if any of the files is not built.
	hasOwn bool
	// timeLeft is shared by all look-ups. Once problem is set, there are no more.
	timeLeft time.Duration
	problem  error
	warn     func(error)
	// verdicts has each window that was looked up.
	verdicts map[window]verdict
}

// suspect is a quoted word that could be a secret, with the windows that make it look so.
type suspect struct {
	place   span
	windows []window
}

// suspectsIn returns the words of a text that are worth looking up. A build's output has the project's own words and
// paths, so only random characters count there. In other files, any letters with digits do.
func (b *bulk) suspectsIn(r reading) (suspects []suspect) {
	if len(b.files) == 0 {
		return nil
	}
	for from, word := range longWords(r.text) {
		for offset, part := range withoutDirectories(word) {
			one := suspect{place: r.source(from+offset, from+offset+len(part))}
			for ; len(part) >= windowSize; part = part[1:] {
				start := window([]byte(part[:windowSize]))
				if isRandom(start) || b.hasOwn && isMixed(part[:windowSize]) {
					one.windows = append(one.windows, start)
				}
			}
			suspects = append(suspects, one)
		}
	}
	return suspects
}

// withoutDirectories yields the long parts of a word between names such as src, with their offsets. So a path stays
// readable, while a key that has slashes stays whole.
func withoutDirectories(word string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start, at := 0, 0
		for name := range strings.SplitSeq(word+"/end", "/") {
			if len(name) >= 3 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_-") == "" {
				if at-start > windowSize && !yield(start, word[start:at-1]) {
					return
				}
				start = at + len(name) + 1
			}
			at += len(name) + 1
		}
	}
}

// isRandom reports whether a window changes between digits, capitals and small letters more often than a name does.
func isRandom(text window) bool {
	const fewest = 5
	changes := 0
	for at := 1; at < len(text); at++ {
		before, c := text[at-1], text[at]
		if isDigit(before) && isLetter(c) || isLetter(before) && isDigit(c) || isLower(before) && isUpper(c) {
			changes++
		}
	}
	return changes >= fewest
}

// lookUp gives each window a verdict. If the files cannot all be searched, what was not found is unproven.
func (b *bulk) lookUp(ctx context.Context, suspects []suspect) {
	var all, random windowSet
	for _, word := range suspects {
		for _, one := range word.windows {
			if _, isKnown := b.verdicts[one]; isKnown {
				continue
			}
			b.verdicts[one] = unproven
			all.add(one)
			if isRandom(one) {
				random.add(one)
			}
		}
	}
	if len(all.windows) == 0 || b.problem != nil {
		return
	}
	if b.problem = b.search(ctx, &all, &random); b.problem != nil {
		b.warn(b.problem)
		return
	}
	for one := range all.windows {
		if b.verdicts[one] == unproven {
			b.verdicts[one] = harmless
		}
	}
}

// search reads the files once, and marks the windows that it finds as secret.
func (b *bulk) search(ctx context.Context, all, random *windowSet) error {
	deadline := time.Now().Add(b.timeLeft)
	defer func() { b.timeLeft = time.Until(deadline) }()
	ctx, cancel := context.WithDeadlineCause(ctx, deadline, errTooSlow)
	defer cancel()
	reader := newChunkReader()
	for _, file := range b.files {
		wanted := all
		if file.IsBuilt {
			wanted = random
		}
		if len(wanted.windows) == 0 {
			continue
		}
		err := reader.each(ctx, file.Path, func(chunk []byte) (wantsMore bool) {
			wanted.markFound(chunk, b.verdicts)
			return true
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// worst returns the verdict on a word whose windows were looked up.
func (b *bulk) worst(windows []window) (worst verdict) {
	for _, one := range windows {
		worst = max(worst, b.verdicts[one])
	}
	return worst
}

// windowSet is what one pass over the files looks for.
type windowSet struct {
	windows map[window]bool
	// starts is set at the hash of each window's first bytes. It spares most look-ups in windows.
	starts *[1 << 16]bool
}

func (s *windowSet) add(one window) {
	if s.windows == nil {
		s.windows, s.starts = map[window]bool{}, new([1 << 16]bool)
	}
	s.windows[one], s.starts[hashOfStart(one[:])] = true, true
}

func (s *windowSet) markFound(chunk []byte, verdicts map[window]verdict) {
	for ; len(chunk) >= windowSize; chunk = chunk[1:] {
		if s.starts[hashOfStart(chunk)] && s.windows[window(chunk)] {
			verdicts[window(chunk)] = secret
		}
	}
}
