package task

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/slug"
)

// PlanTeam returns the options of one task for each agent. It checks them all, so that bad input starts none.
// The caller holds the lock of LockTeamName.
func PlanTeam(ctx context.Context, w *workspace.Workspace, options Options, names []string) ([]Options, error) {
	if options.Add.Branch != "" || options.Isolation == None || options.Cwd != "" {
		return nil, usage("several agents need a worktree and a branch each")
	}
	if options.Mode == Foreground {
		options.Mode = Detached
	}
	fromPrompt, err := unusedTeam(w.Location, options.teamWords())
	if err != nil {
		return nil, err
	}
	stem := cmp.Or(options.Add.Name, options.Team, fromPrompt, slug.Readable())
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
		if fromPrompt != "" {
			members[i].Add.Stem, members[i].Add.Name = members[i].Add.Name, ""
		}
	}
	return members, nil
}

// teamWords returns the words of the prompt that name a team, or "" if the user has named it.
func (o Options) teamWords() string {
	if o.Add.Name != "" || o.Team != "" {
		return ""
	}
	return promptName(o.Preset.Prompt)
}

// LockTeamName keeps two teams with the same prompt from getting the same name. The caller holds the lock until the
// team's tasks are recorded.
func LockTeamName(ctx context.Context, loc *workspace.Location, options Options) (unlock func(), err error) {
	if words := options.teamWords(); words != "" {
		return loc.Store.Lock(ctx, store.ItemLock("team", words))
	}
	return func() {}, nil
}

// unusedTeam returns words, with a number after them if a team has that name. For "" it returns "".
func unusedTeam(loc *workspace.Location, words string) (string, error) {
	if words == "" {
		return "", nil
	}
	records, err := all(loc)
	team := words
	for number := 2; slices.ContainsFunc(records, func(r *Record) bool { return r.in(team) }); number++ {
		team = fmt.Sprint(words, "-", number)
	}
	return team, err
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
