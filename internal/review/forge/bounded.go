package forge

import (
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/sys/quote"
)

const (
	// longestString is well beyond what package quote reads, so that it sees that a comment goes on.
	longestString = 2 * quote.MaxStart
	largestAnswer = 16 << 20
)

var errTooLarge = errors.New("the forge's answer is larger than 16 MB")

// boundedJSON collects a forge's answer, and cuts each long string in it. One huge comment thus costs little memory,
// and does not hide the others.
type boundedJSON struct {
	kept   []byte
	isFull bool

	inString bool
	// length counts the bytes and the escapes of the current string.
	length int
	// afterBackslash and digitsLeft say where in an escape the answer is.
	afterBackslash bool
	digitsLeft     int
}

func (b *boundedJSON) Write(data []byte) (int, error) {
	for _, c := range data {
		b.follow(c)
		if b.length <= longestString {
			b.kept = append(b.kept, c)
		}
	}
	b.isFull = len(b.kept) > largestAnswer
	if b.isFull {
		return 0, errTooLarge
	}
	return len(data), nil
}

func (b *boundedJSON) follow(c byte) {
	switch {
	case b.afterBackslash:
		b.afterBackslash = false
		if c == 'u' {
			b.digitsLeft = 4
		}
	case b.digitsLeft > 0:
		b.digitsLeft--
	case c == '"':
		b.inString, b.length = !b.inString, 0
	case b.inString:
		b.afterBackslash = c == '\\'
		b.length++
	}
}
