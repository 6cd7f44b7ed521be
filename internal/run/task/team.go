package task

import (
	"cmp"
	"context"
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/slug"
)

// PlanTeam returns the options of one task for each agent. It checks them all, so that bad input starts none.
func PlanTeam(ctx context.Context, w *workspace.Workspace, options Options, names []string) ([]Options, error) {
	if options.Add.Branch != "" || options.Isolation == None || options.Cwd != "" {
		return nil, usage("several agents need a worktree and a branch each")
	}
	if options.Mode == Foreground {
		options.Mode = Detached
	}
	stem := cmp.Or(options.Add.Name, options.Team, slug.Readable())
	options.Team = cmp.Or(options.Team, stem)
	members := make([]Options, len(names))
	count := map[string]int{}
	for i, name := range names {
		members[i] = options
		members[i].Preset = &Preset{Name: name, Prompt: options.Preset.Prompt, Args: options.Preset.Args}
		members[i].Add.Name = stem + "-" + slug.Derive(name)
		count[name]++
		if count[name] > 1 {
			members[i].Add.Name += fmt.Sprint("-", count[name])
		}
		trial := members[i]
		if _, err := slug.Parse(trial.Add.Name); err != nil {
			return nil, err
		}
		if err := trial.check(ctx, w); err != nil {
			return nil, err
		}
	}
	return members, nil
}

// TeamWorktrees returns the worktrees of a team that still exist, in the order in which their tasks began.
func TeamWorktrees(loc *workspace.Location, team string) (worktrees []workspace.Worktree, err error) {
	records, err := all(loc)
	isKnown := false
	seen := map[string]bool{}
	for _, record := range records {
		isKnown = isKnown || record.in(team)
		if !record.in(team) || !record.isolated() || seen[record.Worktree.ID] {
			continue
		}
		seen[record.Worktree.ID] = true
		if wt, err := record.FindWorktree(loc); err == nil {
			worktrees = append(worktrees, wt)
		} else if !fault.Is(err, fault.NotFound) {
			return nil, err
		}
	}
	if err == nil && !isKnown {
		err = unknownTeam(team)
	}
	return worktrees, err
}

func (r *Record) in(team string) bool {
	return team == "" || slug.Flatten(r.Team) == slug.Flatten(team)
}

func unknownTeam(team string) error {
	return fault.New(fault.NotFound, "the team %.80q has no tasks", team).Try("see 'git agent-wt tasks'")
}
