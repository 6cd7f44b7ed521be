package dashboard

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// reviewed is the part of review's JSON that the dashboard reports.
type reviewed struct {
	Opened    bool         `json:"opened"`
	SinceLast bool         `json:"sinceLast"`
	Comments  []struct{}   `json:"comments"`
	Sent      bool         `json:"sent"`
	Error     *fault.Error `json:"error"`
}

// runReview runs review on the terminal. The dashboard covers what the command prints there, so it asks for JSON, with
// which the editor draws on stderr.
func runReview(r row) finished {
	var output bytes.Buffer
	cmd := r.repo.command("review", "--json", r.Name)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, &output, os.Stdout
	runErr := cmd.Run()
	var result reviewed
	if err := json.Unmarshal(output.Bytes(), &result); err != nil {
		return failure(cmp.Or(runErr, err))
	}
	return finished{lines: activity.Lines(result.text()), hasFailed: runErr != nil}
}

func (r reviewed) text() string {
	switch {
	case r.Error != nil:
		return r.Error.Message + "\n" + r.Error.Hint
	case r.Sent:
		return "sent " + phrase.Count(len(r.Comments), "comment")
	case r.Opened:
		return "there are no comments, so nothing was sent"
	case r.SinceLast:
		return "nothing has changed since your last review"
	}
	return "it has no changes"
}
