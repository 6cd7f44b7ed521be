package repos

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// Elsewhere is what resume --all has not reached, because it lies in the user's other repositories.
type Elsewhere struct {
	// CutOff has the repositories whose tasks were cut off.
	CutOff []CutOff `json:"elsewhere"`
	// Problems has the repositories that did not answer.
	Problems []Problem `json:"problems"`
}

// CutOff names the tasks of one repository that were cut off.
type CutOff struct {
	Repo  string   `json:"repo"`
	Names []string `json:"names"`
}

// FindCutOff looks for tasks that were cut off in every repository but the caller's. team may be "" for all tasks.
func FindCutOff(ctx context.Context, caller *workspace.Location, team string) Elsewhere {
	// The only errors are a team that no repository has, and the end of ctx.
	sections, problems, _ := List(ctx, Caller{Cwd: caller.Cwd}, overview.ListOptions{Team: team, Quick: true})
	var found Elsewhere
	for _, section := range sections {
		var names []string
		for _, row := range section.Listing.Rows() {
			if row.IsCutOff() {
				names = append(names, row.Name)
			}
		}
		if len(names) > 0 && !disk.SameFile(section.Store.Dir, caller.Store.Dir) {
			found.CutOff = append(found.CutOff, CutOff{section.Dir, names})
		}
	}
	for _, problem := range problems {
		if problem.Error.Code == fault.Unreachable {
			found.Problems = append(found.Problems, problem)
		}
	}
	return Elsewhere{phrase.List(found.CutOff), phrase.List(found.Problems)}
}
