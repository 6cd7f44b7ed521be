package gitdir

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Head is what a checkout has checked out. Branch is empty when it is
// detached, and Commit when the branch has none yet.
type Head struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
}

// ReadHead reads HEAD from files. It reports false where git must be asked.
func ReadHead(dir, common string) (Head, bool) {
	line := Line(dir, "HEAD")
	branch, attached := strings.CutPrefix(line, "ref: refs/heads/")
	if !attached {
		return Head{Commit: line}, IsID(line)
	}
	if "refs/heads/"+branch == ReftableHead {
		return Head{}, false
	}
	commit := Line(common, "refs/heads/"+branch)
	if commit == "" {
		commit = packed(common, "refs/heads/"+branch)
	}
	return Head{Branch: branch, Commit: commit}, IsID(commit)
}

func packed(common, ref string) string {
	file, err := os.Open(filepath.Join(common, "packed-refs"))
	if err != nil {
		return ""
	}
	defer file.Close()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if id, name, _ := strings.Cut(lines.Text(), " "); name == ref {
			return id
		}
	}
	return ""
}

// IsID reports whether text is a full SHA-1 or SHA-256 object id.
func IsID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// IsOn reports whether the file HEAD names the branch.
func IsOn(dir, branch string) bool {
	return Line(dir, "HEAD") == "ref: refs/heads/"+branch
}

// WriteHead attaches HEAD to a branch without a reflog entry, which would shift HEAD@{1}.
func WriteHead(dir, branch string) error {
	return writeLine(dir, "HEAD", "ref: refs/heads/"+branch)
}

// ReftableHead is the placeholder in the file HEAD of a repository that keeps its refs in reftable.
const ReftableHead = "refs/heads/.invalid"

// HasHead reports whether dir has a HEAD file.
func HasHead(dir string) bool { return disk.Exists(filepath.Join(dir, "HEAD")) }
