package forge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

type gitHubRequest struct {
	Number                                              int
	URL, State, HeadRefName, HeadRefOid, ReviewDecision string
	IsDraft, IsCrossRepository                          bool
	// A check run has a conclusion once it has ended. A commit status has a state instead.
	StatusCheckRollup []struct{ Conclusion, State string }
}

func (p program) listGitHub(ctx context.Context, name string) (requests []listed, err error) {
	args := []string{"pr", "list", "--state=all", "--limit=100", "--json=number,url,state,isDraft,headRefName,headRefOid,isCrossRepository,reviewDecision,statusCheckRollup"}
	if name != "" {
		args = append(args, "--head="+name)
	}
	output, err := p.run(ctx, args...)
	if err != nil {
		return nil, err
	}
	var found []gitHubRequest
	if err := json.Unmarshal([]byte(output), &found); err != nil {
		return nil, fmt.Errorf("reading gh's answer: %w", err)
	}
	for _, one := range found {
		request := Request{Number: one.Number, URL: one.URL, State: strings.ToLower(one.State), CI: phrase.Known(one.ci())}
		if one.IsDraft && request.State == "open" {
			request.State = "draft"
		}
		request.Review = phrase.Known(strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(one.ReviewDecision, "REVIEW_")), "_", "-"))
		requests = append(requests, listed{request, one.HeadRefName, one.HeadRefOid, one.IsCrossRepository})
	}
	return requests, nil
}

func (r gitHubRequest) ci() (state string) {
	for _, one := range r.StatusCheckRollup {
		switch cmp.Or(one.State, one.Conclusion, "PENDING") {
		case "SUCCESS", "NEUTRAL", "SKIPPED":
			state = cmp.Or(state, "passed")
		case "PENDING", "EXPECTED":
			state = "pending"
		default:
			return "failed"
		}
	}
	return state
}
