package dashboard

import (
	"context"
	"os"
	"runtime"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// appCell shows where the worktree's app listens, or else that its post-start hook has ended.
func appCell(r row) cell {
	switch {
	case r.URL != nil:
		return cell{strings.TrimPrefix(*r.URL, "http://"), cyan}
	case r.PostStart.HasFailed():
		return cell{"✗ ended", red}
	case r.PostStart.HasEnded():
		return cell{"ended", dim}
	}
	return cell{}
}

// serverSummary returns the panel's lines about the worktree's app.
func serverSummary(r row) (cells []cell) {
	if r.URL != nil {
		cells = append(cells, cell{*r.URL + " · o opens it · R restarts it", cyan})
	}
	if r.PostStart.HasEnded() {
		logs := r.repo.hint("git agent-wt logs " + r.PostStart.Name)
		text := "post-start " + r.PostStart.Summary() + " · R restarts it · " + logs
		cells = append(cells, cell{text, appCell(r).style})
	}
	return cells
}

func (m *model) openURL(r row) tea.Cmd {
	if r.URL == nil {
		m.notice = "nothing listens on the ports of " + r.Name + "; R starts its server"
		return nil
	}
	m.notice = "opening " + *r.URL
	return labelled(r, "open", func() finished {
		result := runDetached(proc.Command(context.Background(), r.repo.dir, git.Environ(), browser(), *r.URL))
		if !result.hasFailed {
			return finished{} // what a browser prints is of no use here
		}
		result.lines = append(result.lines, "open "+*r.URL+" yourself, or set BROWSER to a program that opens it")
		return result
	})
}

// browser returns the program that opens a URL.
func browser() string {
	if program := os.Getenv("BROWSER"); program != "" {
		return program
	}
	if runtime.GOOS == "darwin" {
		return "open"
	}
	return "xdg-open"
}
