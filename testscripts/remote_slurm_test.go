//go:build linux

package testscripts

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/poll"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
)

const slurmSettings = `ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=%[1]s/munge.socket
StateSaveLocation=%[1]s/state
SlurmdSpoolDir=%[1]s/spool
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/slurmd.pid
SlurmctldLogFile=%[1]s/slurmctld.log
SlurmdLogFile=%[1]s/slurmd.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
NodeName=localhost CPUs=2
PartitionName=all Nodes=localhost Default=YES State=UP
`

// slurmDaemons ends them when its stdin closes.
const slurmDaemons = `hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo
mkdir state spool
head -c 128 /dev/urandom > munge.key
chmod 600 munge.key
munged --foreground --force --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" --pid-file="$PWD/munge.pid" --seed-file="$PWD/munge.seed" & pids=$!
until test -S munge.socket; do sleep 0.05; done
slurmctld -D & pids="$pids $!"
slurmd -D & pids="$pids $!"
read -r line || true
kill $pids
wait`

// startSlurm runs a cluster of two CPUs in a network of its own, and returns the words that reach it.
func startSlurm(t *testing.T, w *testenv.World) []string {
	w.Env = append(w.Env, w.Env[0]+":/usr/sbin")
	testenv.Need(t, "srun", "nsenter", "ip", "/usr/sbin/slurmctld", "/usr/sbin/slurmd", "/usr/sbin/munged")
	if os.Getuid() != 0 {
		testenv.Lack(t, "root, to run Slurm")
	}
	dir, err := os.MkdirTemp("", "slurm") // a socket's path must be short
	assert.NilError(t, err)
	w.Write(dir, "slurm.conf", fmt.Sprintf(slurmSettings, dir))
	w.Env = append(w.Env, "SLURM_CONF="+dir+"/slurm.conf")
	daemons := w.Command(dir, "sh", "-ec", slurmDaemons)
	daemons.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS}
	stdin, err := daemons.StdinPipe()
	assert.NilError(t, err)
	if err := daemons.Start(); err != nil {
		testenv.Lack(t, "a network namespace: "+err.Error())
	}
	t.Cleanup(func() {
		_, _, _ = stdin.Close(), daemons.Wait(), os.RemoveAll(dir)
	})
	inside := []string{"--target", fmt.Sprint(daemons.Process.Pid), "--net", "--uts"}
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		if node := w.Try(dir, "nsenter", slices.Concat(inside, []string{"sinfo", "--noheader", "--format=%T"})...); node.Stdout != "idle" {
			return poll.Continue("the node is %s %s", node.Stdout, node.Stderr)
		}
		return poll.Success()
	}, patiently)
	return append([]string{"nsenter"}, inside...)
}

func TestEightTasksThroughASlurmQueue(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), nil)
	launcher := append(startSlurm(t, w), "srun", "--unbuffered")
	w.Write(w.Repo, ".git/agent-wt/config.toml", "[hosts.cluster]\ncommand = ['"+strings.Join(launcher, "', '")+"']\n")
	w.Env = append(w.Env, "SECRET=srun passes everything on")
	for i := range 9 {
		startTask(w, "--on", "cluster", "--team", fmt.Sprint("team", i/8), "--name", fmt.Sprint("job", i), "--", "sh", "-ec",
			`until test -e ~/go; do sleep 0.05; done; test -n "$SLURM_JOB_ID"; echo "$AGENT_WT_NAME$SECRET" > work; git add work; git commit -qm Work`)
		if i == 1 {
			awaitStates(t, w, map[task.State]int{task.Running: 2})
		}
	}
	awaitStates(t, w, map[task.State]int{task.Running: 2, task.Queued: 7})

	// One that is still in the queue can be stopped, and never runs.
	dropped := oneTask(w, "stop", "job8")
	assert.Assert(t, dropped.State == task.Stopped && !*dropped.WorktreeKept)

	w.Write(w.Dir, "home/go", "")
	w.WT("wait", "--team", "team0")
	for i := range 8 {
		assert.Equal(t, w.Git(w.Repo, "show", fmt.Sprintf("worktree-job%d:work", i)), fmt.Sprint("job", i))
	}
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		if queue := w.Run(w.Dir, launcher[0], slices.Concat(launcher[1:len(launcher)-2], []string{"squeue", "--noheader"})...); queue != "" {
			return poll.Continue("the queue has %s", queue)
		}
		return poll.Success()
	}, patiently)
}

func awaitStates(t *testing.T, w *testenv.World, want map[task.State]int) {
	t.Helper()
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		got, listed := map[task.State]int{}, w.Try(w.Repo, "git-agent-wt", "tasks", "--json")
		for _, each := range testenv.Decode[task.Tasks](t, listed).Tasks {
			got[each.State]++
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			return poll.Continue("the tasks are %s", listed.Stdout)
		}
		return poll.Success()
	}, patiently)
}
