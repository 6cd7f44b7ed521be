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
// A waiting client shows a menu, which ignores typed words and takes Enter as its first choice.
// So yes, no and a digit become one key, and any other message is typed after the menu is closed.
func (r *Report) Answer(ctx context.Context, pane tmux.Pane, text string) error {
	if r == nil || !r.FromHooks || !r.Now("").Is(Waiting) {
		return pane.Type(ctx, text)
	}
	menu := r.client().Menu
	switch word := strings.ToLower(strings.TrimSpace(text)); {
	case r.AsksPermission && (word == "y" || word == "yes"):
		return pane.Press(ctx, menu.Allow)
	case r.AsksPermission && (word == "n" || word == "no"):
		return pane.Press(ctx, menu.Deny)
	case len(word) == 1 && unicode.IsDigit(rune(word[0])):
		return pane.Press(ctx, word)
	}
	if err := pane.Press(ctx, menu.Close); err != nil {
		return err
	}
	time.Sleep(time.Second) // the client must have closed the menu, and no hook says when
	return pane.Type(ctx, text)
}
