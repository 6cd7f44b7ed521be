package dashboard

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sort"
	"strconv"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// A diff is kept in a temporary file, and is cut at these limits.
const (
	maxDiffBytes = 64_000_000
	maxDiffFiles = 100_000
)

const fileHeader = "diff --git "

// fileStart is the header line of one file in a diff. Its checksum finds the same file in a later diff.
type fileStart struct {
	at       int64
	checksum uint32
}

// readDiff returns all that a worktree has changed, or what the diff command says against it.
func readDiff(ctx context.Context, r row) (document, error) {
	cmd := r.repo.command("diff", r.Name, "--no-color", "--no-ext-diff", "--src-prefix=a/", "--dst-prefix=b/",
		"--stat", "--patch")
	cmd.Env = append(cmd.Env, proc.ObserverEnv)
	output, err := cmd.StdoutPipe()
	if err != nil {
		return document{}, err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return document{}, err
	}
	// Closing the pipe ends git, and lets the command delete its temporary objects, which a kill would not.
	stop := context.AfterFunc(ctx, func() { _ = output.Close() })
	defer stop()
	d, err := spool(output)
	_ = output.Close()
	_ = cmd.Wait() // its failure is in the text
	if err == nil && d.size == 0 {
		d.close()
		return textDocument("no changes"), nil
	}
	return d, err
}

// spool makes a document of a diff, in a temporary file.
func spool(diff io.Reader) (document, error) {
	file, err := os.CreateTemp("", "agent-wt-")
	if err != nil {
		return document{}, err
	}
	// A file without a name is not left behind by a kill. Windows deletes a file only once it is closed.
	hasName := os.Remove(file.Name()) != nil
	d := document{text: file, release: func() {
		_ = file.Close()
		if hasName {
			_ = os.Remove(file.Name())
		}
	}}
	if d.files, err = copyDiff(bufio.NewWriter(file), bufio.NewReader(diff)); err == nil {
		d.size, err = file.Seek(0, io.SeekEnd)
	}
	if err != nil {
		d.close()
		return document{}, err
	}
	return d, nil
}

// copyDiff copies a diff up to the limits, and notes where its files start.
func copyDiff(to *bufio.Writer, from *bufio.Reader) (files []fileStart, err error) {
	var size int64
	for startsLine := true; ; {
		part, err := from.ReadSlice('\n')
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		if len(part) == 0 {
			return files, to.Flush()
		}
		startsFile := startsLine && bytes.HasPrefix(part, []byte(fileHeader))
		if size >= maxDiffBytes || startsFile && len(files) == maxDiffFiles {
			fmt.Fprintln(to, "\nThe diff is cut here. 'git agent-wt diff' shows all of it.")
			return files, to.Flush()
		}
		if startsFile {
			files = append(files, fileStart{size, crc32.ChecksumIEEE(part)})
		}
		if _, err := to.Write(part); err != nil {
			return nil, err
		}
		size += int64(len(part))
		startsLine = err == nil
	}
}

// fileAt returns the index of the file that holds a position, or -1 above the first file.
func (d document) fileAt(at int64) int {
	return sort.Search(len(d.files), func(i int) bool { return d.files[i].at > at }) - 1
}

// path returns the present path of a diff's file, relative to its worktree.
func (d document) path(file int) string {
	header, at := d.line(d.files[file].at)
	for range 4 { // two modes and the similarity may come before the old and the new name
		_, at = d.line(at)
		line, _ := d.line(at)
		for _, prefix := range []string{"rename to ", "copy to "} {
			if name, found := strings.CutPrefix(line, prefix); found && d.fileAt(at) == file {
				return unquote(name)
			}
		}
	}
	// Both names are the same, so the second half of the header is one of them, whatever spaces it has.
	names := strings.TrimPrefix(header, fileHeader)
	return strings.TrimPrefix(unquote(strings.TrimPrefix(names[len(names)/2:], " ")), "b/")
}

// unquote undoes the quoting that git gives a path with unusual characters.
func unquote(path string) string {
	if unquoted, err := strconv.Unquote(path); err == nil && path[0] == '"' {
		return unquoted
	}
	return path
}
