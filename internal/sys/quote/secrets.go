package quote

import (
	"strings"
	"unicode/utf8"
)

// Secrets are the values to hide in quoted text. The zero value hides nothing.
type Secrets struct {
	// pieces are plain, and each is at most one line of a value.
	pieces map[string]bool
}

const (
	// pieceSize is the longest text that is searched for. A longer value is masked piece by piece.
	pieceSize = 128
	masked    = "[masked]"
)

func (s Secrets) add(line string) {
	for len(line) > pieceSize {
		s.pieces[line[:pieceSize]] = true
		// The last piece overlaps the one before it, since a short piece would match harmless text.
		line = line[min(pieceSize, len(line)-pieceSize):]
	}
	s.pieces[line] = true
}

// mask returns the characters between two offsets, with the secrets replaced. It searches the whole text, so that it
// also finds a secret which lies across an offset.
func (s Secrets) mask(text string, from, to int) string {
	isSecret := make([]bool, len(text))
	for piece := range s.pieces {
		for at := 0; ; at++ {
			distance := strings.Index(text[at:], piece)
			if distance < 0 {
				break
			}
			at += distance
			for i := range len(piece) {
				isSecret[at+i] = true
			}
		}
	}
	var result []byte
	wasSecret := false
	for at, r := range text {
		if at < from || at >= to {
			continue
		}
		if !isSecret[at] {
			result = utf8.AppendRune(result, r)
		} else if !wasSecret {
			result = append(result, masked...)
		}
		wasSecret = isSecret[at]
	}
	return string(result)
}
