package gitcmd

import (
	"context"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Authors lists the authors and co-authors of the commits that tip has beyond without, each as "Name <email>".
func (g Git) Authors(ctx context.Context, tip, without string) ([]string, error) {
	lines, err := g.lines(ctx, "rev-list", "--reverse", "--no-merges", "--no-commit-header", "--encoding=UTF-8",
		"--format=%an <%ae>%n%(trailers:key=Co-authored-by,valueonly,unfold)", tip, "^"+without, "--")
	return lists.Distinct(lines...), err
}

// AddTrailers ends a message with those of the trailers that it lacks.
func (g Git) AddTrailers(ctx context.Context, message string, trailers ...string) (string, error) {
	if len(trailers) == 0 {
		return message, nil
	}
	args := []string{"interpret-trailers", "--no-divider", "--where=end", "--if-exists=addIfDifferent", "--if-missing=add"}
	for _, trailer := range trailers {
		args = append(args, "--trailer="+trailer)
	}
	return g.input("\n", message).output(ctx, args...)
}

// Traits are what a commit's copies have in common with it.
type Traits struct {
	// Authorship is its author, date and subject, which a rebase or a cherry-pick keeps through a conflict too.
	Authorship string
	// Patch is its patch id, or "" if it changes nothing.
	Patch string
}

// TraitsOf returns the traits of each of the commits that exists and is no merge.
func (g Git) TraitsOf(ctx context.Context, commits []string) (map[string]Traits, error) {
	traits := map[string]Traits{}
	if len(commits) == 0 {
		return traits, nil
	}
	lines, err := g.input("\n", commits...).lines(ctx, "rev-list", "--no-walk", "--no-merges", "--no-commit-header",
		"--encoding=UTF-8", "--format=%H %ae %at %s", "--ignore-missing", "--stdin")
	if err != nil || len(lines) == 0 {
		return traits, err
	}
	var found []string
	for _, line := range lines {
		id, authorship, _ := strings.Cut(line, " ")
		traits[id] = Traits{Authorship: authorship}
		found = append(found, id)
	}
	patches, err := g.input("\n", found...).output(ctx, "diff-tree", "--stdin", "--root", "--patch", "--unified=0", "--full-index", "--no-renames")
	if err != nil {
		return nil, err
	}
	lines, err = g.input("\n", patches).lines(ctx, "patch-id", "--stable")
	for _, line := range lines {
		patch, id, _ := strings.Cut(line, " ")
		traits[id] = Traits{Authorship: traits[id].Authorship, Patch: patch}
	}
	return traits, err
}

// RemoteHolds reports whether a remote-tracking branch holds a commit.
func (g Git) RemoteHolds(ctx context.Context, commit string) bool {
	unheld, err := g.Offline().CommitsBeyond(ctx, commit, "--remotes")
	return err == nil && len(unheld) == 0
}
