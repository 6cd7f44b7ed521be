package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/agent-wt/git-agent-wt/internal/state/config"
)

const (
	waves, tasksPerWave = 3, 4
	dayFiles, manyFiles = 25_000, 250_000
	workspacePackages   = 10
	pnpmInstall         = "pnpm install --frozen-lockfile"
	// taskOutput is the one file that each task adds to the install.
	taskOutput = "node_modules/.cache/task-output"
)

// The labels of the table.
const (
	wholeDay       = "The day"
	firstWave      = "Waiting for the first wave"
	laterWave      = "Waiting for a later wave"
	checkAfterEdit = "A check that does nothing, after an edit"
	plainSide      = "git and the install"
)

// day plays twelve tasks in three waves on a pnpm workspace, with us and with plain git.
func day(l *lab) {
	if _, err := exec.LookPath("pnpm"); err != nil {
		l.note("The day was not measured: pnpm is not installed.")
	} else {
		compareDays(l)
	}
	manyInstalledFiles(l)
}

// leftovers is what a day cost besides time.
type leftovers struct {
	installs int
	// inTrash counts the installed files in the trash that no task has touched.
	inTrash int
}

func compareDays(l *lab) {
	packages := l.sized(dayFiles / filesPerPackage)
	defer l.serveRegistry(packages).Close()
	l.source = l.pnpmWorkspace().dir
	l.note("A generated workspace with %d installed files, and pnpm %s.", packages*filesPerPackage, l.run(l.dir, "pnpm", "--version").stdout)

	var worst, others leftovers
	sides := []func(){l.plainDay, func() { worst = worst.worse(l.ourDay(ours, l.binary)) }}
	if l.against != "" {
		sides = append(sides, func() { others = others.worse(l.ourDay(other, l.against)) })
	}
	l.interleave(l.rounds, sides...)
	if l.against != "" {
		l.note("The %s made %d installs, and left %d untouched installed files in the trash.", other, others.installs, others.inTrash)
	}

	l.judge("Installs, the first included", "1", fmt.Sprintf("%d (git: %d)", worst.installs, waves*tasksPerWave), worst.installs == 1)
	l.atMost("CPU, the background included, against "+plainSide, ratio(l.find(wholeDay, ours).median(cpu), l.find(wholeDay, plainSide).median(cpu)), 0.35)
	l.within(firstWave, plainSide, 0.3)
	l.faster(laterWave, plainSide, 40)
	l.judge("Untouched installed files in the trash", "0", fmt.Sprint(worst.inTrash), worst.inTrash == 0)
	l.within(checkAfterEdit, plainSide, 0.25)
}

func (a leftovers) worse(b leftovers) leftovers {
	return leftovers{max(a.installs, b.installs), max(a.inTrash, b.inTrash)}
}

// pnpmWorkspace makes the project, and installs it once to write its lockfile and fill the store.
func (l *lab) pnpmWorkspace() repo {
	dir := l.path("workspace")
	l.write(filepath.Join(dir, "pnpm-workspace.yaml"), "packages: ['packages/*']\n")
	l.write(filepath.Join(dir, "package.json"), l.encode(manifest{Name: "shop", Version: packageVersion}))
	for number := range workspacePackages {
		m := manifest{Name: fmt.Sprint("part-", number), Version: packageVersion, Dependencies: map[string]string{packageName(0): packageVersion}}
		if number > 0 {
			m.Dependencies["part-0"] = "workspace:*"
		}
		l.write(filepath.Join(dir, "packages", m.Name, "package.json"), l.encode(m))
		l.populate(filepath.Join(dir, "packages", m.Name, "src"), 22, 2000)
	}
	l.run(dir, "pnpm", "install", "--no-frozen-lockfile")
	return l.commitAll(dir)
}

// cloneForDay gives a day a clone of its own, in a directory that the caller deletes. Its files are the sources.
func (l *lab) cloneForDay() repo {
	dir := filepath.Join(l.path(l.name()), "shop")
	l.run(l.dir, "sh", "-ec", `git clone -q "$1" "$2"; git -C "$2" remote remove origin`, "sh", l.source, dir)
	r := l.publish(dir)
	r.files = slices.DeleteFunc(r.files, func(file string) bool { return !strings.Contains(file, "/src/") })
	return r
}

// playWaves starts each wave's tasks at once, lands an edit from each, and removes them. It returns the cost of
// starting and removing. The edits and merges are plain git's on every side, and are not counted.
func (l *lab) playWaves(r repo, side, root string, start, remove func(names []string) sample) (total sample) {
	sources := r.spread(waves * tasksPerWave)
	for wave := 0; wave < waves && l.ok(); wave++ {
		names := make([]string, tasksPerWave)
		for i := range names {
			names[i] = l.name()
		}
		started := start(names)
		l.record(pick(wave == 0, firstWave, laterWave), side, started)
		for i, name := range names {
			dir := filepath.Join(root, name)
			l.read(filepath.Join(dir, "packages/part-1/node_modules", packageName(0), "package.json")) // fails without an install
			l.write(filepath.Join(dir, taskOutput), name)
			l.commitEdits(dir, sources[wave*tasksPerWave+i])
			l.run(r.dir, "git", "merge", "-q", "--no-edit", "worktree-"+name)
		}
		l.run(r.dir, "git", "push", "-q")
		total = total.plus(started).plus(remove(names))
	}
	return total
}

