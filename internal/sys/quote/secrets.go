package quote

import (
	"context"
	"hash/maphash"
	"math/bits"
	"strings"
	"unicode/utf8"
)

// Secrets are what to hide in quoted text. The zero value hides nothing.
//
// Secrets are found in two ways. The values that files assign are read beforehand, and searched for in the text. Bulky
// files have too many words for that, so the words of the text are looked up in those files.
type Secrets struct {
	values *valueSet
	bulk   *bulk
	// isIncomplete is set if some values could not be read.
	isIncomplete bool
}

const (
	// pieceSize is the longest text that is searched for. A longer value is masked piece by piece.
	pieceSize = 64
	// margin is the room that a piece may take once it is encoded. Beside a cut, that much is searched but not sent.
	margin = 8 * pieceSize
)

// Withholds reports whether every block is withheld, because no text can be shown to be free of secrets.
func (s Secrets) Withholds() bool { return s.isIncomplete }

// verdict says what becomes of a byte of quoted text. A later one outranks an earlier one.
type verdict uint8

const (
	harmless verdict = iota
	unproven
	secret
)

var replacements = [...]string{unproven: "[withheld]", secret: "[masked]"}

// mask returns the characters between two offsets, with the secrets replaced. It searches the whole text, so that it
// also finds a secret which lies across an offset. The note explains any words that are withheld.
func (s Secrets) mask(ctx context.Context, text string, from, to int) (result, note string) {
	verdicts := s.judge(ctx, text)
	var kept []byte
	previous := harmless
	for at, r := range text {
		if at < from || at >= to {
			continue
		}
		if verdicts[at] == harmless {
			kept = utf8.AppendRune(kept, r)
		} else if verdicts[at] != previous {
			kept = append(kept, replacements[verdicts[at]]...)
		}
		previous = verdicts[at]
		if previous == unproven {
			note = wordsWithheld
		}
	}
	return strings.TrimRight(string(kept), " \t\n"), note
}

// judge returns a verdict for each byte of a text.
func (s Secrets) judge(ctx context.Context, text string) []verdict {
	verdicts := make([]verdict, len(text))
	if s.values == nil {
		return verdicts
	}
	rule := func(place span, v verdict) {
		for at := place.from; at < place.to; at++ {
			verdicts[at] = max(verdicts[at], v)
		}
	}
	var suspects []suspect
	for one := range readings(text) {
		for at := range len(one.text) {
			if size := s.values.longestAtStart(one.text[at:]); size > 0 {
				rule(one.source(at, at+size), secret)
			}
		}
		suspects = append(suspects, s.bulk.suspectsIn(one)...)
	}
	s.bulk.lookUp(ctx, suspects)
	for _, one := range suspects {
		rule(one.place, s.bulk.worst(one.windows))
	}
	return verdicts
}

// valueSet holds the pieces of values. It keeps only their hashes, so that each takes the same small room.
type valueSet struct {
	seed   maphash.Seed
	hashes map[uint64]struct{}
	// sizes has a bit for the size of each piece, by a hash of its first bytes. It spares most look-ups in hashes.
	sizes [1 << 16]uint64
}

func newValueSet() *valueSet {
	return &valueSet{seed: maphash.MakeSeed(), hashes: map[uint64]struct{}{}}
}

func (v *valueSet) add(value string) {
	for len(value) > pieceSize {
		v.addPiece(value[:pieceSize])
		// The last piece overlaps the one before it, since a short piece would match harmless text.
		value = value[min(pieceSize, len(value)-pieceSize):]
	}
	v.addPiece(value)
}

func (v *valueSet) addPiece(piece string) {
	if len(piece) >= shortestPassword {
		v.hashes[maphash.String(v.seed, piece)] = struct{}{}
		v.sizes[hashOfStart(piece)] |= 1 << (len(piece) - 1)
	}
}

// longestAtStart returns the size of the longest piece that a text starts with, or 0.
func (v *valueSet) longestAtStart(text string) int {
	if len(text) < shortestPassword {
		return 0
	}
	for sizes := v.sizes[hashOfStart(text)]; sizes != 0; {
		size := bits.Len64(sizes)
		sizes &^= 1 << (size - 1)
		if size > len(text) {
			continue
		}
		if _, isFound := v.hashes[maphash.String(v.seed, text[:size])]; isFound {
			return size
		}
	}
	return 0
}

// hashOfStart hashes the first four bytes of a text.
func hashOfStart[Text string | []byte](text Text) uint16 {
	start := uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24
	return uint16(start * 0x9e3779b1 >> 16)
}
