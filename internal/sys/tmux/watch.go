package tmux

import (
	"context"
	"net"
	"os"
	"time"

	"golang.org/x/term"
)

// Watch tells a pane that the user has closed from one that went with its server. Its methods accept nil.
//
// The process in the pane gets the same hangup in both cases, and a server exits once its last pane is closed. But it
// does not exit by itself while a client is connected. So a Watch keeps a connection open on which it says nothing.
type Watch struct {
	pane Pane
	// serverEnded is closed once the server has begun to shut down.
	serverEnded chan struct{}
	connection  net.Conn
}

// WatchOwn watches the pane that this process runs in. It returns nil outside tmux.
func WatchOwn() *Watch {
	w := &Watch{pane: Own(), serverEnded: make(chan struct{})}
	if w.pane.ID == "" {
		return nil
	}
	connection, err := net.Dial("unix", w.pane.Socket)
	if err != nil {
		close(w.serverEnded)
		return w
	}
	w.connection = connection
	go func() {
		// All that a server tells such a client is that it shuts down. It then waits for the client to leave.
		_, _ = connection.Read(make([]byte, 1))
		close(w.serverEnded)
		_ = connection.Close()
	}()
	return w
}

// HasHungUp reports whether the pane's terminal is gone.
func (w *Watch) HasHungUp() bool { return w != nil && !term.IsTerminal(int(os.Stdin.Fd())) }

// WasClosed reports whether the pane is gone while its server lives on.
func (w *Watch) WasClosed(ctx context.Context) bool {
	if !w.HasHungUp() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, err := w.pane.run(ctx, "", "list-sessions")
	select {
	case <-w.serverEnded: // any answer was that of a new server
		return false
	default:
		return err == nil
	}
}

// Close lets the server exit.
func (w *Watch) Close() {
	if w != nil && w.connection != nil {
		_ = w.connection.Close() // nothing was written
	}
}
