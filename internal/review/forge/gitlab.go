package forge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

type gitLab struct {
	project
	w *workspace.Workspace
}

const (
	gitLabFields = `iid webUrl state draft sourceBranch diffHeadSha ` +
		`sourceProjectId targetProjectId sourceProject { fullPath }`
	gitLabReviewFields = ` detailedMergeStatus approvedBy { nodes { id } } headPipeline { status }`
)

type gitLabRequest struct {
	IID                                                           int `json:"iid,string"`
	WebURL, State, SourceBranch, DiffHeadSha, DetailedMergeStatus string
	Draft                                                         bool
	SourceProjectID, TargetProjectID                              int
	SourceProject                                                 struct{ FullPath string }
	ApprovedBy                                                    struct{ Nodes []struct{} }
	HeadPipeline                                                  struct {
		ID, Status string
		Project    struct{ FullPath string }
	}
}

// api returns glab's arguments for a call of the API.
func (g gitLab) api(words ...string) []string {
	args := append([]string{"api"}, words...)
	if !strings.Contains(g.host, ":") { // the flag takes no port, and run also names the host in GITLAB_HOST
		args = append(args, "--hostname="+g.host)
	}
	return args
}

// askGitLab calls the API, and decodes the answer.
func askGitLab[T any](ctx context.Context, g gitLab, words ...string) (answer T, err error) {
	output, err := g.run(ctx, g.w, g.api(words...)...)
	if err != nil {
		return answer, err
	}
	if err := json.Unmarshal(output, &answer); err != nil {
		return answer, fmt.Errorf("reading glab's answer: %w", err)
	}
	return answer, nil
}

// ask returns one page of the project's requests. With glab mr list, each pipeline would need another query.
func (g gitLab) ask(ctx context.Context, filter, fields string) (page[gitLabRequest], error) {
	const query = `query($path: ID!) { project(fullPath: $path) { mergeRequests(%s, first: 100, sort: CREATED_DESC) {
nodes { %s } pageInfo { hasNextPage endCursor } } } }`
	type response struct {
		Data struct {
			Project *struct{ MergeRequests *page[gitLabRequest] }
		}
		Errors []struct{ Message string }
	}
	var none page[gitLabRequest]
	answer, err := askGitLab[response](ctx, g,
		"graphql", "--raw-field=query="+fmt.Sprintf(query, filter, fields), "--raw-field=path="+g.path)
	if err != nil {
		return none, err
	}
	if len(answer.Errors) > 0 {
		return none, fault.New(fault.Unreachable, "glab api: %s", answer.Errors[0].Message).Try("check 'glab auth status'")
	}
	if answer.Data.Project == nil || answer.Data.Project.MergeRequests == nil {
		return none, g.notFound()
	}
	return *answer.Data.Project.MergeRequests, nil
}

func (g gitLab) byNumber(ctx context.Context, numbers []int) (requests []listed, err error) {
	var quoted []string
	for _, number := range numbers {
		quoted = append(quoted, graphQLString(strconv.Itoa(number)))
	}
	found, err := g.ask(ctx, "iids: ["+strings.Join(quoted, ", ")+"]", gitLabFields+gitLabReviewFields)
	for _, one := range found.Nodes {
		requests = append(requests, one.listed())
	}
	return requests, err
}

func (g gitLab) byHead(ctx context.Context, heads []head) (requests []listed, err error) {
	var quoted []string
	for _, h := range heads {
		quoted = append(quoted, graphQLString(h.branch))
	}
	cursor := ""
	for {
		found, err := g.ask(ctx, "sourceBranches: ["+strings.Join(quoted, ", ")+"]"+after(cursor), gitLabFields)
		for _, one := range found.Nodes {
			requests = append(requests, one.listed())
		}
		if err != nil || !found.PageInfo.HasNextPage {
			return requests, err
		}
		cursor = found.PageInfo.EndCursor
	}
}

func (g gitLab) create(ctx context.Context, request proposal, words []string) error {
	args := []string{
		"mr", "create", "--repo=https://" + g.String(), "--head=https://" + request.head.source.String(),
		"--source-branch=" + request.head.branch, "--target-branch=" + request.base,
		"--title=" + request.title, "--description=" + cmp.Or(request.body, request.title), "--yes",
	}
	_, err := g.run(ctx, g.w, append(args, words...)...)
	return err
}

func (g gitLab) update(ctx context.Context, number int, words []string) error {
	args := []string{"mr", "update", strconv.Itoa(number), "--repo=https://" + g.String()}
	_, err := g.run(ctx, g.w, append(args, words...)...)
	return err
}

func (r gitLabRequest) listed() listed {
	one := listed{Branch: r.SourceBranch, Commit: r.DiffHeadSha, IsFork: r.SourceProjectID != r.TargetProjectID}
	one.Request = Request{Number: r.IID, URL: r.WebURL, State: r.state()}
	one.Review = phrase.Known(r.review())
	one.CI = phrase.Known(r.ci())
	if one.IsFork {
		one.Fork = r.SourceProject.FullPath
	}
	return one
}

func (r gitLabRequest) state() string {
	switch {
	case r.State == "merged", r.State == "closed":
		return r.State
	case r.Draft:
		return "draft"
	}
	return "open"
}

func (r gitLabRequest) review() string {
	switch {
	case r.DetailedMergeStatus == "REQUESTED_CHANGES":
		return "changes-requested"
	case r.DetailedMergeStatus == "NOT_APPROVED":
		return "required"
	case len(r.ApprovedBy.Nodes) > 0:
		return "approved"
	}
	return ""
}

func (r gitLabRequest) ci() string {
	switch r.HeadPipeline.Status {
	case "", "SKIPPED":
		return ""
	case "SUCCESS":
		return ciPassed
	case "FAILED":
		return ciFailed
	case "CANCELED":
		return ciCancelled
	}
	return ciPending
}
