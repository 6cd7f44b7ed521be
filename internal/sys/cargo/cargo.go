// Package cargo makes Cargo's target directory safe to use for another commit.
//
// Cargo proves that each compiled unit is current before it uses it. It never deletes anything, though, so the rest
// of the directory can hold a binary whose source is gone, a file that a build script no longer writes, or a test's litter.
package cargo

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// compilerInfo is where Cargo caches what it has asked the compiler.
const compilerInfo = ".rustc_info.json"

// IsTarget reports whether dir is a target directory of Cargo's, and no link to one.
func IsTarget(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && disk.Exists(filepath.Join(dir, compilerInfo))
}

// Prune deletes all but the compiled units from a target directory of the checkout at top.
// changed lists the files, relative to top, that have changed since the last build.
func Prune(top, target string, changed []string) error {
	p := pruner{anyChanged: len(changed) > 0, top: top, changedPackages: packagesOf(top, changed)}
	return p.profilesIn(target, 1)
}

type pruner struct {
	top             string
	anyChanged      bool
	changedPackages map[string]bool
}

// profilesIn keeps the profiles in dir, such as debug. Those of other platforms lie up to depth levels further down.
func (p pruner) profilesIn(dir string, depth int) error {
	return eachEntry(dir, func(name string, entry os.DirEntry) error {
		switch {
		case entry.Name() == compilerInfo || entry.Name() == "CACHEDIR.TAG":
			return nil
		case entry.IsDir() && disk.IsDir(filepath.Join(name, ".fingerprint")):
			return p.profile(name)
		case entry.IsDir() && depth > 0:
			err := p.profilesIn(name, depth-1)
			_ = os.Remove(name) // it stays if it holds a profile
			return err
		}
		return disk.RemoveTree(name)
	})
}

// unitName matches a name with the hash of a unit, and captures the part before it.
var unitName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+)-[0-9a-f]{16}($|\.)`) })

// profile deletes the binaries directly in a profile. Cargo links those that still have a source back, without compiling.
func (p pruner) profile(dir string) error {
	return eachEntry(dir, func(name string, entry os.DirEntry) error {
		switch {
		case !entry.IsDir():
		case slices.Contains([]string{".fingerprint", "deps", "incremental"}, entry.Name()):
			return nil
		case entry.Name() == "build":
			return eachEntry(name, p.scriptOutput)
		case entry.Name() == "examples":
			return eachEntry(name, func(name string, entry os.DirEntry) error {
				if unitName().MatchString(entry.Name()) {
					return nil
				}
				return disk.RemoveTree(name)
			})
		}
		return disk.RemoveTree(name)
	})
}

// scriptOutput deletes what a build script has generated, if the script may run again.
// Cargo would run it over the files of its last run.
func (p pruner) scriptOutput(dir string, entry os.DirEntry) error {
	unit := unitName().FindStringSubmatch(entry.Name())
	generated, _ := os.ReadDir(filepath.Join(dir, "out")) // a compiled script has none
	if unit == nil || len(generated) > 0 && (p.changedPackages[unit[1]] || p.anyChanged && p.readsOtherPackages(dir)) {
		return disk.RemoveTree(dir)
	}
	return nil
}

// readsOtherPackages reports whether a build script has named an input in the checkout that may lie outside its package.
func (p pruner) readsOtherPackages(dir string) bool {
	output, err := os.ReadFile(filepath.Join(dir, "output"))
	if err != nil { // the script has not finished, so its inputs are unknown
		return true
	}
	for line := range strings.Lines(string(output)) {
		_, input, isInput := strings.Cut(line, ":rerun-if-changed=")
		if isInput && (strings.HasPrefix(input, "..") || strings.HasPrefix(input, p.top)) {
			return true
		}
	}
	return false
}

// packagesOf returns the names of the packages that hold the files.
func packagesOf(top string, files []string) map[string]bool {
	names, seen := map[string]bool{}, map[string]bool{}
	for _, file := range files {
		for dir := path.Dir(file); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			var manifest struct{ Package struct{ Name string } }
			_, _ = toml.DecodeFile(filepath.Join(top, dir, "Cargo.toml"), &manifest) // Cargo reports one that is broken
			if manifest.Package.Name != "" {
				names[manifest.Package.Name] = true
				break
			}
		}
	}
	return names
}

func eachEntry(dir string, visit func(name string, entry os.DirEntry) error) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, visit(filepath.Join(dir, entry.Name()), entry))
	}
	return err
}
