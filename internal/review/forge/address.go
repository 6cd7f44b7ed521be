package forge

import (
	"context"
	"net/url"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// address is a remote's URL, taken apart. The host of a local path is empty.
type address struct {
	host, path string
	// webHost is the host with its port, in an HTTP address.
	webHost string
	isSSH   bool
}

func parseAddress(text string) address {
	if !strings.Contains(text, "://") {
		login, path, hasColon := strings.Cut(text, ":")
		isDrive := len(login) == 1
		if !hasColon || isDrive || strings.Contains(login, "/") {
			return address{}
		}
		host := login[strings.LastIndex(login, "@")+1:]
		return address{host: strings.ToLower(host), path: projectPath(path), isSSH: true}
	}
	parsed, err := url.Parse(text)
	if err != nil {
		return address{}
	}
	at := address{host: strings.ToLower(parsed.Hostname()), path: projectPath(parsed.Path)}
	at.isSSH = strings.Contains(parsed.Scheme, "ssh")
	if strings.HasPrefix(parsed.Scheme, "http") {
		at.webHost = strings.ToLower(parsed.Host)
	}
	return at
}

func projectPath(path string) string { return strings.TrimSuffix(strings.Trim(path, "/"), ".git") }

// spellings returns the names by which a program may know the host. The last one is what an alias in ssh's
// configuration stands for.
func (a address) spellings(ctx context.Context, w *workspace.Workspace) []string {
	hosts := []string{a.webHost, a.host}
	if a.isSSH {
		// Without ssh, there are no aliases.
		settings, _ := proc.Command(ctx, w.RepoDir(), git.Environ(), "ssh", "-G", "--", a.host).Output()
		for line := range strings.Lines(string(settings)) {
			if host, found := strings.CutPrefix(line, "hostname "); found {
				hosts = append(hosts, strings.TrimSpace(host))
			}
		}
	}
	return lists.Distinct(hosts...)
}
