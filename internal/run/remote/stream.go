package remote

import (
	"bufio"
	"errors"
	"io"
	"slices"
)

// sendStream sends all that produce writes.
func (l *link) sendStream(produce func(io.Writer) error) error {
	if err := produce(streamWriter{l}); err != nil {
		return l.cause(err)
	}
	return l.write(kindEnd, nil)
}

type streamWriter struct{ *link }

func (w streamWriter) Write(data []byte) (int, error) {
	for chunk := range slices.Chunk(data, chunkSize) {
		if err := w.write(kindData, chunk); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// receiveStream hands the next stream to consume, unless it is empty. It skips what consume leaves unread.
func (l *link) receiveStream(consume func(io.Reader) error) error {
	stream := bufio.NewReaderSize(&streamReader{link: l}, chunkSize)
	_, err := stream.Peek(1)
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err == nil {
		err = consume(stream)
	}
	if err == nil {
		_, err = io.Copy(io.Discard, stream)
	}
	return l.cause(err)
}

// copyStream writes the next stream to a file or a log.
func (l *link) copyStream(to io.Writer) error {
	return l.receiveStream(func(from io.Reader) error {
		_, err := io.Copy(to, from)
		return err
	})
}

type streamReader struct {
	*link
	rest  []byte
	ended bool
}

func (r *streamReader) Read(into []byte) (int, error) {
	for len(r.rest) == 0 {
		if r.ended {
			return 0, io.EOF
		}
		received, err := r.next(kindData, kindEnd)
		if err != nil {
			return 0, err
		}
		r.rest, r.ended = received.payload, received.kind == kindEnd
	}
	n := copy(into, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}
