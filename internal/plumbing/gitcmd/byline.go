package gitcmd

import (
	"context"
	"slices"
	"strings"
)

// AsAuthor gives new commits this author, without an address.
func (g Git) AsAuthor(name string) Git { return g.env("GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL=") }

// Byline is a commit with its author's name and its subject.
type Byline struct{ Commit, Author, Subject string }

// Bylines lists the commits that tip has and the others lack.
func (g Git) Bylines(ctx context.Context, tip string, others ...string) ([]Byline, error) {
	args := []string{"rev-list", "--no-commit-header", "--encoding=UTF-8", "--format=%H<%an<%s", tip, "--not"} // git allows no < in a name
	lines, err := g.lines(ctx, slices.Concat(args, others, []string{"--"})...)
	bylines := make([]Byline, len(lines))
	for i, line := range lines {
		commit, rest, _ := strings.Cut(line, "<")
		author, subject, _ := strings.Cut(rest, "<")
		bylines[i] = Byline{Commit: commit, Author: author, Subject: subject}
	}
	return bylines, err
}
