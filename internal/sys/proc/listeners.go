package proc

import (
	"net/netip"
	"slices"
	"sync"
	"time"
)

// Listener is a TCP socket that accepts connections.
type Listener struct {
	Address netip.AddrPort
	Owner   Owner
}

// Owner is the process behind a listener. Its fields are empty if we may not see it.
type Owner struct {
	Program string
	Dir     string
	Environ []string
}

// socket is a listener as the kernel lists it. pid is 0 where the kernel does not tell it.
type socket struct {
	id      uint64
	address netip.AddrPort
	pid     int //nolint:unused // only the kernel of macOS tells it
}

// seen remembers the last listing, for a caller that asks again and again.
var seen struct {
	sync.Mutex
	sockets    []socket
	freshUntil time.Time
	owners     map[socket]Owner
}

// Listeners returns the listeners on the wanted ports, ordered by port.
// It only reads the kernel's tables. Binding a port could take it from a server that is starting,
// and connecting to it would show in the server's log.
func Listeners(wanted func(port int) bool) []Listener {
	seen.Lock()
	defer seen.Unlock()
	if time.Now().After(seen.freshUntil) {
		refreshSockets()
	}
	var chosen, unknown []socket
	for _, s := range seen.sockets {
		if !wanted(int(s.address.Port())) {
			continue
		}
		chosen = append(chosen, s)
		if _, isKnown := seen.owners[s]; !isKnown {
			unknown = append(unknown, s)
		}
	}
	if len(unknown) > 0 {
		processes := processesOf(unknown)
		for _, s := range unknown {
			seen.owners[s] = ownerOf(processes[s])
		}
	}
	var found []Listener
	for _, s := range chosen {
		found = append(found, Listener{Address: s.address, Owner: seen.owners[s]})
	}
	return found
}

// refreshSockets lists the sockets again, and forgets the owners of those that have closed.
// A slow listing is kept for longer, so that listing takes a hundredth of the time at most.
func refreshSockets() {
	began := time.Now()
	seen.sockets = listeningSockets()
	seen.freshUntil = time.Now().Add(min(100*time.Since(began), 2*time.Second))
	slices.SortFunc(seen.sockets, func(a, b socket) int { return int(a.address.Port()) - int(b.address.Port()) })
	owners := map[socket]Owner{}
	for _, s := range seen.sockets {
		if owner, isKnown := seen.owners[s]; isKnown {
			owners[s] = owner
		}
	}
	seen.owners = owners
}

func ownerOf(p Process) Owner {
	if p.PID == 0 {
		return Owner{}
	}
	p, _ = named(p)
	return Owner{Program: p.Name, Dir: p.cwd, Environ: environ(p.PID)}
}