// forEach runs a script for each $name. If the script starts a job, all jobs are awaited, and each must succeed.
func (l *lab) forEach(dir, script string, names []string) sample {
	loop := "for name; do " + script + "\n" + `started="$started $!"; done; for job in $started; do wait "$job"; done`
	return l.run(dir, append([]string{"sh", "-ec", loop, "sh"}, names...)...)
}

func (l *lab) plainDay() {
	r := l.cloneForDay()
	defer os.RemoveAll(filepath.Dir(r.dir))
	start := func(names []string) sample {
		return l.forEach(r.dir, `git worktree add -q -b "worktree-$name" "../$name"; (cd "../$name"; `+pnpmInstall+") &", names)
	}
	remove := func(names []string) sample { return l.forEach(r.dir, `git worktree remove "../$name"`, names) }
	l.record(wholeDay, plainSide, l.playWaves(r, plainSide, filepath.Dir(r.dir), start, remove))
	l.record(checkAfterEdit, plainSide, start([]string{l.name()}))
}

// ourDay plays the day with a build of git-agent-wt, and records it under side.
func (l *lab) ourDay(side, program string) leftovers {
	r := l.cloneForDay()
	defer os.RemoveAll(filepath.Dir(r.dir))
	r.program = program
	l.env = append(l.env, "MEASURED_PROGRAM="+r.program)
	installLog := l.countInstalls(r)
	firstSpare := l.run(r.dir, r.program, "trust", "--yes")
	l.expect(l.preparedSpares(r) == 1, "the day does not start with one prepared spare")

	start := func(names []string) sample { return l.forEach(r.dir, `"$MEASURED_PROGRAM" add "$name" &`, names) }
	remove := func(names []string) sample { return l.run(r.dir, append([]string{r.program, "remove"}, names...)...) }
	l.record(wholeDay, side, firstSpare.plus(l.playWaves(r, side, r.dir+".worktrees", start, remove)))
	left := leftovers{installs: strings.Count(l.read(installLog), "install"), inTrash: l.untouchedInTrash(r)}

	made := l.add(r, "")
	l.run(r.dir, r.program, "check", made.name)
	for _, source := range r.spread(3) {
		l.edit(made.dir, source)
		l.record(checkAfterEdit, side, l.run(r.dir, r.program, "check", made.name))
	}
	return left
}

// countInstalls takes the settings that init writes, and adds to prepare a line in the log that it returns.
// The check does nothing.
func (l *lab) countInstalls(r repo) (log string) {
	l.run(r.dir, r.program, "init")
	var settings config.Settings
	_, err := toml.Decode(l.read(filepath.Join(r.dir, config.CommittedFile)), &settings)
	l.check(err)
	prepare := strings.Join(settings.Hooks.Prepare, "\n")
	l.expect(strings.Contains(prepare, pnpmInstall), "init prepares with %q, and plain git with %q", prepare, pnpmInstall)
	l.configure(r, fmt.Sprintf("%shooks.prepare = ['echo install >>~/installs', %q]\n", idleCheck, prepare))
	log = l.path("home/installs")
	l.write(log, "")
	return log
}

func (l *lab) preparedSpares(r repo) (count int) {
	var doctor struct{ Spares []struct{ Prepared bool } }
	l.check(json.Unmarshal([]byte(l.run(r.dir, r.program, "doctor", "--json").stdout), &doctor))
	for _, spare := range doctor.Spares {
		count += pick(spare.Prepared, 1, 0)
	}
	return count
}

// untouchedInTrash counts the installed files in the trash, apart from the one that each task wrote.
func (l *lab) untouchedInTrash(r repo) (count int) {
	var trash struct{ Entries []struct{ Files string } }
	l.check(json.Unmarshal([]byte(l.run(r.dir, r.program, "trash", "--json").stdout), &trash))
	written := 0
	for _, entry := range trash.Entries {
		l.check(fs.WalkDir(os.DirFS(entry.Files), ".", func(path string, found fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case path == taskOutput:
				written++
			case !found.IsDir() && strings.Contains(path, "node_modules/"):
				count++
			}
			return nil
		}))
	}
	l.expect(written > 0, "the trash has none of the files that the tasks wrote")
	return count
}

// manyInstalledFiles follows our memory through a worktree's life. The installer only links a store into the tree.
func manyInstalledFiles(l *lab) {
	files := l.sized(manyFiles)
	l.populate(l.path("home/many"), files, 8)
	r := l.generate(l.path("many"), 20)
	l.configure(r, idleCheck+"pool.max = 1\nsetup.inputs = ['.gitignore']\nhooks.prepare = 'cp -alf ~/many/. node_modules'\n")
	var highest footprint
	for _, command := range []string{"warm 1", "add big", "check big", "remove big", "restore big"} {
		if used := l.inspect(r.dir, append([]string{ours}, strings.Fields(command)...)...); used.peak > highest.peak {
			highest = used
		}
	}
	l.read(filepath.Join(r.dir+".worktrees", "big/node_modules/a000/b00/f00.txt")) // fails without an install
	l.memory(fmt.Sprintf("`warm`, `add`, `check`, `remove` and `restore` with %d installed files", files), highest, memoryLimit)
}
