package overview

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// databases and forwarders hold the beginnings of programs' names. A browser cannot talk to a database.
// A forwarder listens on behalf of a container or another machine, so its own directory says nothing about the app.
var (
	databases = []string{
		"postgres", "postmaster", "pgbouncer", "mysqld", "mariadbd", "mongod", "redis-server", "valkey-server",
		"memcached",
	}
	forwarders = []string{
		"docker-proxy", "com.docker.", "OrbStack", "rootless", "slirp4netns", "pasta", "gvproxy", "limactl", "ssh",
	}
)

// urlsOf returns for each row the URL of the lowest port on which its app listens, or nil.
func urlsOf(loc *workspace.Location, rows []Row) []*string {
	rowOfPort := map[int]int{}
	for i := range rows {
		if first := rows[i].Port; first != nil {
			for offset := range worktree.PortsPerSlot {
				rowOfPort[*first+offset] = i
			}
		}
	}
	urls := make([]*string, len(rows))
	if len(rowOfPort) == 0 {
		return urls
	}
	isOurs := func(port int) bool {
		_, found := rowOfPort[port]
		return found
	}
	for _, listener := range proc.Listeners(isOurs) {
		i := rowOfPort[int(listener.Address.Port())]
		if urls[i] == nil && couldBeApp(listener.Owner, rows[i].Path, loc.Repo.CommonDir) {
			urls[i] = new(urlOf(listener.Address))
		}
	}
	return urls
}

// couldBeApp reports whether a process that listens on a worktree's port may be that worktree's app.
// It is not if it is a database, or if it belongs to another worktree or another repository.
// A process in our main checkout may be serving the worktree from there.
func couldBeApp(owner proc.Owner, path, commonDir string) bool {
	isProgram := func(name string) bool { return strings.HasPrefix(owner.Program, name) }
	isPathVariable := func(pair string) bool { return strings.HasPrefix(pair, "AGENT_WT_PATH=") }
	switch {
	case slices.ContainsFunc(databases, isProgram):
		return false
	case slices.ContainsFunc(forwarders, isProgram), disk.Holds(path, owner.Dir):
		return true
	case slices.ContainsFunc(owner.Environ, isPathVariable): // a hook or a task has started it
		return slices.Contains(owner.Environ, "AGENT_WT_PATH="+path)
	}
	top, gitDir := checkoutAround(owner.Dir)
	home, _ := os.UserHomeDir() // a repository of dotfiles is no project
	return top == "" || top == home || gitDir == commonDir
}

// checkoutAround returns the top of the checkout that holds dir, and its git dir. Both are "" without a checkout.
func checkoutAround(dir string) (top, gitDir string) {
	for ; filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if found, err := gitdir.Of(dir); err == nil && gitdir.Is(found) {
			return dir, found
		}
	}
	return "", ""
}

// urlOf says localhost wherever that name reaches the address, since browsers try both IPv4 and IPv6 for it.
func urlOf(address netip.AddrPort) string {
	host := address.Addr()
	if host.IsUnspecified() || host == netip.IPv6Loopback() || host == netip.AddrFrom4([4]byte{127, 0, 0, 1}) {
		return fmt.Sprintf("http://localhost:%d", address.Port())
	}
	return "http://" + address.String()
}
