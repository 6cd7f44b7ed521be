package dashboard

import (
	"io"
	"os"
	"time"
)

const (
	// tailSize is how much of a log's end is kept in memory. It is enough for a screen that follows the log.
	tailSize = 64 << 10
	// readPatience is how long drawing waits for an earlier part of a log.
	readPatience = 500 * time.Millisecond
)

// logReader lets the loop that draws read a log whose disk or share may hang. Only that loop uses it.
type logReader struct {
	file io.ReaderAt
	// tail is the log from tailAt on.
	tail   []byte
	tailAt int64
	// stuck gets the result of the read that has timed out. No other read starts until then.
	stuck chan []byte
}

// withoutHanging reads the document's end now, and limits how long any later read may take.
func (d document) withoutHanging() document {
	tailAt := max(d.size-tailSize, 0)
	d.text = &logReader{file: d.text, tail: d.read(tailAt, d.size), tailAt: tailAt}
	return d
}

// ReadAt reads nothing while the file does not answer, so those lines are drawn blank.
func (l *logReader) ReadAt(p []byte, at int64) (int, error) {
	if from := at - l.tailAt; from >= 0 && from+int64(len(p)) <= int64(len(l.tail)) {
		return copy(p, l.tail[from:]), nil
	}
	if l.stuck != nil && len(l.stuck) == 0 {
		return 0, os.ErrDeadlineExceeded
	}
	l.stuck = nil
	result, data := make(chan []byte, 1), make([]byte, len(p))
	go func() {
		n, _ := l.file.ReadAt(data, at) // a short read says enough
		result <- data[:n]
	}()
	select {
	case read := <-result:
		if len(read) < len(p) {
			return copy(p, read), io.ErrUnexpectedEOF
		}
		return copy(p, read), nil
	case <-time.After(readPatience):
		l.stuck = result
		return 0, os.ErrDeadlineExceeded
	}
}
