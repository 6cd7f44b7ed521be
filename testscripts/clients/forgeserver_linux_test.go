package clients

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// request is a pull request, or a merge request.
type request struct {
	number                  int
	project, source, branch string
	commit, state           string
	title, body             string
	checks                  []object
	jobs                    []job
	threads                 []thread
}

// object is a JSON object in an answer.
type object = map[string]any

// forge is a GitHub and a GitLab.
type forge struct {
	lock sync.Mutex
	// calls has each call's method, path and body.
	calls []string
	// requests has the newest last.
	requests []*request
	// hidesProjects and hidesChecks are what the token may not see.
	hidesProjects, hidesChecks bool
}

var projects = []string{"", "team/shop", "me/shop", "vendor/shop", "stranger/shop"}

// with runs a function while the server stands still.
func (f *forge) with(do func()) {
	f.lock.Lock()
	defer f.lock.Unlock()
	do()
}

func (f *forge) count(text string) (n int) {
	f.with(func() { n = strings.Count(strings.Join(f.calls, "\n"), text) })
	return n
}

func (f *forge) open(r request) *request {
	r.number, r.state = len(f.requests)+1, "open"
	f.requests = append(f.requests, &r)
	return &r
}

func (f *forge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	f.lock.Lock()
	defer f.lock.Unlock()
	f.calls = append(f.calls, r.Method+" "+r.URL.Path+" "+string(body))
	if f.serveFeedback(w, r) {
		return
	}
	var asked struct {
		Query     string
		Variables variables
	}
	_ = json.Unmarshal(body, &asked) // a REST call has no query
	var answer object
	switch {
	case strings.HasPrefix(r.URL.Path, "/api/v4/"):
		answer = f.gitLabREST(r, body)
	case strings.Contains(asked.Query, "mergeRequests("):
		answer = object{"data": object{"project": f.gitLabProject(asked.Query, asked.Variables.Path)}}
	default:
		answer = f.gitHub(asked.Query, asked.Variables)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer)
}

type variables struct {
	Owner, Name, Repo, Path, EndCursor string
	Number                             int `json:"pr_number"`
	ID                                 string
	Input                              struct{ RepositoryID, PullRequestID, HeadRefName, Title, Body string }
}

// page returns the hundred nodes behind the cursor that the query has.
func page(nodes []object, query string) object {
	start := 0
	if cursor := regexp.MustCompile(`after: "(\d+)"`).FindStringSubmatch(query); cursor != nil {
		start, _ = strconv.Atoi(cursor[1])
	}
	start = min(start, len(nodes)) // the cursor may be that of another list in the query
	end := min(start+100, len(nodes))
	return object{"nodes": nodes[start:end], "pageInfo": object{"hasNextPage": end < len(nodes), "endCursor": strconv.Itoa(end)}}
}

func (r *request) onGitHub(query string) object {
	owner, name, _ := strings.Cut(r.source, "/")
	checks := object{"commit": object{"statusCheckRollup": object{"contexts": page(slices.Concat(r.checks, r.checkRuns()), query)}}}
	return object{
		"id": strconv.Itoa(r.number), "number": r.number, "url": fmt.Sprintf("https://github.com/%s/pull/%d", r.project, r.number),
		"state": strings.ToUpper(r.state), "headRefName": r.branch, "headRefOid": r.commit, "isCrossRepository": r.source != r.project,
		"headRepositoryOwner": object{"login": owner}, "headRepository": object{"name": name}, "reviewDecision": "APPROVED",
		"statusCheckRollup": object{"nodes": []object{checks}},
	}
}

var ourField = regexp.MustCompile(`(\w+): pullRequests?\((?:number: (\d+)|headRefName: "([^"]+)")[^)]*`)

