package gitcmd

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Diff is a git diff of the index against a commit, with the user's own flags and paths.
type Diff struct {
	Since        string
	Flags, Paths []string
}

func (d Diff) args(pinned ...string) []string {
	return slices.Concat([]string{"diff", "--cached", d.Since}, pinned, d.Flags, []string{"--"}, d.Paths)
}

// ShowDiff prints with the user's pager, colours and tools. differs is what --exit-code reports.
func (g Git) ShowDiff(ctx context.Context, diff Diff, streams git.Streams) (differs bool, err error) {
	// Ctrl-C is one of the pager's keys, so it must not end git.
	switch err := g.stream(context.WithoutCancel(ctx), streams, diff.args()...); {
	case git.Exited(err, 1):
		return true, nil
	case git.Exited(err, 128), git.Exited(err, 129):
		return false, fault.New(fault.Usage, "git diff could not use these arguments").Try("see 'git help diff'; paths go after --")
	case git.Exited(err, -1), errors.Is(err, context.Canceled): // a signal ends git when its reader has seen enough
		return false, nil
	default:
		return false, err
	}
}

// Patch returns text that git apply accepts, whatever the user has configured.
func (g Git) Patch(ctx context.Context, diff Diff) (string, error) {
	var patch strings.Builder
	err := g.stream(ctx, git.Streams{Stdout: &patch}, diff.args("--no-color", "--no-ext-diff", "--no-textconv",
		"--no-relative", "--src-prefix=a/", "--dst-prefix=b/", "--submodule=short")...)
	if git.Exited(err, 1) {
		err = nil
	}
	return patch.String(), err
}

// NameStatus is one file of a diff. From is the old name of a renamed one.
type NameStatus struct{ Status, Path, From string }

// DiffFiles lists the files of a diff.
func (g Git) DiffFiles(ctx context.Context, diff Diff) (files []NameStatus, err error) {
	diff.Flags = nil
	fields, err := g.fields(ctx, diff.args("--name-status", "-z", "--find-renames", "--no-relative")...)
	for len(fields) >= 2 {
		if status := fields[0][:1]; status == "R" {
			files = append(files, NameStatus{Status: status, From: fields[1], Path: fields[2]})
			fields = fields[3:]
		} else {
			files = append(files, NameStatus{Status: status, Path: fields[1]})
			fields = fields[2:]
		}
	}
	return files, err
}

// WithoutTextconvCache keeps git diff from writing that cache, which is a ref.
func (g Git) WithoutTextconvCache(config git.Config) Git {
	for _, driver := range config.Subsections("diff", "cachetextconv") {
		g = g.config("diff." + driver + ".cachetextconv=false")
	}
	return g
}
