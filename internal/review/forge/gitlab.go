package forge

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// gitLabQuery lists merge requests with their pipelines. With glab mr list, each pipeline would need another query.
const gitLabQuery = `query($path: ID!) { project(fullPath: $path) { mergeRequests(first: 100, sort: CREATED_DESC%s) { nodes {
iid webUrl state draft sourceBranch diffHeadSha sourceProjectId targetProjectId detailedMergeStatus
approvedBy { nodes { id } } headPipeline { status } } } } }`

type gitLabRequest struct {
	IID                                                           int `json:"iid,string"`
	WebURL, State, SourceBranch, DiffHeadSha, DetailedMergeStatus string
	Draft                                                         bool
	SourceProjectID, TargetProjectID                              int
	ApprovedBy                                                    struct{ Nodes []struct{} }
	HeadPipeline                                                  struct{ Status string }
}

func (p program) listGitLab(ctx context.Context, name string) (requests []listed, err error) {
	filter := ""
	if name != "" {
		quoted, _ := json.Marshal(name) // a string can always be encoded
		filter = fmt.Sprintf(", sourceBranches: [%s]", quoted)
	}
	output, err := p.run(ctx, "api", "graphql", "--raw-field", "query="+fmt.Sprintf(gitLabQuery, filter), "--raw-field", "path="+projectPath(p.w, branch.DefaultRemote(p.w)))
	if err != nil {
		return nil, err
	}
	var answer struct {
		Data struct {
			Project struct {
				MergeRequests struct{ Nodes []gitLabRequest }
			}
		}
	}
	if err := json.Unmarshal([]byte(output), &answer); err != nil {
		return nil, fmt.Errorf("reading glab's answer: %w", err)
	}
	for _, one := range answer.Data.Project.MergeRequests.Nodes {
		request := Request{Number: one.IID, URL: one.WebURL, State: one.state(), Review: phrase.Known(one.review()), CI: phrase.Known(one.ci())}
		requests = append(requests, listed{request, one.SourceBranch, one.DiffHeadSha, one.SourceProjectID != one.TargetProjectID})
	}
	return requests, nil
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
		return "passed"
	case "FAILED", "CANCELED":
		return "failed"
	}
	return "pending"
}
