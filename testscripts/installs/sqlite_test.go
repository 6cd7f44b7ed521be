//go:build unix

package installs

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// appScript keeps a database open. It runs each line of its input, and answers with a line.
// Each commit adds a row and counts it in a second table, so that a part of a commit shows.
const appScript = `
import itertools, select, sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=30)
db.executescript("""pragma journal_mode=%s; pragma synchronous=%s;
	create table if not exists total as select 0 as n;
	create table if not exists ballast(data);
	create table if not exists item(key primary key, data);""" % (sys.argv[2], sys.argv[3]))
def commit():
	db.executescript("""begin immediate; update total set n = n + 1;
		insert into item values (random(), randomblob(300)); commit""")
def ballast(rows):
	db.execute("""with recursive n(i) as (select 1 union all select i + 1 from n where i < ?)
		insert into ballast select randomblob(3000) from n""", (rows,))
def spill():
	db.execute("pragma cache_size=5")
	db.execute("begin")
	db.execute("update total set n = -1")
	db.execute("update ballast set data = randomblob(3000)")
	ballast(50)
def churn():
	print(0, flush=True)
	modes = itertools.cycle(["passive", "restart", "passive", "truncate"])
	while not select.select([sys.stdin], [], [], 0.0005)[0]:
		for _ in range(5):
			commit()
		db.execute("pragma wal_checkpoint(%s)" % next(modes)).fetchall()
print(flush=True)
for line in sys.stdin:
	exec(line)
	print(db.execute("select n from total").fetchall()[0][0], flush=True)
`

const inspectScript = `
import sqlite3, sys
db = sqlite3.connect(sys.argv[1])
assert db.execute("pragma integrity_check").fetchall() == [("ok",)]
(total, rows), = db.execute("select n, (select count(*) from item) from total")
assert total == rows, (total, rows)
print(rows)
`

// app is real SQLite in another process.
type app struct {
	t       *testing.T
	process *exec.Cmd
	input   io.Writer
	output  *bufio.Reader
}

func newSQLiteWorld(t *testing.T, settings string) *testenv.World {
	program, err := exec.Command("python3", "-c", "import sqlite3, sys; print(sys.executable, end='')").Output()
	if err != nil {
		testenv.Lack(t, "python3 with its module sqlite3")
	}
	w := testenv.NewWorld(t, t.TempDir(), map[string]string{".gitignore": ".env\ndev.db*\ndata/\nbuilt\n"})
	// A version manager's shim would need the real home.
	w.Env = append(w.Env, "PYTHON="+string(program))
	w.Write(w.Repo, ".git/agent-wt/config.toml", settings)
	return w
}

func python(script string, args ...string) []string {
	return append([]string{"-c", `exec "$PYTHON" -S -c "$@"`, "sh", script}, args...)
}

// openDatabase takes a journal mode, which may be followed by a value for synchronous.
func openDatabase(t *testing.T, w *testenv.World, path, mode string) *app {
	assert.NilError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	modes := strings.Fields(mode + " off")
	process := w.Command(w.Dir, "sh", python(appScript, path, modes[0], modes[1])...)
	process.Stderr = os.Stderr
	input, err := process.StdinPipe()
	assert.NilError(t, err)
	output, err := process.StdoutPipe()
	assert.NilError(t, err)
	assert.NilError(t, process.Start())
	a := &app{t: t, process: process, input: input, output: bufio.NewReader(output)}
	t.Cleanup(a.kill)
	a.answer()
	return a
}

func (a *app) send(code string) {
	_, err := fmt.Fprintln(a.input, code)
	assert.NilError(a.t, err)
}

func (a *app) answer() string {
	line, err := a.output.ReadString('\n')
	assert.NilError(a.t, err, "the app has failed")
	return strings.TrimSpace(line)
}

// run returns the number of rows afterwards.
func (a *app) run(code string) int {
	a.send(code)
	rows, err := strconv.Atoi(a.answer())
	assert.NilError(a.t, err)
	return rows
}

func (a *app) commit(times int) int { return a.run(fmt.Sprintf("for _ in range(%d): commit()", times)) }

