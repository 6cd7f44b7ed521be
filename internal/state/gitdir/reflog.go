package gitdir

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// LandedMark ends the reflog message of our own merges, and tells them from those of git merge.
const LandedMark = ": Fast-forward by agent-wt"

// ReflogEntry is one entry of a reflog.
type ReflogEntry struct {
	From, To string
	// Who is "Name <email> seconds zone".
	Who     string
	Message string
}

// Reflog is a ref's moves, oldest first.
type Reflog []ReflogEntry

// ReadReflog reads the log file of HEAD or of a branch's full ref. One that has none is empty.
func ReadReflog(dir, ref string) (Reflog, error) {
	if ref != "HEAD" {
		dir = Common(dir)
	}
	data, err := os.ReadFile(filepath.Join(dir, "logs", ref))
	if disk.Absent(err) {
		return nil, nil
	}
	return ParseReflog(string(data)), err
}

// ParseReflog reads the format of git's log files.
func ParseReflog(text string) Reflog {
	var log Reflog
	for line := range strings.Lines(text) {
		head, message, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if fields := strings.SplitN(head, " ", 3); len(fields) == 3 {
			log = append(log, ReflogEntry{From: fields[0], To: fields[1], Who: fields[2], Message: message})
		}
	}
	return log
}

// String gives the format of git's log files.
func (r Reflog) String() string {
	var text strings.Builder
	for _, move := range r {
		fmt.Fprintf(&text, "%s %s %s\t%s\n", move.From, move.To, move.Who, move.Message)
	}
	return text.String()
}

// Complete reports whether the log goes back to the ref's creation. Its early entries may have expired.
func (r Reflog) Complete() bool {
	return len(r) > 0 && strings.Trim(r[0].From, "0") == ""
}

// LastMade returns the newest commit that was made here. It returns "" when
// HEAD only moved to commits that came from elsewhere.
func (r Reflog) LastMade() string {
	for _, move := range slices.Backward(r) {
		if move.MadeCommit() {
			return move.To
		}
	}
	return ""
}

// NameAfterRenames follows a full ref through each git branch -m that the log shows since some time.
func (r Reflog) NameAfterRenames(ref string, since time.Time) string {
	for _, move := range r {
		var seconds int64
		_, date, _ := strings.Cut(move.Who, "> ")
		_, _ = fmt.Sscan(date, &seconds) // a move without a date counts as an old one
		if next, isRename := strings.CutPrefix(move.Message, "Branch: renamed "+ref+" to "); isRename && seconds >= since.Unix() {
			ref = next
		}
	}
	return ref
}

// MadeCommit reports whether the entry created its commit. A checkout, reset or fast-forward only moves to an
// existing commit.
func (e ReflogEntry) MadeCommit() bool {
	action, _, _ := strings.Cut(e.Message, ":")
	cameFromElsewhere := slices.Contains([]string{"clone", "checkout", "reset", "initial pull", "branch", "Branch"}, action) ||
		e.Message == "" && (e.From == e.To || strings.Trim(e.From, "0") == "") ||
		strings.HasSuffix(e.Message, ": Fast-forward") ||
		strings.HasSuffix(action, "(start)") || strings.HasSuffix(action, "(finish)") || strings.HasSuffix(action, "(abort)")
	return !cameFromElsewhere
}

// ReplayedCommits reports whether a branch's move ended a rebase that had commits to replay.
func (e ReflogEntry) ReplayedCommits() bool {
	return strings.Contains(e.Message, "(finish): ") && !strings.HasSuffix(e.Message, " onto "+e.To)
}

// WriteReflog replaces the log file of a branch's full ref.
func WriteReflog(common, ref string, log Reflog) error {
	return disk.WriteAtomic(filepath.Join(common, "logs", ref), []byte(log.String()))
}
