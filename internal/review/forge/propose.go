package forge

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
)

// propose writes a new request. The title and the body come from the commits, and the project's template follows.
func (p *publishing) propose(ctx context.Context, from head) proposal {
	base := cmp.Or(p.target.Newest(ctx, p.Git()), p.wt.BaseCommit)
	messages, _ := p.Git().Messages(ctx, p.Commit, base) // the name will do as a title
	title, body, _ := strings.Cut(cmp.Or(strings.Join(messages, "\n\n* "), p.Name), "\n")
	template, err := p.template(ctx, from.project.program)
	if err != nil {
		p.Warn("the request lacks the project's template: %v", err)
	}
	// The limits keep the body within what a forge and a command line take.
	body = fmt.Sprintf("%.20000s\n\n%.10000s", strings.TrimSpace(body), template)
	request := proposal{head: from, base: p.target.Name, title: title, body: strings.TrimSpace(body)}
	records, _, _ := p.Store.Worktrees().All()
	for _, parent := range records {
		if parent.Branch == p.target.Name {
			_, request.base = branch.PushedTo(p.Workspace, parent)
		}
	}
	return request
}

// templatePlaces are where each forge looks for the default template, in its order. The names ignore case.
var templatePlaces = map[program]struct{ dirs, names []string }{
	gh: {
		dirs:  []string{".github", "", "docs"},
		names: []string{"pull_request_template.md", "pull_request_template.txt", "pull_request_template"},
	},
	glab: {dirs: []string{".gitlab/merge_request_templates"}, names: []string{"default.md"}},
}

// template returns the project's template for requests, or "". A forge takes it from the default branch.
func (p *publishing) template(ctx context.Context, forge program) (string, error) {
	remote := p.projectRemote()
	refs, err := branch.LoadRefs(ctx, p.Git(), nil)
	if err != nil {
		return "", err
	}
	projectDefault := refs.Tracking(remote, refs.RemoteDefault(remote))
	commit := cmp.Or(projectDefault, cmp.Or(p.defaultBranch.Remote...), p.defaultBranch.Local, p.Commit)
	places := templatePlaces[forge]
	for _, dir := range places.dirs {
		files, err := p.Git().FilesIn(ctx, commit, dir)
		if err != nil {
			return "", err
		}
		for _, file := range files {
			if slices.Contains(places.names, strings.ToLower(path.Base(file))) {
				return p.Git().ReadText(ctx, commit+":"+file)
			}
		}
	}
	return "", nil
}
