package gitdir

import (
	"path/filepath"
	"strings"
)

// FetchHead is the file that git fetch writes each time.
func FetchHead(dir string) string { return filepath.Join(dir, "FETCH_HEAD") }

// FetchedCommits lists what the last fetch in a git dir got from another repository.
func FetchedCommits(dir string) (commits []string) {
	for line := range strings.Lines(Line(dir, "FETCH_HEAD")) {
		id, _, _ := strings.Cut(line, "\t")
		if IsID(id) && !strings.HasSuffix(strings.TrimSpace(line), " of .") && !strings.HasSuffix(strings.TrimSpace(line), "\t.") {
			commits = append(commits, id)
		}
	}
	return commits
}
