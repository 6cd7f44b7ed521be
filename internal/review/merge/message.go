package merge

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// message is the message of the commit that the plan makes.
func (m *merging) message(ctx context.Context, work source, p plan) (string, error) {
	switch {
	case m.messageIsForMerge(work):
		return m.options.Message, nil
	case p.method == Squash:
		messages, err := m.Git().Messages(ctx, p.commit, cmp.Or(p.ownBase, p.into.tip))
		return squashMessage(m.wt.Name, messages), err
	}
	return p.into.git.MergeMessage(ctx, p.commit, cmp.Or(work.Head.Branch, m.wt.Name), p.into.Name, p.into.isCheckedOut)
}

// credit adds a Co-authored-by trailer to a squash's message for each author of its commits, except the user.
func (m *merging) credit(ctx context.Context, p plan, message string) (string, error) {
	authors, err := m.Git().Authors(ctx, p.commit, cmp.Or(p.ownBase, p.into.tip))
	if err != nil {
		return "", err
	}
	name, email := p.into.git.Author(ctx)
	var trailers []string
	for _, author := range authors {
		if !strings.EqualFold(author, name+" <"+email+">") {
			trailers = append(trailers, "Co-authored-by: "+author)
		}
	}
	return p.into.git.AddTrailers(ctx, message, trailers...)
}

// messageIsForMerge is false when the user's message goes to the commit of the uncommitted files alone.
func (m *merging) messageIsForMerge(work source) bool {
	return m.options.Message != "" && (m.options.Squash || !work.hasUncommitted())
}

// squashMessage is the first commit's, followed by the others as a list.
func squashMessage(name string, messages []string) string {
	if len(messages) == 0 {
		return "Merge " + name
	}
	return strings.Join(messages, "\n\n* ")
}

// describeFiles is the message for files that nobody has described.
func describeFiles(staged []gitcmd.Difference) string {
	verb := "Update"
	if !slices.ContainsFunc(staged, func(d gitcmd.Difference) bool { return !d.Added() }) {
		verb = "Add"
	} else if !slices.ContainsFunc(staged, func(d gitcmd.Difference) bool { return !d.Deleted() }) {
		verb = "Delete"
	}
	return verb + " " + phrase.Few(gitcmd.Paths(staged))
}
