package agent

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// interrupted is the end of a turn that the user has stopped.
var interrupted = Meaning{Status: Finished, Message: "interrupted"}

// Ending reads from a transcript how the latest turn has ended, for the endings that fire no hook.
// Its status is Unknown if the turn goes on, or has ended in the ordinary way.
func (c *Client) Ending(transcript string) Meaning {
	if c.readEnding == nil {
		return Meaning{}
	}
	return c.readEnding(transcript)
}

// latestEntries yields the last lines of a transcript in JSON Lines, the newest first.
// It skips a line that is cut off. A field of another type than Entry's stays empty.
func latestEntries[Entry any](transcript string) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, line := range slices.Backward(strings.Split(disk.Tail(transcript, 16<<10), "\n")) {
			var entry Entry
			err := json.Unmarshal([]byte(line), &entry)
			if err != nil && !isMistyped(err) {
				continue
			}
			if !yield(entry) {
				return
			}
		}
	}
}
