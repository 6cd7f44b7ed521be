package quote

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// File is a regular file that may hold secrets.
type File struct {
	Path string
	Size int64
	// IsOneOfMany is set in a large directory. IsBuilt is also set if the file is a dependency or a build's output.
	IsOneOfMany, IsBuilt bool
}

// The bounds of a search. Text that it cannot clear within them is withheld.
const (
	mostTime   = 20 * time.Second
	mostBytes  = 8 << 30
	mostPieces = 1_000_000
)

var (
	errTooSlow  = errors.New("the search takes more than 20 seconds")
	errTooLarge = errors.New("the files are larger than 8 GB")
	errTooMany  = errors.New("the files have more than a million values")
)

const (
	// largestSettings is the size above which a text is data, such as a dump, and not settings.
	largestSettings = 16 << 20
	// largestKeyStore is the size up to which a binary file is a secret as a whole. Among many files it is largestKey.
	largestKeyStore = 64 << 10
	largestKey      = 256

	// Files are read in chunks. They overlap, so that a value which one chunk cuts is whole in the next.
	chunkSize = 256 << 10
	overlap   = 16 << 10
)

// SecretsIn gathers the secrets in files. A dotenv file that cannot be read is an error. If other files cannot be
// searched, now or while a text is quoted, warn is told why, and the text is withheld.
func SecretsIn(ctx context.Context, files []File, warn func(error)) (Secrets, error) {
	if len(files) == 0 {
		return Secrets{}, nil
	}
	s := Secrets{
		values: newValueSet(),
		bulk:   &bulk{timeLeft: mostTime, warn: warn, verdicts: map[window]verdict{}},
	}
	var others []File
	for _, file := range files {
		if !file.isDotenv() {
			others = append(others, file)
			continue
		}
		text, err := disk.ReadText(file.Path)
		if err != nil {
			return Secrets{}, err
		}
		s.values.addSettings(text, shortestInDotenv)
		s.values.addWords(text)
	}
	err := s.readAll(ctx, others)
	if ctx.Err() != nil {
		return Secrets{}, ctx.Err()
	}
	if err != nil {
		s.isIncomplete, s.bulk.files = true, nil
		warn(err)
	}
	return s, nil
}

func (f File) isDotenv() bool {
	name := filepath.Base(f.Path)
	if f.IsBuilt { // packages are full of code such as env.js
		return name == ".envrc" || strings.HasSuffix(name, ".env") || strings.HasPrefix(name, ".env.")
	}
	return dotenvName().MatchString(name)
}

func (s Secrets) readAll(ctx context.Context, files []File) error {
	var own int64
	for _, file := range files {
		if !file.IsBuilt {
			own += file.Size
		}
		if own > mostBytes {
			return fmt.Errorf("at %s, %w", file.Path, errTooLarge)
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, mostTime, errTooSlow)
	defer cancel()
	reader := newChunkReader()
	for _, file := range files {
		if err := s.read(ctx, file, reader); err != nil {
			return err
		}
		if len(s.values.hashes) > mostPieces {
			return fmt.Errorf("at %s, %w", file.Path, errTooMany)
		}
	}
	return nil
}

// read loads a file's values, and keeps the file for look-ups if its words were not loaded too.
func (s Secrets) read(ctx context.Context, file File, reader chunkReader) error {
	isBulk := file.IsOneOfMany || file.Size > disk.MaxText
	err := reader.each(ctx, file.Path, func(chunk []byte) (wantsMore bool) {
		isBinary := bytes.IndexByte(chunk, 0) >= 0
		isBulk = isBulk || isBinary
		if file.IsBuilt && isBinary {
			return false
		}
		text := string(chunk)
		if file.IsBuilt || isBinary || file.Size > largestSettings {
			s.values.addCredentials(text)
		} else {
			s.values.addSettings(text, shortestElse)
		}
		if !isBulk {
			s.values.addWords(text)
		}
		if file.mayBeKey() && (isBinary || !utf8.Valid(chunk)) {
			s.values.addKeyStore(text)
		}
		return len(s.values.hashes) <= mostPieces
	})
	if isBulk {
		s.bulk.files = append(s.bulk.files, file)
		s.bulk.hasOwn = s.bulk.hasOwn || !file.IsBuilt
	}
	return err
}

func (f File) mayBeKey() bool {
	return !f.IsBuilt && (f.Size <= largestKey || !f.IsOneOfMany && f.Size <= largestKeyStore)
}

// chunkReader reads one file after another into the same memory.
type chunkReader struct {
	raw   *bufio.Reader
	chunk []byte
}

func newChunkReader() chunkReader {
	return chunkReader{raw: bufio.NewReaderSize(nil, chunkSize), chunk: make([]byte, chunkSize)}
}

// each passes a file to visit for as long as visit wants more. It converts the file to UTF-8 as its byte order mark
// says. A missing file is empty.
func (r chunkReader) each(ctx context.Context, path string, visit func(chunk []byte) (wantsMore bool)) error {
	file, err := os.Open(path)
	if disk.Absent(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	r.raw.Reset(file)
	text := transform.NewReader(r.raw, unicode.BOMOverride(transform.Nop))
	for kept := 0; ; kept = copy(r.chunk, r.chunk[chunkSize-overlap:]) {
		if ctx.Err() != nil {
			return fmt.Errorf("at %s, %w", path, context.Cause(ctx))
		}
		size, err := io.ReadFull(text, r.chunk[kept:])
		isLast := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !isLast {
			return err
		}
		if !visit(r.chunk[:kept+size]) || isLast {
			return nil
		}
	}
}
