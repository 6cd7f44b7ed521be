package clients

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
)

// job is a run of a CI job. A later run of the same name supersedes it.
type job struct {
	name, log string
	passed    bool
	// isInChild puts it into a child pipeline on GitLab. isGone makes its log an expired one.
	isInChild, isGone bool
}

// thread is a review thread.
type thread struct {
	path                  string
	line                  int
	isResolved, isDeleted bool
	comments              []comment
}

type comment struct {
	author int
	body   string
}

// The people who comment. The forge fails to say what the unknown one may do.
const (
	maintainer = iota + 1
	reader
	stranger
	unknown
)

var logins = map[int]string{maintainer: "maintainer", reader: "reader", stranger: "stranger", unknown: "unknown"}

// firstJob is beyond 32 bits, as the forges' ids are.
const firstJob = 50_000_000_000

func (r *request) checkRuns() (runs []object) {
	for i, one := range r.jobs {
		runs = append(runs, object{
			"__typename": "CheckRun", "databaseId": firstJob + i, "name": one.name, "status": "COMPLETED",
			"conclusion": map[bool]string{true: "SUCCESS", false: "FAILURE"}[one.passed],
			"startedAt":  fmt.Sprintf("2026-01-01T10:%02d:00Z", i),
			"checkSuite": object{"workflowRun": object{"event": "push", "workflow": object{"name": "ci"}}},
		})
	}
	return runs
}

func (r *request) reviewThreads() (threads []object) {
	for i, one := range r.threads {
		var comments []object
		for j, c := range one.comments {
			author := object{"login": logins[c.author]}
			node := object{"id": fmt.Sprint("C_", i, "_", j), "body": c.body, "state": "SUBMITTED", "author": author}
			if c.author != stranger {
				node["authorAssociation"] = "MEMBER"
			}
			if c.author != unknown {
				node["pullRequestReview"] = object{"author": author, "authorCanPushToRepository": c.author == maintainer}
			}
			comments = append(comments, node)
		}
		threads = append(threads, object{
			"isResolved": one.isResolved, "path": one.path, "line": one.line, "comments": page(comments, ""),
			"diffSide": map[bool]string{true: "LEFT", false: "RIGHT"}[one.isDeleted],
		})
	}
	return threads
}

func (r *request) discussions(call *http.Request) []object {
	size, _ := strconv.Atoi(call.FormValue("per_page"))
	number, _ := strconv.Atoi(call.FormValue("page"))
	discussions := []object{}
	for i := size * (number - 1); i < min(size*number, len(r.threads)); i++ {
		one := r.threads[i]
		side := map[bool]string{true: "old_line", false: "new_line"}[one.isDeleted]
		var notes []object
		for j, c := range one.comments {
			notes = append(notes, object{
				"id": 1000*i + j, "body": c.body, "author": object{"id": c.author, "username": logins[c.author]},
				"resolvable": true, "resolved": one.isResolved, "position": object{"new_path": one.path, side: one.line},
			})
		}
		discussions = append(discussions, object{"notes": notes})
	}
	return discussions
}

// pipelineJobs lists the jobs of the head pipeline or of its child, without those that were retried.
func (r *request) pipelineJobs(call *http.Request, isChild bool) []object {
	newest := map[string]int{}
	for i, one := range r.jobs {
		newest[one.name] = i
	}
	jobs := []object{}
	for i, one := range r.jobs {
		if newest[one.name] == i && one.isInChild == isChild && (!one.passed || call.FormValue("scope") != "failed") {
			jobs = append(jobs, object{"id": firstJob + i, "name": one.name})
		}
	}
	return jobs
}

var feedbackPath = regexp.MustCompile(
	`/team/shop/(?:actions/)?(jobs|pipelines|members/all|merge_requests)/(\d+)(/\w+)?$`)

// serveFeedback answers the REST calls about the first request's jobs and threads, and reports whether it was one.
func (f *forge) serveFeedback(w http.ResponseWriter, call *http.Request) bool {
	match := feedbackPath.FindStringSubmatch(call.URL.Path)
	if match == nil {
		return false
	}
	id, _ := strconv.Atoi(match[2])
	answer := func(status int, value any) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(value)
	}
	switch match[1] + match[3] {
	case "jobs/logs", "jobs/trace":
		if one := f.requests[0].jobs[id-firstJob]; one.isGone {
			answer(http.StatusGone, object{"message": "Gone"})
		} else {
			w.Header().Set("Content-Type", "text/plain")
			_, _ = io.WriteString(w, one.log)
		}
	case "pipelines/jobs":
		answer(http.StatusOK, f.requests[0].pipelineJobs(call, id == 2))
	case "pipelines/bridges":
		bridges := []object{}
		if id == 1 && len(f.requests[0].pipelineJobs(call, true)) > 0 {
			child := object{"id": 2, "project_id": 1}
			bridges = append(bridges, object{"name": "child", "pipeline": object{"project_id": 1}, "downstream_pipeline": child})
		}
		answer(http.StatusOK, bridges)
	case "merge_requests/discussions":
		answer(http.StatusOK, f.requests[0].discussions(call))
	case "members/all":
		switch id {
		case stranger:
			answer(http.StatusNotFound, object{"message": "404 Not found"})
		case unknown:
			answer(http.StatusForbidden, object{"message": "403 Forbidden"})
		default:
			answer(http.StatusOK, object{"state": "active", "access_level": map[int]int{maintainer: 30, reader: 20}[id]})
		}
	default:
		return false
	}
	return true
}
