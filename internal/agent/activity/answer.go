package activity

import (
	"context"
	"strings"
	"time"
	"unicode"

	"github.com/agent-wt/git-agent-wt/internal/sys/tmux"
)

// Answer gives an agent a message through its pane. r may be nil.
//
// A client asks with a menu, which ignores words and takes Enter for its first choice. So there,
// only a yes presses Enter, and a message first closes the menu.
func (r *Report) Answer(ctx context.Context, pane tmux.Pane, text string) error {
	if r == nil || !r.FromHooks || !r.Now("").Is(Waiting) {
		return pane.Type(ctx, text)
	}
	switch word := strings.ToLower(strings.TrimSpace(text)); {
	case r.AsksPermission && (word == "y" || word == "yes"):
		return pane.Press(ctx, "Enter")
	case r.AsksPermission && (word == "n" || word == "no"):
		return pane.Press(ctx, "Escape")
	case len(word) == 1 && unicode.IsDigit(rune(word[0])):
		return pane.Press(ctx, word)
	}
	if err := pane.Press(ctx, "Escape"); err != nil {
		return err
	}
	time.Sleep(time.Second) // the client must have closed the menu, and no hook says when
	return pane.Type(ctx, text)
}
