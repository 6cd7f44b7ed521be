package forge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

type gitHub struct {
	project
	w *workspace.Workspace
}

const gitHubFields = `number url state isDraft headRefName headRefOid isCrossRepository ` +
	`headRepositoryOwner { login } headRepository { name }`

type gitHubRequest struct {
	Number                                              int
	URL, State, HeadRefName, HeadRefOid, ReviewDecision string
	IsDraft, IsCrossRepository                          bool
	HeadRepositoryOwner                                 struct{ Login string }
	HeadRepository                                      struct{ Name string }
	StatusCheckRollup                                   gitHubRollup
}

func (r gitHubRequest) listed() listed {
	one := listed{Branch: r.HeadRefName, Commit: r.HeadRefOid, IsFork: r.IsCrossRepository}
	one.Request = Request{Number: r.Number, URL: r.URL, State: strings.ToLower(r.State)}
	if r.IsDraft && one.State == "open" {
		one.State = "draft"
	}
	review := strings.ToLower(strings.TrimPrefix(r.ReviewDecision, "REVIEW_"))
	one.Review = phrase.Known(strings.ReplaceAll(review, "_", "-"))
	if one.IsFork {
		one.Fork = r.HeadRepositoryOwner.Login + "/" + r.HeadRepository.Name
	}
	return one
}

var errForbidden = errors.New("the token lacks a permission")

// askGitHub queries fields of the project, which all have the type T. It leaves out those that do not exist.
func askGitHub[T any](ctx context.Context, g gitHub, fields ...string) ([]T, error) {
	query := "query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) {"
	for i, field := range fields {
		query += fmt.Sprintf("\nf%d: %s", i, field)
	}
	owner, name, _ := strings.Cut(g.path, "/")
	output, runErr := g.run(ctx, g.w, "api", "graphql", "--hostname="+g.host,
		"--raw-field=query="+query+" } }", "--raw-field=owner="+owner, "--raw-field=name="+name)
	var answer struct {
		Data   struct{ Repository map[string]*T }
		Errors []struct{ Type, Message string }
	}
	if err := json.Unmarshal(output, &answer); err != nil {
		return nil, cmp.Or(runErr, fmt.Errorf("reading gh's answer: %w", err))
	}
	if answer.Data.Repository == nil {
		return nil, cmp.Or(runErr, g.notFound())
	}
	for _, problem := range answer.Errors {
		switch problem.Type {
		case "NOT_FOUND":
		case "FORBIDDEN":
			return nil, fmt.Errorf("%w: %s", errForbidden, problem.Message)
		default:
			return nil, cmp.Or(runErr, errors.New(problem.Message))
		}
	}
	var values []T
	for _, value := range answer.Data.Repository {
		if value != nil {
			values = append(values, *value)
		}
	}
	return values, nil
}

func (g gitHub) byNumber(ctx context.Context, numbers []int) (requests []listed, err error) {
	found, err := g.askNumbers(ctx, numbers, gitHubChecks(""))
	if errors.Is(err, errForbidden) {
		g.w.Warn("the CI state is unknown, since gh's token may not read the checks of %s", g.path)
		found, err = g.askNumbers(ctx, numbers, "")
	}
	if err != nil {
		return nil, err
	}
	for _, one := range found {
		checks, err := g.allChecks(ctx, one)
		if err != nil {
			return nil, err
		}
		request := one.listed()
		request.CI = phrase.Known(stateOfChecks(checks))
		requests = append(requests, request)
	}
	return requests, nil
}

func (g gitHub) askNumbers(ctx context.Context, numbers []int, moreFields string) ([]gitHubRequest, error) {
	const field = "pullRequest(number: %d) { %s reviewDecision %s }"
	var fields []string
	for _, number := range numbers {
		fields = append(fields, fmt.Sprintf(field, number, gitHubFields, moreFields))
	}
	return askGitHub[gitHubRequest](ctx, g, fields...)
}

func (g gitHub) byHead(ctx context.Context, heads []head) (requests []listed, err error) {
	var fields []string
	for _, h := range heads {
		fields = append(fields, gitHubRequestsOf(h.branch, ""))
	}
	for len(fields) > 0 {
		pages, err := askGitHub[page[gitHubRequest]](ctx, g, fields...)
		if err != nil {
			return nil, err
		}
		fields = nil
		for _, page := range pages {
			name := ""
			for _, one := range page.Nodes {
				requests = append(requests, one.listed())
				name = one.HeadRefName
			}
			if page.PageInfo.HasNextPage && lacksRequest(heads, name, requests) {
				fields = append(fields, gitHubRequestsOf(name, page.PageInfo.EndCursor))
			}
		}
	}
	return requests, nil
}

// gitHubRequestsOf is the field for the requests from branches of that name, in the project and in all its forks.
func gitHubRequestsOf(name, cursor string) string {
	const field = `pullRequests(headRefName: %s, first: 100%s, orderBy: {field: CREATED_AT, direction: DESC}) {
nodes { %s } pageInfo { hasNextPage endCursor } }`
	return fmt.Sprintf(field, graphQLString(name), after(cursor), gitHubFields)
}

func (g gitHub) create(ctx context.Context, request proposal, words []string) error {
	name := request.head.branch
	if request.head.isFork() {
		owner, _, _ := strings.Cut(request.head.source.path, "/")
		if projectOwner, _, _ := strings.Cut(g.path, "/"); strings.EqualFold(owner, projectOwner) {
			// gh names a fork by its owner alone, which here would mean the project's own branch.
			const problem = "gh cannot open a request from %s in %s, which has the same owner"
			return fault.New(fault.Failed, problem, request.head.source.path, g.path).
				Try("open it on the forge; publish then finds it")
		}
		name = owner + ":" + name
	}
	args := []string{
		"pr", "create", "--repo=" + g.String(), "--head=" + name, "--base=" + request.base,
		"--title=" + request.title, "--body=" + request.body,
	}
	_, err := g.run(ctx, g.w, append(args, words...)...)
	return err
}

func (g gitHub) update(ctx context.Context, number int, words []string) error {
	args := []string{"pr", "edit", strconv.Itoa(number), "--repo=" + g.String()}
	_, err := g.run(ctx, g.w, append(args, words...)...)
	return err
}
