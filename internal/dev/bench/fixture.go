package main

import (
	"fmt"
	"math/rand/v2"
	"path"
	"path/filepath"
	"strings"
)

// repo is a main checkout whose origin is in the lab too.
type repo struct {
	dir string
	// files are the tracked regular files that are safe to edit.
	files   []string
	tracked int
	// program is the git-agent-wt that works in it, if that is not ours.
	program string
}

// clone copies the repository under test. A hard link would change its files' link counts.
func (l *lab) clone() repo { return l.cloneTo(l.path("repo")) }

func (l *lab) cloneTo(dir string) repo {
	l.run(l.dir, "git", "clone", "-q", "--no-hardlinks", "--no-checkout", "--", l.source, dir)
	l.run(dir, "git", "-c", "checkout.workers=0", "checkout", "-q", "-f", "-B", "main")
	l.run(dir, "git", "remote", "remove", "origin")
	r := l.publish(dir)
	l.note("A clone of %s, with %d files.", filepath.Base(l.source), r.tracked)
	return r
}

// generate makes a repository of source-like files.
func (l *lab) generate(dir string, files int) repo {
	l.populate(filepath.Join(dir, "src"), files, 2000)
	return l.commitAll(dir)
}

func (l *lab) commitAll(dir string) repo {
	l.write(filepath.Join(dir, ".gitignore"), ".env\nnode_modules/\n")
	l.run(dir, "sh", "-ec", "git init -q -b main; git -c core.bigFileThreshold=1 -c core.compression=1 add .; git commit -q -m First")
	return l.publish(dir)
}

func (l *lab) publish(dir string) repo {
	l.run(dir, "sh", "-ec", `git clone -q --bare --shared . "$1"; git remote add origin "$1"; git fetch -q origin
		git remote set-head origin main; git branch -q -u origin/main`, "sh", dir+".origin")
	r := repo{dir: dir}
	for entry := range strings.SplitSeq(l.run(dir, "git", "ls-files", "-s", "-z").stdout, "\x00") {
		about, name, found := strings.Cut(entry, "\t")
		if found {
			r.tracked++
		}
		if strings.HasPrefix(about, "100") && !strings.HasPrefix(path.Base(name), ".") {
			r.files = append(r.files, name)
		}
	}
	l.expect(len(r.files) > 0, "%s has no files to edit", dir)
	return r
}

// populate writes seeded text files of up to twice meanSize, 20 to a directory.
func (l *lab) populate(dir string, files, meanSize int) {
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	for text.Len() < 1<<20 {
		fmt.Fprintf(&text, "\tvalue%d = compute(value%d, %d)\n", random.IntN(100), random.IntN(100), random.IntN(1000))
	}
	for i := range files {
		from := random.IntN(text.Len() - 2*meanSize)
		content := fmt.Sprintf("// file %d\n%s\n", i, text.String()[from:from+random.IntN(2*meanSize)])
		l.write(filepath.Join(dir, fmt.Sprintf("a%03d/b%02d/f%02d.txt", i/400, i/20%20, i%20)), content)
	}
}

// spread picks up to count files, evenly through the tree.
func (r repo) spread(count int) (picked []string) {
	count = min(count, len(r.files))
	for i := range count {
		picked = append(picked, r.files[i*len(r.files)/count])
	}
	return picked
}

// edit appends a line of its own to each file.
func (l *lab) edit(dir string, files ...string) {
	for _, file := range files {
		file = filepath.Join(dir, file)
		l.write(file, l.read(file)+l.name()+"\n")
	}
}

func (l *lab) commitEdits(dir string, files ...string) {
	l.edit(dir, files...)
	l.run(dir, "git", "commit", "-q", "-a", "-m", "Edit")
}

// configure replaces the clone's own settings.
func (l *lab) configure(r repo, settings string) {
	l.write(filepath.Join(r.dir, ".git/agent-wt/config.toml"), settings)
}
