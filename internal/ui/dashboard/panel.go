package dashboard

import (
	"cmp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

// front returns what the panel shows: the help, the last command's output, or the preview.
func (m *model) front() *pager {
	switch {
	case m.mode == helping:
		return m.help
	case m.outcome.pager != nil:
		return m.outcome.pager
	case m.cursor() < 0:
		return newPager("nothing to show", textDocument("n starts an agent"))
	}
	return m.preview.pager
}

func (m *model) showsList() bool { return m.layout != fullPanel && m.mode != helping }

// panelHeight is the number of lines inside the panel's frame.
func (m *model) panelHeight() int {
	const frame, heading, keyBar = 2, 1, 1
	height := m.height - frame - keyBar
	if m.showsList() {
		height -= frame + heading + m.listHeight() + len(m.problemLines())
	}
	return height
}

// pageHeight is the number of the panel's lines that scroll.
func (m *model) pageHeight() int { return max(m.panelHeight()-len(m.summary()), 1) }

func (m *model) panel() box {
	p := m.front()
	page, shown := p.page(m.pageHeight())
	b := box{title: m.panelTitle(p), place: p.place(shown), shown: shown, hasFocus: !m.listHasFocus()}
	for _, one := range append(m.summary(), page...) {
		b.body = append(b.body, " "+one.fit(m.width-4)+" ")
	}
	return b
}

func (m *model) panelTitle(p *pager) string {
	parts := []string{string(p.kind)}
	switch {
	case p.kind == doneKind:
		parts = []string{green.Render("done"), phrase.Plain(m.outcome.title)}
	case p.kind == failedKind:
		parts = []string{red.Render("failed"), phrase.Plain(m.outcome.title)}
	case p == m.preview.pager:
		parts = []string{bold.Render(phrase.Plain(m.selected.label())), string(p.kind)}
		if file := p.fileAt(p.top); file >= 0 {
			parts = append(parts, phrase.Plain(p.path(file)))
		}
		if r, _ := m.current(); p.kind == checkKind && r.Check == nil && m.busy[r.key()] == "" {
			parts = append(parts, yellow.Render("its present state is not checked"))
		}
	}
	return strings.Join(parts, dim.Render(" · "))
}

// summary returns the lines above the preview: what the agent says, what it was asked, and facts about the worktree.
func (m *model) summary() (cells []cell) {
	r, found := m.current()
	if !found || !m.showsList() || m.outcome.pager != nil {
		return nil
	}
	if text := oneLine(term.ActivityText(r.Activity)); text != "" {
		const mostLines = 3
		wrapped := ansi.Wrap(phrase.Plain(text), max(m.width-4, 1), "")
		for _, line := range strings.SplitN(wrapped, "\n", min(mostLines, max(m.panelHeight()/4, 1))) {
			cells = append(cells, cell{strings.ReplaceAll(line, "\n", " "), stateCell(r).style})
		}
	}
	if prompt := r.prompt(); prompt != "" {
		cells = append(cells, cell{cmp.Or(r.Agent, "task") + ": " + prompt, plain})
	}
	cells = append(cells, serverSummary(r)...)
	return append(cells, cell{facts(r), dim})
}

// facts has the values of the columns that a narrow table leaves out.
func facts(r row) string {
	switch {
	case r.IsCutOff():
		return "S gives this task up · '" + r.repo.hint("git agent-wt resume --all") + "' brings agents back"
	case r.isQueued():
		return "it starts when a place is free · S cancels it"
	case r.Path == "" && r.TaskHeadline() != "":
		return "it has no worktree yet"
	case r.Path == "":
		return "it left no worktree"
	}
	target := cmp.Or(phrase.Or(r.StackedOn, ""), phrase.Or(r.Target, ""))
	all := []string{phrase.Or(r.Branch, "") + " → " + target, changesText(r)}
	if len(r.Conflicts) > 0 {
		all = append(all, "conflicts with "+phrase.Few(r.Conflicts))
	}
	if r.Check != nil {
		all = append(all, "check "+r.Check.Summary())
	}
	return strings.Join(lists.Distinct(append(all, r.RequestText(), portText(r, "port "))...), " · ")
}