func (a *app) kill() {
	_ = a.process.Process.Kill()
	_ = a.process.Wait()
}

// rowsOfCopy has SQLite verify a copy, which must have no file beside it.
func rowsOfCopy(t *testing.T, w *testenv.World, top, name string) int {
	t.Helper()
	beside, err := filepath.Glob(filepath.Join(top, name) + "-*")
	assert.NilError(t, err)
	assert.Check(t, cmp.Len(beside, 0))
	rows, err := strconv.Atoi(w.Run(top, "sh", python(inspectScript, name)...))
	assert.NilError(t, err)
	return rows
}

func TestSQLiteCopyUnderBusyWriter(t *testing.T) {
	t.Parallel()
	for mode, name := range map[string]string{"wal": "dev.db", "delete": "data/shop", "memory": "data/deep/shop.db"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			w := newSQLiteWorld(t, "setup.copy = ['dev.db*', 'data']\n")
			app := openDatabase(t, w, filepath.Join(w.Repo, name), mode)
			app.run("ballast(4000)") // the longer a copy takes, the more commits fall within it
			for round := range 4 {
				before := app.commit(1)
				app.run("churn()")
				top := w.WT("add", fmt.Sprint("copy", round))
				app.run("pass")
				app.answer()
				assert.Check(t, rowsOfCopy(t, w, top, name) >= before)
			}
			app.kill()
			w.Run(w.Repo, "sh", python(inspectScript, name)...)
		})
	}
}

func TestSQLiteCopyLacksUncommittedRows(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		mode, transaction string
		isKilled          bool
	}{
		"open log":                {"wal", "spill()", false},
		"abandoned log":           {"wal", "spill()", true},
		"live journal":            {"delete", `db.execute("begin"); db.execute("update total set n = -1")`, false},
		"finished journal":        {"persist", "pass", false},
		"hot journal":             {"delete", "spill()", true},
		"hot journal in segments": {"persist full", "spill()", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newSQLiteWorld(t, "")
			w.Write(w.Repo, ".worktreeinclude", "dev.db*\n")
			app := openDatabase(t, w, filepath.Join(w.Repo, "dev.db"), c.mode)
			// The log starts again after the checkpoint, and keeps old frames behind the new ones.
			app.run(`ballast(200); db.execute("pragma wal_checkpoint(restart)").fetchall()`)
			app.commit(3)
			app.run(c.transaction)
			if c.isKilled {
				app.kill()
			}
			const sums = "cksum dev.db*"
			before := w.Sh(w.Repo, sums)
			assert.Equal(t, rowsOfCopy(t, w, w.WT("add", "copy"), "dev.db"), 3)
			assert.Equal(t, w.Sh(w.Repo, sums), before)
		})
	}
}

func TestSQLiteCopyFailsWhileLocked(t *testing.T) {
	t.Parallel()
	w := newSQLiteWorld(t, "setup.copy = ['dev.db']\n")
	app := openDatabase(t, w, filepath.Join(w.Repo, "dev.db"), "memory")
	app.run("commit(); ballast(100); spill()")
	failure := w.Try(w.Repo, "git-agent-wt", "add", "copy")
	assert.Equal(t, failure.Code, 1)
	assert.Check(t, cmp.Contains(failure.Stderr, "keeps this SQLite database locked"))
	w.Sh(w.WT("path", "copy"), "test ! -e dev.db")

	// The next add completes the setup. A log that belongs to no database must not stay beside the copy.
	app.run(`db.execute("rollback")`)
	w.Write(w.WT("path", "copy"), "dev.db-wal", "left over")
	assert.Equal(t, rowsOfCopy(t, w, w.WT("add", "copy"), "dev.db"), 1)
}

