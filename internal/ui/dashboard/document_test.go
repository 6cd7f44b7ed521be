package dashboard

import (
	"bufio"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/poll"
)

func TestADocumentHasTheSameLinesInBothDirections(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lengths := []int{0, 1, 80, block - 2, block - 1, block, block + 1, 2*block - 1, 2 * block, 5 * block}
	for range 300 {
		var lines []string
		for range 1 + random.IntN(8) {
			lines = append(lines, strings.Repeat("x", lengths[random.IntN(len(lengths))]))
		}
		d := textDocument(lines...)
		var forwards, backwards []int64
		var read string
		for at := int64(0); at < d.size; {
			line, next := d.line(at)
			assert.Assert(t, len(line) < 2*block)
			forwards, read, at = append(forwards, at), read+line, next
		}
		for at := d.size; at > 0; {
			at = d.previous(at)
			backwards = append(backwards, at)
		}
		slices.Reverse(backwards)
		assert.DeepEqual(t, forwards, backwards)
		assert.Equal(t, read, strings.Join(lines, ""))
	}
}

// endless repeats a text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

// ending keeps the last part that was written.
type ending struct {
	last string
	size int
}

func (e *ending) Write(p []byte) (int, error) {
	e.last, e.size = string(p), e.size+len(p)
	return len(p), nil
}

func TestAnEndlessDiffIsCutAndSaysSo(t *testing.T) {
	for _, text := range []string{strings.Repeat("x", 5000), fileHeader + "a/x b/x\n"} {
		var written ending
		diff := io.LimitReader(&endless{text: text}, 2*maxDiffBytes)
		files, err := copyDiff(bufio.NewWriter(&written), bufio.NewReader(diff))
		assert.NilError(t, err)
		assert.Check(t, len(files) <= maxDiffFiles)
		assert.Check(t, written.size < maxDiffBytes+10_000, written.size)
		assert.Check(t, strings.HasSuffix(written.last, "shows all of it.\n"))
	}
}

// share is a file that stops answering while it is locked.
type share struct {
	sync.Mutex
	text io.ReaderAt
}

func (s *share) ReadAt(p []byte, at int64) (int, error) {
	s.Lock()
	defer s.Unlock()
	return s.text.ReadAt(p, at)
}

func TestALogIsDrawnWhileItsShareHangs(t *testing.T) {
	d := textDocument("first", strings.Repeat("filler\n", tailSize), "last")
	file := &share{text: d.text}
	d.text = file
	p := newPager(logKind, d.withoutHanging())
	lineInSight := func() string {
		cells, _ := p.page(1)
		return cells[0].text
	}

	file.Lock()
	giveUp := time.AfterFunc(20*readPatience, file.Unlock)
	assert.Equal(t, lineInSight(), "last")
	p.scrollToEnd(-1, 1)
	assert.Equal(t, lineInSight(), "")
	assert.Assert(t, giveUp.Stop(), "drawing waited for the share")

	file.Unlock()
	poll.WaitOn(t, func(poll.LogT) poll.Result { return poll.Compare(is.Equal(lineInSight(), "first")) })
}