func (f *forge) gitHub(query string, given variables) object {
	project := given.Owner + "/" + given.Name + given.Repo
	data := func(name string, value object) object { return object{"data": object{name: value}} }
	switch has := func(text string) bool { return strings.Contains(query, text) }; {
	case f.hidesProjects:
		return data("repository", nil)
	case has("createPullRequest"):
		input := given.Input
		made := request{project: input.RepositoryID, source: input.RepositoryID, branch: input.HeadRefName, title: input.Title, body: input.Body}
		if owner, branch, isFork := strings.Cut(input.HeadRefName, ":"); isFork {
			made.source, made.branch = owner+"/shop", branch
		}
		node := f.open(made).onGitHub("")
		return data("createPullRequest", object{"pullRequest": object{"id": node["id"], "url": node["url"]}})
	case has("updatePullRequest"):
		number, _ := strconv.Atoi(given.Input.PullRequestID)
		f.requests[number-1].title = given.Input.Title
	case has("RepositoryInfo"):
		return data("repository", object{"id": project, "name": "shop", "owner": object{"login": given.Owner}, "viewerPermission": "WRITE", "defaultBranchRef": object{"name": "main"}})
	case has("PullRequestByNumber"):
		return data("repository", object{"pullRequest": f.requests[given.Number-1].onGitHub("")})
	case has("PullRequestStatusChecks"):
		number, _ := strconv.Atoi(given.ID)
		return data("node", f.requests[number-1].onGitHub(`after: "`+given.EndCursor+`"`))
	case has("PullRequestForBranch"):
		return data("repository", object{"pullRequests": page(nil, "")})
	case ourField.MatchString(query):
		answer := data("repository", f.gitHubFields(query, project))
		if f.hidesChecks && has("statusCheckRollup") {
			answer["errors"] = []object{{"type": "FORBIDDEN", "message": "not with this token"}}
		}
		return answer
	}
	return object{"data": object{}}
}

func (f *forge) gitHubFields(query, project string) object {
	fields := object{}
	for _, field := range ourField.FindAllStringSubmatch(query, -1) {
		alias, number, branch := field[1], field[2], field[3]
		var nodes []object
		fields[alias] = nil
		for _, r := range slices.Backward(f.requests) {
			if r.project == project && strconv.Itoa(r.number) == number {
				found := r.onGitHub(query)
				if !strings.Contains(query, "statusCheckRollup") {
					delete(found, "statusCheckRollup")
				}
				if strings.Contains(query, "reviewThreads") {
					found["reviewThreads"] = page(r.reviewThreads(), query)
				}
				fields[alias] = found
			} else if r.project == project && r.branch == branch {
				nodes = append(nodes, r.onGitHub(""))
			}
		}
		if branch != "" {
			fields[alias] = page(nodes, field[0])
		}
	}
	return fields
}

func (f *forge) gitLabProject(query, project string) object {
	if f.hidesProjects {
		return nil
	}
	var nodes []object
	for _, r := range slices.Backward(f.requests) {
		filter := regexp.MustCompile(fmt.Sprintf(`iids: [^]]*"%d"|sourceBranches: [^]]*"%s"`, r.number, r.branch))
		if r.project != project || !filter.MatchString(query) {
			continue
		}
		nodes = append(nodes, object{
			"iid": strconv.Itoa(r.number), "webUrl": fmt.Sprintf("https://code.example/%s/-/merge_requests/%d", project, r.number),
			"state": strings.Replace(r.state, "open", "opened", 1), "sourceBranch": r.branch, "diffHeadSha": r.commit,
			"sourceProjectId": slices.Index(projects, r.source), "targetProjectId": slices.Index(projects, project),
			"sourceProject": object{"fullPath": r.source}, "approvedBy": object{"nodes": []object{{"id": "1"}}},
			"headPipeline": object{"status": "FAILED", "id": "gid://gitlab/Ci::Pipeline/1", "project": object{"fullPath": r.source}},
		})
	}
	return object{"mergeRequests": page(nodes, query)}
}

func (f *forge) gitLabREST(call *http.Request, body []byte) object {
	project, rest, isRequest := strings.Cut(strings.TrimPrefix(call.URL.Path, "/api/v4/projects/"), "/merge_requests")
	if !isRequest {
		return object{
			"id": slices.Index(projects, project), "path_with_namespace": project, "http_url_to_repo": "https://code.example/" + project + ".git",
			"permissions": object{"project_access": object{"access_level": 40}}, "default_branch": "main",
			"merge_requests_enabled": true, "merge_requests_access_level": "enabled",
		}
	}
	var given struct {
		Title, Description string
		Branch             string `json:"source_branch"`
		Target             int    `json:"target_project_id"`
	}
	_ = json.Unmarshal(body, &given) // a GET has no body
	number, _ := strconv.Atoi(strings.TrimPrefix(rest, "/"))
	switch call.Method {
	case http.MethodPost:
		made := request{project: project, source: project, branch: given.Branch, title: given.Title, body: given.Description}
		if given.Target != 0 {
			made.project = projects[given.Target]
		}
		number = f.open(made).number
	case http.MethodPut:
		f.requests[number-1].title = given.Title
	}
	return object{"id": number, "iid": number, "state": "opened", "created_at": "2026-01-01T00:00:00Z"}
}
