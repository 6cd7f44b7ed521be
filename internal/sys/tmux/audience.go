package tmux

import (
	"context"
	"fmt"
)

// Audience says how a user sees a pane.
type Audience struct {
	// IsShown is true while an attached client shows the pane's window.
	IsShown bool
	// IsSelected is true for the pane that gets the keys in its window.
	IsSelected bool
}

// Audience finds out whether a user has the pane in front of them.
func (p Pane) Audience(ctx context.Context) (Audience, error) {
	output, err := p.describe(ctx, "#{window_active_clients} #{pane_active}")
	if err != nil {
		return Audience{}, err
	}
	var clients int
	var isSelected bool
	if _, err := fmt.Sscan(output, &clients, &isSelected); err != nil {
		return Audience{}, fmt.Errorf("tmux describes the pane %s as %q: %w", p.ID, output, err)
	}
	return Audience{IsShown: clients > 0, IsSelected: isSelected}, nil
}
