package activity

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/quote"
)

// News is what has changed in a worktree since its agent's last turn. The next turn is told of it once.
type News struct {
	store.Format
	// Commands are those that have changed files, such as "sync".
	Commands []string `json:"commands"`
	// Files are the first paths that have changed, as plain text. IsCut is true if there are more.
	Files []string `json:"files"`
	IsCut bool     `json:"isCut,omitempty"`
}

const (
	// The limits of the list of files. Claude Code passes on no more than 10,000 characters from a hook.
	maxNewsFiles = 100
	maxNewsBytes = 6 << 10
	// editWait is how long a turn waits for an edit. The clients allow a hook at least 30 seconds.
	editWait = 20 * time.Second
)

func allNews(s store.Store) store.Table[News, *News] { return store.Open[News](s, "news") }

// EditLock is held while one of our commands changes the files of the worktree with that id.
// It also covers the worktree's news.
func EditLock(key string) store.LockName { return store.ItemLock("edit", key) }

// ReadNews returns what the agent has not been told yet.
func ReadNews(s store.Store, key string) News {
	news, _ := allNews(s).Get(key) // the next change replaces a damaged record
	return phrase.Or(news, News{})
}

// With adds the files that a command has changed.
func (n News) With(command string, files []string) News {
	if len(files) == 0 {
		return n
	}
	all := lists.Sorted(n.Files, phrase.EachPlain(files))
	n.Commands = lists.Sorted(n.Commands, []string{command})
	n.Files = all[:min(len(all), maxNewsFiles)]
	n.IsCut = n.IsCut || len(all) > maxNewsFiles
	return n
}

// Save stores the news for the next turn. The caller holds EditLock.
func (n News) Save(s store.Store, key string) error {
	if len(n.Files) == 0 {
		return allNews(s).Delete(key)
	}
	return allNews(s).Put(key, &n)
}

// text words the news for the agent.
func (n News) text() string {
	if len(n.Files) == 0 {
		return ""
	}
	const opening = "Since your last turn, git agent-wt has changed files in your worktree (%s). " +
		"Read them again before you rely on them or edit them, and see git status. %s\n"
	text := fmt.Sprintf(opening, strings.Join(n.Commands, ", "), quote.Notice)
	text += quote.Unmasked(strings.Join(n.Files, "\n"), maxNewsBytes)
	if n.IsCut {
		text += "More files have changed than are listed here.\n"
	}
	return text
}

// AwaitEdit holds an agent back while one of our commands changes its files. Record that the agent works first.
// An edit that has not begun to write then gives up, and one that has begun is waited for.
func AwaitEdit(ctx context.Context, s store.Store, key string) (isOver bool) {
	if !s.Held(EditLock(key)) {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, editWait)
	defer cancel()
	return s.With(ctx, EditLock(key), func() error { return nil }) == nil
}

// TakeNews returns the words that tell a new turn which files have changed, or "". It forgets what it returns.
func TakeNews(ctx context.Context, s store.Store, key string) (text string, err error) {
	if !AwaitEdit(ctx, s, key) {
		// The news stays, since the edit may still add to it.
		if text = ReadNews(s, key).text(); text != "" {
			text += "The change is still being written.\n"
		}
		return text, nil
	}
	if !disk.Exists(allNews(s).File(key)) {
		return "", nil
	}
	ctx, cancel := context.WithTimeout(ctx, editWait/4)
	defer cancel()
	err = s.With(ctx, EditLock(key), func() error {
		text = ReadNews(s, key).text()
		return allNews(s).Delete(key)
	})
	return text, err
}
