package checkpoint

import (
	"context"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// Checkpoint is a checkpoint as commands print it.
type Checkpoint struct {
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Reason  Reason    `json:"reason"`
	Message *string   `json:"message"`
	Head    string    `json:"head"`
	// Files lists what changed since the previous checkpoint. Lost lists the files whose work has disappeared since
	// then.
	Files []string `json:"files"`
	Lost  []string `json:"lost"`
	// Skipped are the files over the size limit, and the repositories inside.
	Skipped []string `json:"skipped"`
}

// Listing is the result of checkpoint.
type Listing struct {
	Name        string       `json:"name"`
	Checkpoints []Checkpoint `json:"checkpoints"`
	// Taken is whether the first checkpoint in the list was taken by this command.
	Taken bool `json:"taken"`
}

// Describe turns a record into the form that commands print.
func (r *Record) Describe() Checkpoint {
	message := r.Message
	if r.Reason == BeforeCommand { // earlier releases stored the whole command
		message = withoutArguments(message)
	}
	return Checkpoint{
		ID: r.ID(), At: r.At.Truncate(time.Second), Reason: r.Reason, Message: phrase.Known(message), Head: r.Head,
		Files: phrase.List(r.Changed), Lost: phrase.List(r.Lost), Skipped: phrase.List(r.Skipped),
	}
}

// List describes the checkpoints of the worktree that an argument means, newest first.
func List(ctx context.Context, w *workspace.Workspace, argument string) (*Listing, error) {
	name, err := NameOf(ctx, w, argument)
	if err != nil {
		return nil, err
	}
	records, err := Of(w, name).All()
	listing := &Listing{Name: name, Checkpoints: []Checkpoint{}}
	for _, record := range records {
		listing.Checkpoints = append(listing.Checkpoints, record.Describe())
	}
	return listing, err
}

// ByHand takes a checkpoint that the user asked for. If nothing has changed and there is no message, it returns the
// newest checkpoint.
func ByHand(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, message string) (*Listing, error) {
	began := store.Now()
	record, err := Take(ctx, w, wt, Options{Reason: Manual, Message: message})
	if err != nil {
		return nil, err
	}
	return &Listing{Name: wt.Name, Checkpoints: []Checkpoint{record.Describe()}, Taken: !record.At.Before(began)}, nil
}
