package dashboard

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// kind is what a pager shows. It is the word in the panel's title.
type kind string

const (
	diffKind   kind = "diff"
	screenKind kind = "screen"
	logKind    kind = "log"
	checkKind  kind = "check's log"
	doneKind   kind = "done"
	failedKind kind = "failed"
	keysKind   kind = "keys"
)

// pager is a document and the part of it that is in sight.
type pager struct {
	document
	kind kind
	// top is the position of the first line in sight. It does not count while the pager follows the document's end.
	top     int64
	follows bool
	// left is the number of columns that are scrolled out of sight.
	left int
}

func newPager(k kind, d document) *pager {
	return &pager{document: d, kind: k, follows: k.grows()}
}

// grows reports whether the newest text is at the end, so that a reader starts there.
func (k kind) grows() bool { return k != diffKind && k != keysKind }

// lastPage returns the top at which the last line is at the bottom.
func (p *pager) lastPage(height int) int64 { return p.step(p.size, -max(height, 1)) }

func (p *pager) first(height int) int64 {
	if p.follows {
		return p.lastPage(height)
	}
	return p.top
}

// scroll moves by lines, and stops at the last page. From there, a pager follows a document that grows.
func (p *pager) scroll(lines, height int) {
	from, last := p.first(height), p.lastPage(height)
	p.top = min(p.step(from, lines), max(last, from))
	p.follows = p.kind.grows() && p.top >= last
}

// scrollToEnd goes to the last page, or to the first for a negative direction.
func (p *pager) scrollToEnd(direction, height int) {
	p.top, p.follows = 0, false
	if direction > 0 {
		p.top, p.follows = p.lastPage(height), p.kind.grows()
	}
}

// scrollToFile puts the next header of a diff at the top, or the previous one for a negative direction.
func (p *pager) scrollToFile(direction int) {
	file := p.fileAt(p.top) + 1
	if direction < 0 {
		file = p.fileAt(p.top - 1)
	}
	switch {
	case file < 0:
		p.top = 0
	case file < len(p.files):
		p.top = p.files[file].at
	}
}

// replace shows a newer version of the document. In a diff, the reader stays in the same file.
func (p *pager) replace(newer document) {
	if file := p.fileAt(p.top); file >= 0 {
		was := p.files[file]
		if now := slices.IndexFunc(newer.files, func(f fileStart) bool { return f.checksum == was.checksum }); now >= 0 {
			p.top += newer.files[now].at - was.at
			if newer.fileAt(p.top) != now {
				p.top = newer.files[now].at
			}
		}
	}
	p.close()
	p.document = newer
	if p.top >= p.size {
		p.top, p.follows = 0, p.kind.grows()
	}
	p.top = p.previous(p.top + 1)
}

// page returns the lines in sight, and where they lie in the document.
func (p *pager) page(height int) (cells []cell, shown extent) {
	shown = extent{from: p.first(height), total: p.size}
	shown.to = shown.from
	for len(cells) < height && shown.to < p.size {
		var line string
		line, shown.to = p.line(shown.to)
		one := p.cell(line)
		one.text = ansi.TruncateLeft(phrase.Plain(one.text), p.left, "")
		cells = append(cells, one)
	}
	return cells, shown
}

// cell styles a line. A log loses its control sequences. A diff keeps them, to be spelled out, since they are part of
// the change.
func (p *pager) cell(line string) cell {
	if p.kind != diffKind {
		return cell{strings.Join(activity.Lines(line), ""), plain}
	}
	return cell{strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", "    "), diffStyle(line)}
}

func diffStyle(line string) lipgloss.Style {
	switch {
	case strings.HasPrefix(line, fileHeader):
		return bold
	case strings.HasPrefix(line, "+"):
		return green
	case strings.HasPrefix(line, "-"):
		return red
	case strings.HasPrefix(line, "@"):
		return cyan
	}
	return plain
}

// place says in words where the part in sight lies.
func (p *pager) place(shown extent) string {
	var parts []string
	if file := p.fileAt(shown.from); file >= 0 {
		parts = append(parts, fmt.Sprintf("file %d of %d", file+1, len(p.files)))
	}
	if p.left > 0 {
		parts = append(parts, fmt.Sprint("column ", p.left+1))
	}
	if !shown.isWhole() {
		parts = append(parts, fmt.Sprintf("%d%%", 100*shown.to/shown.total))
	}
	return strings.Join(parts, " · ")
}
