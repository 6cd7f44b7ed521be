package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
)

// predictors list the values of the flags and arguments that are tagged with their names.
func predictors() map[string]func(context.Context, *workspace.Location) []candidate {
	return map[string]func(context.Context, *workspace.Location) []candidate{
		"worktree": predictWorktrees, "ref": predictRefs, "trash": predictTrash, "host": predictHosts,
		"task": predictTasks, "team": predictTeams, "checkpoint": predictCheckpoints, "agent": predictAgents,
		"teardown": predictTeardowns,
	}
}

// predict offers the values of a flag or argument, without those already given.
func (c completer) predict(ctx context.Context, value *kong.Value, given []string) offer {
	switch name := value.Tag.Get("predictor"); {
	case value.Enum != "":
		return words(slices.DeleteFunc(value.EnumSlice(), func(word string) bool { return word == "" })...)
	case name == "isolation":
		return words(string(task.InWorktree), string(task.Remote), string(task.None))
	case name == "command":
		return commandsAfter(strings.Join(append(given, ""), " "), documented())
	case name == "dir", value.Tag.PlaceHolder == "DIR", name == "worktree" && (workspace.IsPath(c.current) || c.current == ".."):
		return offer{kind: offerDirs}
	case name == "file":
		return offer{kind: offerFiles}
	case predictors()[name] != nil:
		// Pressing Tab must change no file, so completion alone goes around app.Open and its recovery.
		loc, err := workspace.Locate(c.dir, workspace.Console{})
		if err != nil {
			return words()
		}
		return offer{offerWords, slices.DeleteFunc(predictors()[name](ctx, loc), func(each candidate) bool { return slices.Contains(given, each.word) })}
	}
	return words()
}

func predictWorktrees(ctx context.Context, loc *workspace.Location) (found []candidate) {
	records, _, _ := loc.Store.Worktrees().All()
	for _, record := range records {
		found = append(found, candidate{word: record.Name})
	}
	return found
}

func predictRefs(ctx context.Context, loc *workspace.Location) []candidate {
	if !loc.InGit() {
		return nil
	}
	refs, _ := loc.Git().ShortRefNames(ctx)
	return words(append(refs, "HEAD")...).candidates
}

func predictTrash(ctx context.Context, loc *workspace.Location) (found []candidate) {
	entries, _, _ := loc.Trash().All()
	named := map[string]bool{}
	for _, entry := range entries {
		// The name means its newest removal, which comes first. The others need their ids.
		word := entry.Worktree.Name
		if named[word] {
			word = entry.ID()
		}
		named[entry.Worktree.Name] = true
		found = append(found, candidate{word, entry.Worktree.Name + ", removed " + term.Ago(&entry.Worktree.Removal.At)})
	}
	return found
}

func predictTeardowns(ctx context.Context, loc *workspace.Location) (found []candidate) {
	w, err := loc.Load(ctx)
	if err != nil {
		return nil
	}
	all, _ := worktree.Teardowns(w)
	for _, left := range all {
		found = append(found, candidate{left.ID, left.Name})
	}
	return found
}

func predictTasks(ctx context.Context, loc *workspace.Location) (found []candidate) {
	listed, _ := task.List(loc, "")
	named := map[string]bool{}
	for _, t := range slices.Backward(listed.Tasks) { // as in the trash, a name means the newest
		word := t.Name
		if named[word] {
			word = t.ID
		}
		named[t.Name] = true
		found = append(found, candidate{word, string(t.State) + ": " + t.Summary()})
	}
	return found
}

func predictTeams(ctx context.Context, loc *workspace.Location) []candidate {
	listed, _ := task.List(loc, "")
	var teams []string
	for _, t := range listed.Tasks {
		if t.Team != nil {
			teams = append(teams, *t.Team)
		}
	}
	slices.Sort(teams)
	return words(slices.Compact(teams)...).candidates
}

func predictHosts(ctx context.Context, loc *workspace.Location) []candidate {
	w, err := loc.Load(ctx)
	if err != nil {
		return nil
	}
	return words(slices.Sorted(maps.Keys(w.Settings.Hosts))...).candidates
}

// predictCheckpoints offers those of the worktree that the caller stands in.
func predictCheckpoints(ctx context.Context, loc *workspace.Location) (found []candidate) {
	w, err := loc.LoadGit(ctx)
	if err != nil {
		return nil
	}
	if listing, _ := checkpoint.List(ctx, w, ""); listing != nil {
		for _, one := range listing.Checkpoints {
			found = append(found, candidate{one.ID, string(one.Reason) + ", " + term.Ago(&one.At)})
		}
	}
	return found
}

func predictAgents(ctx context.Context, loc *workspace.Location) []candidate {
	w, err := loc.Load(ctx)
	if err != nil {
		return nil
	}
	return words(agent.Names(w.Settings)...).candidates
}
