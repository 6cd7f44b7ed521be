package dashboard

import (
	"context"
	"errors"
	"io/fs"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/review/check"
)

// subject is one thing to show of one row.
type subject struct {
	row  rowKey
	kind kind
	// hasWorktree makes the preview be read again when a queued task gets its worktree.
	hasWorktree bool
}

// preview is the selected worktree's screen, log or diff.
type preview struct {
	*pager
	of subject
	// cancelDiff is set while a diff is being read. Only one is read at a time.
	cancelDiff context.CancelFunc
	// isReadingLog keeps reads of a log or a screen from piling up on a share that hangs.
	isReadingLog bool
	// isStale is whether the diff may have changed, and restsUntil the earliest time to read it again.
	isStale    bool
	restsUntil time.Time
}

// previewRead is a document that has been read for the preview.
type previewRead struct {
	of subject
	document
	took         time.Duration
	wasCancelled bool
}

// subject returns what the preview should show: what the user has asked for, or else the most lively thing there is.
func (m *model) subject(r row) subject {
	of := subject{row: r.key(), kind: diffKind, hasWorktree: r.Path != ""}
	switch {
	case m.wants != "":
		of.kind = m.wants
	case r.Pane.ID != "":
		of.kind = screenKind
	case r.logPath() != "":
		of.kind = logKind
	}
	return of
}

// updatePreview starts to read the preview if its subject has changed.
func (m *model) updatePreview() tea.Cmd {
	r, found := m.current()
	if !found || m.subject(r) == m.preview.of {
		return nil
	}
	p := &m.preview
	p.close()
	p.of = m.subject(r)
	p.pager = newPager(p.of.kind, document{})
	p.isStale, p.restsUntil = true, time.Time{}
	p.isReadingLog = false
	if p.cancelDiff != nil {
		p.cancelDiff()
	}
	return m.refreshPreview()
}

// refreshPreview reads the preview again. A diff is read only when it may have changed, and a slow one seldom.
func (m *model) refreshPreview() tea.Cmd {
	p := &m.preview
	r, found := m.current()
	if !found || m.subject(r) != p.of {
		return nil
	}
	if p.kind == diffKind && (p.cancelDiff != nil || !p.isStale || time.Now().Before(p.restsUntil)) {
		return nil
	}
	if p.isReadingLog {
		return nil
	}
	p.isReadingLog = p.kind != diffKind
	read, cancel := m.reader.show(r, p.of)
	if p.kind == diffKind {
		p.cancelDiff, p.isStale = cancel, false
	}
	return read
}

func (m *model) takePreview(read previewRead) tea.Cmd {
	p := &m.preview
	if read.of.kind == diffKind {
		p.cancelDiff = nil
	}
	if read.of == p.of {
		p.isReadingLog = false
	}
	if read.of == p.of && !read.wasCancelled {
		p.replace(read.document)
		p.restsUntil = time.Now().Add(5 * read.took)
		return nil
	}
	read.close()
	return m.refreshPreview() // the diff that is wanted now may have waited for this one
}

// startPreview returns the command that reads a subject, and a function that cuts it short.
func startPreview(ctx context.Context, r row, of subject) (tea.Cmd, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	return func() tea.Msg {
		defer cancel()
		began := time.Now()
		d, err := readUnlessCancelled(ctx, r, of.kind)
		if err != nil {
			d = textDocument(err.Error())
		}
		return previewRead{of, d, time.Since(began), ctx.Err() != nil}
	}, cancel
}

// readUnlessCancelled gives up on a read that goes on after it was cancelled. Otherwise one repository that hangs
// would hold up the diffs of all the others.
func readUnlessCancelled(ctx context.Context, r row, k kind) (document, error) {
	var d document
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		d, err = readPreview(ctx, r, k)
	}()
	select {
	case <-done:
		return d, err
	case <-ctx.Done():
	}
	select {
	case <-done:
		return d, err
	case <-time.After(time.Second):
		go func() {
			<-done
			d.close()
		}()
		return document{}, ctx.Err()
	}
}

func readPreview(ctx context.Context, r row, k kind) (document, error) {
	if r.Path == "" && (k == diffKind || k == checkKind) {
		return textDocument("There is no worktree to show."), nil
	}
	switch k {
	case screenKind:
		screen, err := r.Pane.Screen(ctx)
		if err != nil && r.logPath() != "" { // the pane has just closed
			return openLog(r.logPath())
		}
		return textDocument(activity.Lines(screen)...), err
	case logKind:
		return openLog(r.logPath())
	case checkKind:
		return openCheckLog(ctx, r)
	default:
		return readDiff(ctx, r)
	}
}

func openCheckLog(ctx context.Context, r row) (document, error) {
	w, wt, err := r.find(ctx)
	if err != nil {
		return document{}, err
	}
	d, err := openLog(check.LogFile(w, wt))
	if errors.Is(err, fs.ErrNotExist) {
		return textDocument("It has no log of a check. c runs the check."), nil
	}
	return d, err
}
