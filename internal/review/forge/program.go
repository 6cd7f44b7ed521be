package forge

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"

	"github.com/cli/safeexec"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// program is a forge's command-line client.
type program string

const (
	gh   program = "gh"
	glab program = "glab"
)

// server is a forge's host, and the program that speaks to it.
type server struct {
	host    string
	program program
}

var publicServers = map[string]server{
	"github.com":        {"github.com", gh},
	"www.github.com":    {"github.com", gh},
	"ssh.github.com":    {"github.com", gh},
	"gitlab.com":        {"gitlab.com", glab},
	"www.gitlab.com":    {"gitlab.com", glab},
	"altssh.gitlab.com": {"gitlab.com", glab},
}

// findServer returns the forge behind an address. A private host belongs to the program that is logged in to it.
// Failing that, the host's name decides.
func findServer(ctx context.Context, w *workspace.Workspace, at address) (server, error) {
	if public, found := publicServers[at.host]; found {
		return public, nil
	}
	hosts := at.spellings(ctx, w)
	for _, host := range hosts {
		if public, found := publicServers[host]; found {
			return public, nil
		}
		for _, p := range []program{gh, glab} {
			if p.isLoggedIn(ctx, w, host) {
				return server{host, p}, nil
			}
		}
	}
	host := hosts[len(hosts)-1]
	switch {
	case strings.Contains(host, "github"), strings.HasSuffix(host, ".ghe.com"):
		return server{host, gh}, nil
	case strings.Contains(host, "gitlab"):
		return server{host, glab}, nil
	}
	return server{}, fault.New(fault.Failed, "neither gh nor glab is logged in to %s", host).
		Try("run 'gh auth login --hostname %s' for GitHub, or 'glab auth login --hostname %[1]s' for GitLab", host)
}

// isLoggedIn reports whether the program is set up for a host. It does not use the network.
func (p program) isLoggedIn(ctx context.Context, w *workspace.Workspace, host string) bool {
	chosen := os.Getenv("GH_HOST")
	args := []string{"gh", "auth", "token", "--hostname=" + host}
	if p == glab {
		chosen = cmp.Or(os.Getenv("GITLAB_HOST"), os.Getenv("GITLAB_URI"), os.Getenv("GL_HOST"))
		args = []string{"glab", "config", "get", "token", "--host=" + host}
	}
	if strings.EqualFold(chosen, host) || parseAddress(chosen).host == host {
		return true
	}
	// A token in a variable would answer for every host.
	environ := proc.Without(programEnviron(), "GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
		"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN")
	token, err := proc.Command(ctx, w.RepoDir(), environ, args...).Output()
	return err == nil && strings.TrimSpace(string(token)) != ""
}

func programEnviron() []string {
	return append(git.Environ(), "GH_PROMPT_DISABLED=1", "NO_COLOR=1", "GLAB_CHECK_UPDATE=false")
}

// run runs the server's program. It returns the output of a failed run too, since that has a query's errors.
func (s server) run(ctx context.Context, w *workspace.Workspace, args ...string) ([]byte, error) {
	var output boundedJSON
	err := s.runInto(ctx, w, &output, args...)
	if output.isFull {
		return nil, errTooLarge
	}
	return output.kept, err
}

// stream starts the server's program, and returns its output. If the program fails, so does the last read.
func (s server) stream(ctx context.Context, w *workspace.Workspace, args ...string) io.ReadCloser {
	output, input := io.Pipe()
	go func() { input.CloseWithError(s.runInto(ctx, w, input, args...)) }()
	return output
}

func (s server) runInto(ctx context.Context, w *workspace.Workspace, output io.Writer, args ...string) error {
	name := string(s.program)
	if _, err := safeexec.LookPath(name); err != nil {
		return fault.New(fault.Failed, "pull requests on %s need %s on PATH", s.host, name).Try("install it, and log in")
	}
	environ := programEnviron()
	if s.program == glab {
		environ = append(environ, "GITLAB_HOST="+s.host)
	}
	cmd := proc.Command(ctx, w.RepoDir(), environ, append([]string{name}, args...)...)
	var stderr strings.Builder
	cmd.Stdout, cmd.Stderr = output, &stderr
	if err := cmd.Run(); err != nil {
		reason := cmp.Or(strings.TrimSpace(stderr.String()), err.Error())
		return fault.New(fault.Unreachable, "%s %s: %s", name, args[0], reason).
			Try("check the network, and '%s auth status'", name)
	}
	return nil
}