func TestSQLiteCopyThroughSpares(t *testing.T) {
	t.Parallel()
	for _, copied := range []string{"dev.db", "data"} {
		t.Run(copied, func(t *testing.T) {
			t.Parallel()
			name := strings.Replace(copied, "data", "data/dev.db", 1)
			w := newSQLiteWorld(t, fmt.Sprintf("setup.copy = [%q]\nhooks.prepare = 'cp %s built'\n", copied, name))
			app := openDatabase(t, w, filepath.Join(w.Repo, name), "wal")
			app.commit(2)
			w.WT("warm", "2")
			result := w.Try(w.Repo, "git-agent-wt", "add", "a", "--json")
			added := testenv.Decode[struct{ Path, Prepared string }](t, result)
			assert.Equal(t, added.Prepared, "ahead")
			assert.Equal(t, rowsOfCopy(t, w, added.Path, name), 2)

			// This commit changes only the log. The waiting spares are out of date all the same.
			app.commit(1)
			later := w.WT("add", "b")
			assert.Equal(t, rowsOfCopy(t, w, later, name), 3)
			assert.Equal(t, rowsOfCopy(t, w, later, "built"), 3)
		})
	}
}

func TestSQLiteIsCarried(t *testing.T) {
	t.Parallel()
	w := newSQLiteWorld(t, "")
	openDatabase(t, w, filepath.Join(w.Repo, "untracked.db"), "wal").commit(2)
	assert.Equal(t, rowsOfCopy(t, w, w.WT("add", "copy", "--carry"), "untracked.db"), 2)
}

func TestOpenSQLiteCopyIsNotReplaced(t *testing.T) {
	t.Parallel()
	w := newSQLiteWorld(t, "setup.copy = ['dev.db']\n")
	original := openDatabase(t, w, filepath.Join(w.Repo, "dev.db"), "wal")
	top := w.WT("add", "copy")
	server := openDatabase(t, w, filepath.Join(top, "dev.db"), "wal")
	inode := w.Sh(top, "ls -i dev.db")

	original.commit(1)
	w.Sh(w.Repo, "git commit -q --allow-empty -m Later && git push -q")
	w.WT("sync", "copy")
	assert.Equal(t, w.Sh(top, "ls -i dev.db"), inode)

	w.WT("checkpoint", "copy")
	server.run(`commit(); db.execute("pragma wal_checkpoint(truncate)").fetchall(); commit()`)
	w.Write(top, "draft", "to be undone")
	w.WT("rewind", "copy")
	w.Sh(top, "test ! -e draft")
	assert.Equal(t, w.Sh(top, "ls -i dev.db"), inode)
	assert.Equal(t, w.Run(top, "sh", python(inspectScript, "dev.db")...), "2")
}

func TestCheckpointHoldsTheRowsOfASQLiteLog(t *testing.T) {
	t.Parallel()
	for name, ignored := range map[string]string{"log is ignored": "dev.db*", "log is untracked": "dev.db"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newSQLiteWorld(t, "setup.copy = ['dev.db']\n")
			w.Sh(w.Repo, "echo '"+ignored+"' > .gitignore; git commit -qam Ignore --allow-empty; git push -q")
			openDatabase(t, w, filepath.Join(w.Repo, "dev.db"), "wal")
			top := w.WT("add", "copy")
			server := openDatabase(t, w, filepath.Join(top, "dev.db"), "wal")
			server.commit(3)
			server.run("ballast(20); spill()")
			w.WT("checkpoint", "copy")
			w.WT("rewind", "copy", "--to", "1", "--as", "earlier")
			assert.Equal(t, rowsOfCopy(t, w, w.WT("path", "earlier"), "dev.db"), 3)

			// The log of a database that is open stays with that database.
			server.run(`db.execute("rollback"); commit()`)
			notes := w.Try(w.Repo, "git-agent-wt", "rewind", "copy", "--to", "1").Stderr
			assert.Check(t, strings.Contains(notes, "rewind again with --to 1"), notes)
			assert.Equal(t, w.Run(top, "sh", python(inspectScript, "dev.db")...), "4")

			// The log of a deleted database must not be laid over the one that comes back.
			server.kill()
			w.Sh(top, "test -s dev.db-wal; rm dev.db")
			w.WT("rewind", "copy", "--to", "1")
			assert.Equal(t, rowsOfCopy(t, w, top, "dev.db"), 3)
		})
	}
}
