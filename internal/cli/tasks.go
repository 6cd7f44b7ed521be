package cli

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/agent-wt/git-agent-wt/internal/config"
	"github.com/agent-wt/git-agent-wt/internal/phrase"
	"github.com/agent-wt/git-agent-wt/internal/task"
)

func taskCommands() []spec {
	return []spec{{
		name: "run", group: working, make: of[runCmd], rest: "-- CMD...", likeTimeout: true, handlesSignals: true,
		summary: "Run a command in a worktree of its own",
		detail: "The worktree starts from your HEAD. It is kept if anything changed, and goes if not. " +
			"The exit code is the command's, 124 on a timeout, and 125 when this tool fails.",
		examples: []string{`git agent-wt run -- claude -p "fix the flaky test"`, "git agent-wt run --tmux --team api --name tests -- claude", "git agent-wt run --on buildbox -- make check"},
	}, {
		name: "tasks", group: working, make: of[tasksCmd], isQuery: true, summary: "List tasks",
		examples: []string{"git agent-wt tasks --team api"},
	}, {
		name: "logs", group: working, make: of[logsCmd], isQuery: true, summary: "Print a background task's output",
		detail:   "With --json it prints the task, whose logPath names the file.",
		examples: []string{"git agent-wt logs -f tests"},
	}, {
		name: "wait", group: working, make: of[waitCmd], likeTimeout: true, summary: "Wait until tasks have ended and been cleaned up",
		detail:   "It exits with the first code that is not 0.",
		examples: []string{"git agent-wt wait tests docs", "git agent-wt wait --any --timeout 10m"},
	}, {
		name: "stop", group: working, make: of[stopCmd], summary: "End tasks and all their processes, and keep their work",
		detail:   "What is left 5 seconds after SIGTERM is killed.",
		examples: []string{"git agent-wt stop tests"},
	}, {
		name: "resume", group: working, make: of[resumeCmd], rest: "[-- CMD...]", likeTimeout: true, handlesSignals: true,
		summary:  "Run a task again in the same worktree",
		detail:   "A worktree that is gone comes back from the trash, else from its branch or base.",
		examples: []string{"git agent-wt resume tests -- claude -c"},
	}, {
		name: "serve", group: working, make: of[serveCmd], summary: "Be the far side of a remote task, on stdin and stdout",
		detail:   "A host's launcher starts it for you. By hand, it only shows that the far side has the program.",
		examples: []string{"git agent-wt serve < /dev/null"},
	}, {
		name: task.SuperviseCommand, make: of[superviseCmd], handlesSignals: true,
	}}
}

type tasksCmd struct {
	Team string `placeholder:"T" predictor:"team" help:"Only the members of this team."`
	JSONFlag
}

func (c *tasksCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	list, err := task.List(loc, c.Team)
	return show(list, func() { s.printTasks(list.Tasks) }), err
}

func (s *invocation) printTasks(tasks []*task.Task) {
	if len(tasks) == 0 {
		s.notify(false, "there are no tasks; 'git agent-wt run -- CMD' starts one")
		return
	}
	const teamColumn, whereColumn, startedColumn = 3, 4, 6
	rows := [][]cell{cells(dim, "NAME", "ID", "STATE", "TEAM", "WHERE", "WORKTREE", "STARTED", "COMMAND")}
	for _, t := range tasks {
		state, kept := string(t.State), ""
		if t.State == task.Failed && t.ExitCode != nil {
			state += " " + strconv.Itoa(*t.ExitCode)
		}
		if t.WorktreeKept != nil {
			kept = map[bool]string{true: "kept", false: "gone"}[*t.WorktreeKept]
		}
		rows = append(rows, []cell{
			{text: t.Name}, {t.ID, dim}, {state, stateStyle(string(t.State))}, {text: phrase.Or(t.Team, "")},
			{text: phrase.Or(t.Host, phrase.Or(t.TmuxPaneID, ""))}, {text: kept}, {text: ago(&t.SpawnedAt)}, {text: shellescape.QuoteCommand(t.Command)},
		})
	}
	s.out.fittedTable(rows, startedColumn, teamColumn, whereColumn)
	for _, t := range tasks {
		if t.State == task.Unreachable && t.Problem != nil {
			s.notify(true, t.Name+": "+t.Problem.Message)
		}
	}
}

type logsCmd struct {
	TaskArg
	Follow bool `short:"f" help:"Go on until the task has ended."`
	JSONFlag
}

func (c *logsCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	record, err := task.Find(ctx, loc, c.Task)
	if err != nil {
		return outcome{}, err
	}
	var to io.Writer = s.out.file
	if s.json {
		to = io.Discard
	}
	if record, err = task.Logs(ctx, loc, record, to, 0, c.Follow); record == nil {
		return outcome{}, err
	}
	return show(task.Describe(loc.Store, record), func() {
		if record.Problem != nil {
			s.notify(true, record.Problem.Message)
		}
	}), err
}

type waitCmd struct {
	Tasks   []string        `arg:"" optional:"" name:"task" predictor:"task" help:"Ids or names. Left out, all that have not ended."`
	Team    string          `placeholder:"T" predictor:"team" help:"Wait for the members of this team."`
	Any     bool            `help:"Return when the first has ended."`
	Timeout config.Duration `placeholder:"TIME" help:"Give up after this long, with exit code 124. The tasks go on."`
	JSONFlag
}

func (c *waitCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	ended, err := task.Wait(ctx, loc, task.WaitOptions{Choice: task.Choice{Names: c.Tasks, Team: c.Team}, Any: c.Any, Timeout: time.Duration(c.Timeout)})
	shown := show(ended, func() { s.printEndings(ended.Tasks) })
	if err == nil {
		shown.exitCode, err = task.Outcome(ended.Tasks...)
	}
	return shown, err
}

func (s *invocation) printEndings(tasks []*task.Task) {
	if len(tasks) == 0 {
		s.notify(false, "no task is at work; 'git agent-wt tasks' shows how the others ended")
	}
	for _, t := range tasks {
		text := strings.TrimSuffix(endingText(t)+"; "+worktreeText(t), "; ")
		s.out.labelled(t.Name, stateStyle(string(t.State)), text)
		for _, warning := range slices.Compact(t.Warnings) {
			s.notify(true, t.Name+": "+warning)
		}
	}
}

type stopCmd struct {
	Tasks []string `arg:"" optional:"" name:"task" predictor:"task" help:"Ids or names. Left out, that of the worktree that you stand in."`
	Team  string   `placeholder:"T" predictor:"team" help:"Stop the members of this team."`
	JSONFlag
}

func (c *stopCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	stopped, err := task.Stop(ctx, loc, task.Choice{Names: c.Tasks, Team: c.Team})
	return show(stopped, func() { s.printEndings(stopped.Tasks) }), err
}
