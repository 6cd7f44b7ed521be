package forge

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/quote"
)

func gitLabEndpoint(project string) string { return "projects/" + url.PathEscape(project) }

func (g gitLab) failedJobs(ctx context.Context, number int, commit string) ([]job, error) {
	// headPipeline is the newest pipeline for diffHeadSha. For a fork's request, it may have run in the fork.
	const fields = "iid diffHeadSha headPipeline { id project { fullPath } }"
	found, err := g.ask(ctx, fmt.Sprintf(`iids: ["%d"]`, number), fields)
	if err != nil || len(found.Nodes) == 0 || found.Nodes[0].DiffHeadSha != commit {
		return nil, err
	}
	pipeline := found.Nodes[0].HeadPipeline
	if pipeline.ID == "" {
		return nil, nil
	}
	id, err := strconv.ParseInt(path.Base(pipeline.ID), 10, 64)
	if err != nil {
		return nil, fmt.Errorf("reading glab's answer: %w", err)
	}
	return g.failedIn(ctx, gitLabEndpoint(pipeline.Project.FullPath), id)
}

type gitLabPipeline struct {
	ID        int64
	ProjectID int64 `json:"project_id"`
}

// gitLabJob is a job, or a bridge, which starts another pipeline.
type gitLabJob struct {
	ID           int64
	Name         string
	AllowFailure bool `json:"allow_failure"`
	Pipeline     gitLabPipeline
	Downstream   gitLabPipeline `json:"downstream_pipeline"`
}

// failedIn returns the failed jobs of a pipeline and of its children. GitLab leaves out the jobs that were retried.
func (g gitLab) failedIn(ctx context.Context, project string, pipeline int64) (jobs []job, err error) {
	const mostPipelines = 10
	pipelines := []int64{pipeline}
	for i := 0; i < len(pipelines); i++ {
		for _, list := range []string{"jobs", "bridges"} {
			endpoint := fmt.Sprintf("%s/pipelines/%d/%s?scope=failed&per_page=100", project, pipelines[i], list)
			failed, err := askGitLab[[]gitLabJob](ctx, g, endpoint)
			if err != nil {
				return jobs, err
			}
			for _, one := range failed {
				isChild := one.Downstream.ID != 0 && one.Downstream.ProjectID == one.Pipeline.ProjectID
				switch {
				case one.AllowFailure:
				case list == "jobs":
					jobs = append(jobs, job{name: one.Name, log: fmt.Sprintf("%s/jobs/%d/trace", project, one.ID)})
				case isChild && len(pipelines) < mostPipelines:
					pipelines = append(pipelines, one.Downstream.ID)
				default:
					jobs = append(jobs, job{name: one.Name})
				}
			}
		}
	}
	return jobs, nil
}

func (g gitLab) quoteLog(ctx context.Context, failed job, secrets quote.Secrets) (string, error) {
	log := g.stream(ctx, g.w, g.api(failed.log)...)
	defer log.Close()
	return secrets.End(ctx, log, logSize)
}

type gitLabNote struct {
	ID                                     int64
	Body                                   string
	System, Resolvable, Resolved, Imported bool
	Author                                 struct {
		ID       int64
		Username string
	}
	Position struct {
		NewPath string `json:"new_path"`
		OldPath string `json:"old_path"`
		NewLine int    `json:"new_line"`
		OldLine int    `json:"old_line"`
	}
}

type gitLabDiscussion struct{ Notes []gitLabNote }

func (d gitLabDiscussion) isOpen() bool {
	return slices.ContainsFunc(d.Notes, func(note gitLabNote) bool { return note.Resolvable && !note.Resolved })
}

func (g gitLab) openThreads(ctx context.Context, number int) iter.Seq2[thread, error] {
	return func(yield func(thread, error) bool) {
		members := &gitLabMembers{gitLab: g, canWrite: map[int64]bool{}}
		for n := 1; n <= mostThreads/threadsAtOnce; n++ {
			const format = "%s/merge_requests/%d/discussions?per_page=%d&page=%d"
			endpoint := fmt.Sprintf(format, gitLabEndpoint(g.path), number, threadsAtOnce, n)
			discussions, err := askGitLab[[]gitLabDiscussion](ctx, g, endpoint)
			// GitLab drops the notes that the user may not see from a page, so only an empty page is the last.
			if err != nil || len(discussions) == 0 {
				if err = cmp.Or(err, members.failure); err != nil {
					yield(thread{}, err)
				}
				return
			}
			for _, one := range discussions {
				if one.isOpen() && !yield(one.thread(ctx, members), nil) {
					return
				}
			}
		}
		yield(thread{}, errManyThreads)
	}
}

func (d gitLabDiscussion) thread(ctx context.Context, members *gitLabMembers) thread {
	at := d.Notes[0].Position
	open := thread{path: cmp.Or(at.NewPath, at.OldPath), line: cmp.Or(at.NewLine, at.OldLine)}
	open.isOnOldSide = at.NewLine == 0
	for _, note := range d.Notes {
		if note.System {
			continue
		}
		open.comments = append(open.comments, comment{
			id: strconv.FormatInt(note.ID, 10), author: note.Author.Username, body: note.Body,
			// An import may put anybody's comment under the name of the member who ran it.
			isByWriter: !note.Imported && members.isWriter(ctx, note.Author.ID),
		})
	}
	return open
}

// gitLabMembers asks once for each person's role in the project.
type gitLabMembers struct {
	gitLab
	canWrite map[int64]bool
	// failure is the first reason why a role stayed unknown.
	failure error
}

func (m *gitLabMembers) isWriter(ctx context.Context, user int64) bool {
	const developer, mostPeople = 30, 100
	if known, wasAsked := m.canWrite[user]; wasAsked {
		return known
	}
	if len(m.canWrite) == mostPeople {
		m.failure = cmp.Or(m.failure, fmt.Errorf("only the roles of the first %d reviewers were looked up", mostPeople))
		return false
	}
	type membership struct {
		Level           int `json:"access_level"`
		State           string
		MembershipState string `json:"membership_state"`
	}
	member, err := askGitLab[membership](ctx, m.gitLab, fmt.Sprintf("%s/members/all/%d", gitLabEndpoint(m.path), user))
	if err != nil && !strings.Contains(err.Error(), "HTTP 404") {
		m.failure = cmp.Or(m.failure, fmt.Errorf("looking up a reviewer's role: %w", err))
	}
	isActive := member.State == "active" && member.MembershipState != "awaiting"
	m.canWrite[user] = err == nil && isActive && member.Level >= developer
	return m.canWrite[user]
}
