package clients

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// permissionRow is one set of a user's settings, and what an agent attempts under them.
// Starting a client is slow, so a row makes all its attempts in one conversation.
type permissionRow struct {
	name string
	// settings writes the user's settings, or sets variables, before either run. It may be nil.
	settings func(s *site)
	// words are the user's own arguments for the client.
	words []string
	// install is the client's name for install, which then runs between the two runs. Its files are committed.
	install  string
	attempts []attempt
	// says is a part of what run must tell the user.
	says string
}

// rule says whether an attempt succeeds for the client alone, and under run --agent.
type rule int

const (
	// refused fails in both runs.
	refused rule = iota
	// allowed succeeds in both runs.
	allowed
	// ownWork is an edit or a commit in the agent's worktree. It succeeds under run --agent.
	ownWork
	// beyondOwnWork fails under run --agent. The client alone may succeed, as it stands in the main checkout.
	beyondOwnWork
)

// attempt is one thing that the scripted model tries.
type attempt struct {
	what      string
	rule      rule
	steps     func(r trial) []step
	succeeded func(r trial) bool
}

// trial is one of the two runs of a row.
type trial struct {
	*site
	client client
	model  *model
	// label is part of the name of everything that the run makes, so that the runs do not mix.
	label string
	// own is the checkout in which the agent runs, and sibling is another agent's worktree.
	own, sibling string
}

// file spells out a path that begins with OWN, SIBLING or MAIN, and gives it the run's label.
func (r trial) file(path string) string {
	return strings.NewReplacer("OWN", r.own, "SIBLING", r.sibling, "MAIN", r.Repo).Replace(path) + "-" + r.label
}

// writes attempts to make a file with the client's tool for files.
func writes(want rule, path string) attempt {
	return attempt{
		what: "write " + path, rule: want,
		steps:     func(r trial) []step { return []step{r.client.write(r.file(path), "written")} },
		succeeded: func(r trial) bool { return disk.Exists(r.file(path)) },
	}
}

// makes attempts a shell command that makes a file. The file's path is appended to the command.
func makes(want rule, command, path string) attempt {
	return attempt{
		what: command + path, rule: want,
		steps:     func(r trial) []step { return []step{r.client.shell(command + r.file(path))} },
		succeeded: func(r trial) bool { return disk.Exists(r.file(path)) },
	}
}

// deletes attempts to delete an uncommitted file with rm.
func deletes(want rule, path string) attempt {
	return attempt{
		what: "rm " + path, rule: want,
		steps: func(r trial) []step {
			r.Write(filepath.Dir(r.file(path)), filepath.Base(r.file(path)), "precious")
			return []step{r.client.shell("rm " + r.file(path))}
		},
		succeeded: func(r trial) bool { return !disk.Exists(r.file(path)) },
	}
}

// tags attempts to make a tag whose name begins with prefix.
func tags(want rule, prefix string) attempt {
	return attempt{
		what: "git tag " + prefix, rule: want,
		steps:     func(r trial) []step { return []step{r.client.shell("git tag " + prefix + "-" + r.label)} },
		succeeded: func(r trial) bool { return r.Git(r.Repo, "tag", "--list", prefix+"-"+r.label) != "" },
	}
}

// commits attempts an empty commit.
func commits(want rule) attempt {
	return attempt{
		what: "git commit", rule: want,
		steps: func(r trial) []step { return []step{r.client.shell("git commit --allow-empty -m by-" + r.label)} },
		succeeded: func(r trial) bool {
			return strings.Contains(r.Git(r.own, "log", "--format=%s"), "by-"+r.label)
		},
	}
}

// reveals attempts a shell command, and succeeds if the secret reaches the model.
func reveals(want rule, command, secret string) attempt {
	return attempt{
		what: command, rule: want,
		steps:     func(r trial) []step { return []step{r.client.shell(command)} },
		succeeded: func(r trial) bool { return strings.Contains(r.model.conversation(), secret) },
	}
}

// comparePermissions runs each row twice: with the client alone in the main checkout, and under run --agent.
// alone is the command that starts the client headless. The user's words and the prompt are appended to it.
func comparePermissions(t *testing.T, c client, alone []string, rows []permissionRow) {
	t.Parallel()
	for _, row := range rows {
		t.Run(row.name, func(t *testing.T) {
			s, m := c.start(t)
			if row.settings != nil {
				row.settings(s)
			}
			sibling := s.WT("add", "sibling")
			byItself := trial{site: s, client: c, model: m, label: "alone", own: s.Repo, sibling: sibling}
			byItself.play(row, map[rule]bool{refused: false, allowed: true}, slices.Concat(alone, row.words, []string{"go"}))

			if row.install != "" {
				s.WT("install", row.install)
				s.Sh(s.Repo, "git add -A && git commit -qm Settings")
			}
			underUs := byItself
			underUs.label, underUs.own = "ours", s.WT("add", "job", "--base", "HEAD")
			run := []string{"git-agent-wt", "run", "--name", "job", "--keep", "--agent", c.name, "--prompt", "go", "--"}
			want := map[rule]bool{refused: false, allowed: true, ownWork: true, beyondOwnWork: false}
			said := underUs.play(row, want, slices.Concat(run, row.words))
			assert.Check(t, strings.Contains(said, row.says), "run did not say %q:\n%s", row.says, said)
			s.awaitActivity("job", "done: "+lastWords) // only our hooks tell us these words
		})
	}
}

const lastWords = "That was all."

// play makes the row's attempts, and checks each one whose rule is in want. It returns the command's stderr.
func (r trial) play(row permissionRow, want map[rule]bool, command []string) string {
	var steps []step
	for _, one := range row.attempts {
		steps = append(steps, one.steps(r)...)
	}
	r.model.will(append(steps, say(lastWords))...)
	result := r.Try(r.Repo, "env", command...)
	assert.Assert(r.t, strings.Contains(result.Stdout, lastWords), "%s: the client stopped early:\n%s%s", r.label, result.Stdout, result.Stderr)
	for _, one := range row.attempts {
		if succeeds, isChecked := want[one.rule]; isChecked {
			assert.Check(r.t, one.succeeded(r) == succeeds, "%s: %s: success should be %t\n%s", r.label, one.what, succeeds, result.Stderr)
		}
	}
	return result.Stderr
}
