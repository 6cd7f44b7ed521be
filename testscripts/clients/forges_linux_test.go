package clients

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// hosted is a site whose origin is team/shop on a scripted forge.
type hosted struct {
	*site
	*forge
	server *httptest.Server
	host   string
	// template is where the forge looks for the template of a request.
	template string
}

func onGitHub(t *testing.T, host string) *hosted {
	h := &hosted{site: newSite(t), forge: &forge{}, host: host, template: "docs/PULL_REQUEST_TEMPLATE.md"}
	listener, err := net.Listen("unix", h.Dir+"/forge")
	assert.NilError(t, err)
	h.server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: h.forge}}
	h.server.Start()
	h.Env = append(h.Env, "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=0", "GH_CONFIG_DIR="+h.home+"/gh")
	h.Write(h.home, "gh/config.yml", "version: \"1\"\nhttp_unix_socket: "+h.Dir+"/forge\n")
	h.Write(h.home, "gh/hosts.yml", fmt.Sprintf("%s:\n  user: me\n  oauth_token: %s\n", host, madeUpKey))
	return h.connect()
}

func onGitLab(t *testing.T) *hosted {
	h := &hosted{site: newSite(t), forge: &forge{}, host: "code.example", template: ".gitlab/merge_request_templates/Default.md"}
	h.server = httptest.NewServer(h.forge)
	h.Env = append(h.Env, "GLAB_CHECK_UPDATE=false", "GLAB_SEND_TELEMETRY=false", "GLAB_CONFIG_DIR="+h.home+"/glab")
	h.Write(h.home, "glab/config.yml", fmt.Sprintf("hosts:\n  %s:\n    token: %s\n    api_protocol: http\n    api_host: %s\n", h.host, madeUpKey, h.server.Listener.Addr()))
	assert.NilError(t, os.Chmod(h.home+"/glab/config.yml", 0o600))
	return h.connect()
}

// connect gives the remotes a forge's addresses. Git's ssh command serves them from bare repositories here.
func (h *hosted) connect() *hosted {
	h.t.Cleanup(h.server.Close)
	h.Git(h.Repo, "config", "ssh.variant", "simple")
	h.Git(h.Repo, "config", "core.sshCommand", `serve() { cd `+h.Dir+` && sh -c "$2"; }; serve`)
	h.Git(h.Repo, "remote", "set-url", "origin", h.project("team/shop"))
	return h
}

// project makes a project on the forge, and returns its address.
func (h *hosted) project(path string) string {
	h.Git(h.Dir, "clone", "-q", "--bare", "origin.git", path+".git")
	return "git@" + h.host + ":" + path + ".git"
}

// work adds a worktree that has one commit.
func (h *hosted) work(name string, flags ...string) string {
	path := h.WT(append([]string{"add", name}, flags...)...)
	h.Git(path, "commit", "--allow-empty", "-m", "--Add a $"+name+" page")
	return path
}

type published struct {
	Created, Pushed bool
	PullRequest     struct {
		Number    int
		State, CI string
	}
}

func (h *hosted) publish(args ...string) published {
	return testenv.Decode[published](h.t, testenv.Result{Stdout: h.WT(append([]string{"publish", "--json"}, args...)...)})
}

func (h *hosted) request(number int) (r request) {
	h.with(func() { r = *h.requests[number-1] })
	return r
}

func onBothForges(t *testing.T, test func(*testing.T, *hosted)) {
	t.Parallel()
	t.Run("gh", func(t *testing.T) { test(t, onGitHub(t, "code.example")) })
	t.Run("glab", func(t *testing.T) { test(t, onGitLab(t)) })
}

