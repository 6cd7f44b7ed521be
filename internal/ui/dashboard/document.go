package dashboard

import (
	"bytes"
	"io"
	"os"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
)

// document is text that the panel shows. Only the lines on the screen are read, so its size costs no memory.
// A position in it is the offset of a line's first byte.
type document struct {
	text io.ReaderAt
	size int64
	// files are where each file of a diff starts, in order.
	files []fileStart
	// release frees what the text is read from. It may be nil.
	release func()
}

// block bounds the search for a line's end. A line is broken after each aligned block that has no line feed, which
// gives the same lines whether the document is read forwards or backwards.
const block = 2048

func textDocument(lines ...string) document {
	text := strings.NewReader(strings.Join(lines, "\n"))
	return document{text: text, size: text.Size()}
}

// openLog returns a log as far as it has been written, without the blank lines at its end. It may hang, so it
// runs outside the loop that draws.
func openLog(path string) (document, error) {
	file, err := os.Open(path)
	if err != nil {
		return document{}, err
	}
	d := document{text: file, release: func() { go file.Close() }} // closing can hang too
	if d.size, err = file.Seek(0, io.SeekEnd); err != nil {
		d.close()
		return document{}, err
	}
	const mostBlankLines = 200
	for range mostBlankLines {
		start := d.previous(d.size)
		if last, _ := d.line(start); len(activity.Lines(last)) > 0 {
			break
		}
		d.size = start
	}
	return d.withoutHanging(), nil
}

func (d document) close() {
	if d.release != nil {
		d.release()
	}
}

func (d document) read(from, to int64) []byte {
	to = min(to, d.size)
	if from >= to {
		return nil
	}
	data := make([]byte, to-from)
	n, _ := d.text.ReadAt(data, from) // a log that has shrunk is opened again at the next refresh
	return data[:n]
}

// line returns the line at a position, and the position of the next line.
func (d document) line(at int64) (text string, next int64) {
	limit := (at+block-1)/block*block + block
	data := d.read(at, limit)
	if end := bytes.IndexByte(data, '\n'); end >= 0 {
		return string(data[:end]), at + int64(end) + 1
	}
	return string(data), min(limit, d.size)
}

// previous returns the position of the last line that starts before an offset, or 0.
func (d document) previous(offset int64) int64 {
	last := max(offset-1, 0)
	aligned := last / block * block
	from := max(aligned-block, 0)
	if end := bytes.LastIndexByte(d.read(from, last), '\n'); end >= 0 {
		return from + int64(end) + 1
	}
	return aligned
}

// step returns the position that lies some lines further on, or back for a negative number.
func (d document) step(at int64, lines int) int64 {
	for ; lines > 0 && at < d.size; lines-- {
		_, at = d.line(at)
	}
	for ; lines < 0 && at > 0; lines++ {
		at = d.previous(at)
	}
	return at
}
