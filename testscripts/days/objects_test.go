//go:build unix

package days

import (
	"bufio"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// objects reads a repository through one `git cat-file --batch`, so that looking costs no process.
type objects struct {
	t       *testing.T
	in      io.Writer
	out     *bufio.Reader
	commits map[string]*commit
	blobs   map[string]string
}

type commit struct {
	id      string
	text    string // the headers and the message
	author  string // the address
	parents []*commit
	files   files
	gitlink string // the submodule's commit
	changes changes
	history map[*commit]bool // itself too
}

func openObjects(t *testing.T, catFile *exec.Cmd) *objects {
	in, err := catFile.StdinPipe()
	assert.NilError(t, err)
	out, err := catFile.StdoutPipe()
	assert.NilError(t, err)
	assert.NilError(t, catFile.Start())
	t.Cleanup(func() {
		assert.Check(t, in.Close())
		assert.Check(t, catFile.Wait())
	})
	return &objects{t: t, in: in, out: bufio.NewReader(out), commits: map[string]*commit{}, blobs: map[string]string{}}
}

// read returns no id if there is no such object.
func (o *objects) read(name string) (id, content string) {
	_, err := fmt.Fprintln(o.in, name)
	assert.NilError(o.t, err)
	header, err := o.out.ReadString('\n')
	assert.NilError(o.t, err)
	fields := strings.Fields(header)
	if fields[1] == "missing" {
		return "", ""
	}
	size, err := strconv.Atoi(fields[2])
	assert.NilError(o.t, err)
	body := make([]byte, size+len("\n"))
	_, err = io.ReadFull(o.out, body)
	assert.NilError(o.t, err)
	return fields[0], string(body[:size])
}

func (o *objects) hasBlob(content string) bool {
	id, _ := o.read(fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))))
	return id != ""
}

// commit takes a ref or an id, and returns nil if there is none.
func (o *objects) commit(name string) *commit {
	if known := o.commits[name]; known != nil {
		return known
	}
	id, text := o.read(name)
	if id == "" || o.commits[id] != nil {
		return o.commits[id]
	}
	c := &commit{id: id, text: text, files: files{}}
	c.history = map[*commit]bool{c: true}
	headers, _, _ := strings.Cut(text, "\n\n")
	for header := range strings.SplitSeq(headers, "\n") {
		switch key, value, _ := strings.Cut(header, " "); key {
		case "tree":
			o.readTree(c, value, "")
		case "parent":
			parent := o.commit(value)
			c.parents = append(c.parents, parent)
			maps.Copy(c.history, parent.history)
		case "author":
			c.author = value[strings.Index(value, "<")+1 : strings.Index(value, ">")]
		}
	}
	c.changes = c.files.changes()
	o.commits[id] = c
	return c
}

func (o *objects) readTree(c *commit, tree, prefix string) {
	_, entries := o.read(tree)
	for entries != "" {
		entry, rest, _ := strings.Cut(entries, "\x00")
		mode, name, _ := strings.Cut(entry, " ")
		id := hex.EncodeToString([]byte(rest[:sha1.Size]))
		entries = rest[sha1.Size:]
		switch mode {
		case "40000":
			o.readTree(c, id, prefix+name+"/")
		case "160000":
			c.gitlink = id
		default:
			if _, known := o.blobs[id]; !known {
				_, o.blobs[id] = o.read(id)
			}
			c.files[prefix+name] = o.blobs[id]
		}
	}
}

// adds returns the changes that none of its parents has.
func (c *commit) adds() changes {
	added := c.changes
	for _, parent := range c.parents {
		added = added.without(parent.changes)
	}
	return added
}

// dropped is whether its history once had a change that it no longer has.
func (c *commit) dropped(line change) bool {
	for earlier := range c.history {
		if earlier.changes[line] {
			return !c.changes[line]
		}
	}
	return false
}