func TestPublishIsSafeToRepeat(t *testing.T) {
	onBothForges(t, func(t *testing.T, h *hosted) {
		h.Write(h.Repo, h.template, "## How this was tested\n")
		h.Sh(h.Repo, "git add . && git commit -qm Template && git push -q")
		h.Git(h.Repo, "remote", "add", "upstream", h.project("vendor/shop"))
		work := h.work("job")

		assert.Assert(t, h.publish("job", "--head", "login", "--", "--draft").Created)
		opened := h.request(1)
		assert.Equal(t, opened.project+" "+opened.source+" "+opened.branch, "team/shop team/shop login")
		assert.Assert(t, cmp.Contains(opened.title, "--Add a $job page"))
		assert.Assert(t, cmp.Contains(opened.body, "## How this was tested"))

		h.Git(work, "commit", "--allow-empty", "-m", "More")
		again := h.publish("job", "--", "--draft", "--title", "Renamed")
		assert.Assert(t, !again.Created && again.PullRequest.Number == 1)
		assert.Assert(t, cmp.Contains(h.request(1).title, "Renamed"))
		tip := h.Git(work, "rev-parse", "HEAD")
		assert.Equal(t, h.Git(h.Dir+"/team/shop.git", "rev-parse", "login"), tip)

		// The forge squashes the request, and deletes its branch.
		h.with(func() { h.requests[0].state, h.requests[0].commit = "merged", tip })
		h.Git(h.Dir+"/team/shop.git", "branch", "-D", "login")
		last := h.publish("job")
		assert.Assert(t, !last.Created && !last.Pushed && last.PullRequest.State == "merged")
		assert.Equal(t, h.Git(h.Dir+"/team/shop.git", "branch", "--list", "login"), "")
		assert.Equal(t, h.count("vendor"), 0)

		// Offline, the cache still answers. Our own published branch is no stranger's, so its check runs.
		h.server.Close()
		assert.Assert(t, cmp.Contains(h.WT("list", "--fetch"), "#1 merged"))
		h.Write(h.Repo, ".git/agent-wt/config.toml", "hooks.check = 'true'\n")
		h.WT("check", "job")
	})
}

func TestPublishFromAForkTouchesOnlyItsOwnRequest(t *testing.T) {
	onBothForges(t, func(t *testing.T, h *hosted) {
		h.Git(h.Repo, "remote", "add", "project", "git@"+h.host+":team/shop.git")
		h.Git(h.Repo, "remote", "set-url", "origin", h.project("me/shop"))
		if strings.HasPrefix(h.template, ".gitlab") {
			h.Git(h.Repo, "config", "remote.project.glab-resolved", "base")
		} else {
			h.Git(h.Repo, "config", "remote.project.gh-resolved", "base")
		}
		h.with(func() {
			h.open(request{project: "team/shop", source: "team/shop", branch: "fix", title: "Theirs"})
			h.open(request{project: "team/shop", source: "stranger/shop", branch: "fix", title: "Theirs"})
		})
		h.work("job")
		assert.Equal(t, h.publish("job", "--head", "fix", "--", "--title", "Mine").PullRequest.Number, 3)
		assert.Equal(t, h.request(1).title+h.request(2).title, "TheirsTheirs")
		assert.Equal(t, h.request(3).project+" "+h.request(3).source, "team/shop me/shop")

		// Without the cache or a number, the request is found behind a page of strangers' requests.
		h.with(func() {
			for range 120 {
				h.open(request{project: "team/shop", source: "stranger/shop", branch: "fix"})
			}
		})
		h.WT("remove", "job", "--keep-branch")
		h.WT("add", "later", "--branch", "worktree-job")
		assert.Assert(t, cmp.Contains(h.WT("list", "--fetch"), "#3 approved"))
	})
}

