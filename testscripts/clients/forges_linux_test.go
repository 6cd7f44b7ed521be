package clients

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// forge is a GitHub and a GitLab with one project, and at most one request.
type forge struct {
	lock sync.Mutex
	// calls has each request's path and body.
	calls  []string
	isOpen bool
}

func (f *forge) count(text string) int {
	f.lock.Lock()
	defer f.lock.Unlock()
	return strings.Count(strings.Join(f.calls, "\n"), text)
}

func (f *forge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	asked := r.Method + " " + r.URL.Path + " " + string(body)
	f.lock.Lock()
	defer f.lock.Unlock()
	f.calls = append(f.calls, asked)
	ifOpen := func(text string) string {
		if f.isOpen {
			return text
		}
		return ""
	}
	const pull = `{"id": "PR", "number": 7, "url": "https://github.com/team/shop/pull/7", "state": "OPEN", "headRefName": "login", "reviewDecision": "APPROVED",
"statusCheckRollup": {"nodes": [{"commit": {"statusCheckRollup": {"contexts": {"nodes": [
{"__typename": "CheckRun", "status": "COMPLETED", "conclusion": "SUCCESS"}, {"__typename": "StatusContext", "state": "FAILURE"}]}}}}]}}`
	const merge = `{"iid": "7", "webUrl": "https://gitlab.example/team/shop/-/merge_requests/7", "state": "opened", "sourceBranch": "login",
"approvedBy": {"nodes": [{"id": "1"}]}, "headPipeline": {"status": "FAILED"}}`
	answer := `{"data": {}}`
	switch has := func(text string) bool { return strings.Contains(asked, text) }; {
	case has("createPullRequest"):
		f.isOpen, answer = true, `{"data": {"createPullRequest": {"pullRequest": {"id": "PR", "url": "https://github.com/team/shop/pull/7"}}}}`
	case has("PullRequestProjectItems"):
	case has("pullRequests("):
		answer = `{"data": {"repository": {"pullRequests": {"nodes": [` + ifOpen(pull) + `]}}}}`
	case has("pullRequest("):
		answer = `{"data": {"repository": {"pullRequest": ` + pull + `}}}`
	case has("RepositoryInfo"):
		answer = `{"data": {"repository": {"id": "R", "name": "shop", "owner": {"login": "team"}, "viewerPermission": "WRITE", "defaultBranchRef": {"name": "main"}}}}`
	case has("mergeRequests("):
		answer = `{"data": {"project": {"mergeRequests": {"nodes": [` + ifOpen(merge) + `]}}}}`
	case has("/merge_requests"):
		f.isOpen, answer = true, `{"id": 7, "iid": 7, "state": "opened", "source_branch": "login", "created_at": "2026-01-01T00:00:00Z"}`
	case has("/projects/"):
		answer = `{"id": 1, "path_with_namespace": "team/shop", "http_url_to_repo": "https://gitlab.example/team/shop.git", "permissions": {"project_access": {"access_level": 40}},
"default_branch": "main", "merge_requests_enabled": true, "merge_requests_access_level": "enabled"}`
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, answer)
}

func TestPublishWithGh(t *testing.T) {
	s, f := newSite(t), &forge{}
	listener, err := net.Listen("unix", s.Dir+"/forge")
	assert.NilError(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: f}}
	server.Start()
	s.Env = append(s.Env, "GH_TOKEN="+madeUpKey, "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=0")
	s.Sh(s.Dir, `gh config set http_unix_socket "$PWD/forge"`)
	s.publish(f, server, "github.com", "mutation PullRequestCreate")
}

func TestPublishWithGlab(t *testing.T) {
	s, f := newSite(t), &forge{}
	server := httptest.NewServer(f)
	s.Env = append(s.Env, "GLAB_CHECK_UPDATE=false", "GLAB_SEND_TELEMETRY=false", "GLAB_CONFIG_DIR="+s.home+"/glab")
	s.Write(s.home, "glab/config.yml", fmt.Sprintf("hosts:\n  gitlab.example:\n    token: %s\n    api_protocol: http\n    api_host: %s\n", madeUpKey, server.Listener.Addr()))
	assert.NilError(t, os.Chmod(s.home+"/glab/config.yml", 0o600))
	s.publish(f, server, "gitlab.example", "POST /api/v4/projects/team/shop/merge_requests")
}

// publish is the same for both. creation is how the call that opens a request begins.
func (s *site) publish(f *forge, server *httptest.Server, host, creation string) {
	t := s.t
	defer server.Close()
	// The remote has a forge's address, and git's ssh command serves it from the bare repository here.
	s.Git(s.Repo, "remote", "set-url", "origin", "git@"+host+":team/shop.git")
	s.Git(s.Repo, "config", "ssh.variant", "simple")
	s.Git(s.Repo, "config", "core.sshCommand", `serve() { "${2%% *}" `+s.Dir+`/origin.git; }; serve`)
	work := s.WT("add", "job")
	s.WT("add", "other")
	s.Git(work, "commit", "--allow-empty", "-m", "--Add a $login page")

	type published struct {
		Created     bool
		PullRequest struct{ Number int }
	}
	first := testenv.Decode[published](t, testenv.Result{Stdout: s.WT("publish", "job", "--head", "login", "--json")})
	assert.Equal(t, fmt.Sprint(first), "{true {7}}", f.calls)
	assert.Equal(t, f.count(`"title":"--Add a $login page"`), 1)

	s.Git(work, "commit", "--allow-empty", "-m", "More")
	second := testenv.Decode[published](t, testenv.Result{Stdout: s.Run(work, "git-agent-wt", "publish", "--json", "--", "--title", "Renamed")})
	assert.Equal(t, fmt.Sprint(second), "{false {7}}")
	assert.Equal(t, f.count(creation), 1, f.calls)
	assert.Equal(t, f.count("team%2Fshop"), 0, "a query spelled the project as in a URL")
	assert.Equal(t, f.count(`"title":"Renamed"`), 1)
	assert.Equal(t, s.Git(s.Dir+"/origin.git", "rev-parse", "login"), s.Git(work, "rev-parse", "HEAD"))

	before := f.count("POST")
	s.WT("list", "--fetch")
	assert.Equal(t, f.count("POST"), before+1)

	// Offline, the cache still answers. Our own published branch is no stranger's, so its check runs.
	server.Close()
	assert.Assert(t, strings.Contains(s.WT("list", "--fetch"), "pushed; #7 approved CI failed"), s.WT("list"))
	s.Write(s.Repo, ".git/agent-wt/config.toml", "hooks.check = 'true'\n")
	s.WT("check", "job")
}