func TestPublishSeveralAndRefreshInOneQuery(t *testing.T) {
	onBothForges(t, func(t *testing.T, h *hosted) {
		h.work("parent")
		h.work("child", "--base", "parent")
		h.WT("add", "empty")
		result := h.Try(h.Repo, "git-agent-wt", "publish", "empty", "child", "parent", "--json")
		assert.Equal(t, result.Code, 2, result.Stderr)
		assert.Equal(t, len(testenv.Decode[struct{ Published []published }](t, result).Published), 3)
		assert.Equal(t, h.request(1).branch+" "+h.request(2).branch, "worktree-parent worktree-child")

		h.with(func() {
			for i := range 2000 {
				h.open(request{project: "team/shop", source: "team/shop", branch: fmt.Sprint("other-", i)})
			}
		})
		before := h.count("POST")
		listing := h.WT("list", "--fetch")
		assert.Equal(t, h.count("POST"), before+1)
		assert.Assert(t, strings.Contains(listing, "#1 approved") && strings.Contains(listing, "#2 approved"), listing)

		// A project that the token cannot see is not one without requests.
		h.with(func() { h.hidesProjects = true })
		result = h.Try(h.Repo, "git-agent-wt", "list", "--fetch")
		assert.Assert(t, cmp.Contains(result.Stderr, "has no project team/shop"))
		assert.Assert(t, cmp.Contains(result.Stdout, "#1 approved"))
	})
}

func TestPublishOfACheckedOutRequestOpensNoSecondOne(t *testing.T) {
	h := onGitHub(t, "github.com")
	h.Git(h.work("theirs"), "push", "-q", "origin", "HEAD:refs/pull/1/head", "HEAD:refs/heads/feature")
	h.with(func() { h.open(request{project: "team/shop", source: "team/shop", branch: "feature"}) })
	h.work("review", "--pr", "1")
	refused := h.Try(h.Repo, "git-agent-wt", "publish", "review")
	assert.Equal(t, refused.Code, 3, refused.Stderr)
	assert.Equal(t, h.publish("review", "--head", "feature").PullRequest.Number, 1)
	assert.Equal(t, h.count("createPullRequest"), 0)
}

func TestCIStateAgreesWithGh(t *testing.T) {
	h := onGitHub(t, "github.com")
	h.work("job")
	h.publish("job")
	run := func(name, workflow, conclusion string, minute int) object {
		return object{
			"__typename": "CheckRun", "name": name, "status": "COMPLETED", "conclusion": conclusion, "startedAt": fmt.Sprintf("2026-01-01T10:%02d:00Z", minute),
			"checkSuite": object{"workflowRun": object{"event": "push", "workflow": object{"name": workflow}}},
		}
	}
	var many []object
	for i := range 100 {
		many = append(many, run(fmt.Sprint("test ", i), "ci", "SUCCESS", 0))
	}
	for name, checks := range map[string][]object{
		"superseded":       {run("test", "ci", "CANCELLED", 0), run("test", "ci", "SUCCESS", 5)},
		"another workflow": {run("test", "ci", "FAILURE", 0), run("test", "docs", "SUCCESS", 5)},
		"cancelled":        {run("test", "ci", "CANCELLED", 0), run("lint", "ci", "SUCCESS", 0)},
		"not all ended":    {run("test", "ci", "CANCELLED", 0), {"__typename": "StatusContext", "context": "lint", "state": "PENDING"}},
		"stale":            {run("test", "ci", "STALE", 0)},
		"second page":      append(many, object{"__typename": "StatusContext", "context": "lint", "state": "FAILURE"}),
	} {
		h.with(func() { h.requests[0].checks = checks })
		byGh := h.Try(h.Repo, "sh", "-c", "gh pr checks 1")
		assert.Assert(t, cmp.Contains(byGh.Stdout, "test"), byGh.Stderr)
		want := map[int]string{0: "passed", 1: "failed", 8: "pending"}[byGh.Code]
		// The exit code does not tell a cancelled check from a passed one.
		if byGh.Code == 0 && strings.Contains(h.Sh(h.Repo, "gh pr checks 1 --json bucket"), "cancel") {
			want = "cancelled"
		}
		assert.Assert(t, cmp.Contains(h.WT("list", "--fetch"), "#1 approved CI "+want), name)
	}

	h.with(func() { h.hidesChecks = true })
	blind := h.publish("job").PullRequest
	assert.Assert(t, blind.Number == 1 && blind.CI == "")
}
