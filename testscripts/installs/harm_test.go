//go:build unix

package installs

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// harm is something that an occupant or a test does to the path in $p.
type harm struct {
	kind   fs.FileMode
	script string
	// unshared keeps it away from a file that is linked to the store.
	unshared bool
}

const regular fs.FileMode = 0

var harms = []harm{
	{kind: regular, script: `echo version=9 >>"$p"`},
	{kind: regular, script: `tr a-z b-za <"$p" >edit.log && cat edit.log >"$p"`},
	// Size and time stay as they were. No package manager notices that in its store.
	{kind: regular, script: `cp -p "$p" old.log && tr a-z b-za <old.log >"$p" && touch -r old.log "$p"`, unshared: true},
	{kind: regular, script: `echo version=8 >new.log && mv -f new.log "$p"`},
	{kind: regular, script: `rm "$p"`},
	{kind: regular, script: `mv "$p" "$p.orig"`},
	{kind: regular, script: `rm "$p" && mkdir "$p"`},
	{kind: regular, script: `rm "$p" && ln -s missing "$p"`},
	{kind: regular, script: `echo version=7 >linked.log && ln -f linked.log "$p"`},
	{kind: regular, script: `ln "$p" "$p.link"`},
	{kind: regular, script: `chmod 700 "$p"`},

	{kind: fs.ModeDir, script: `rm -r "$p"`},
	{kind: fs.ModeDir, script: `rm -r "$p" && echo >"$p"`},
	{kind: fs.ModeDir, script: `echo version=6 >"$p/extra.gen.sh"`},
	{kind: fs.ModeDir, script: `mkdir -p "$p/.cache/empty"`},
	{kind: fs.ModeDir, script: `chmod 700 "$p"`},
	{kind: fs.ModeDir, script: `away=$(mktemp -d ~/away.XXXXXX) && mv "$p" "$away/dir" && ln -s "$away/dir" "$p"`},

	{kind: fs.ModeSymlink, script: `rm "$p"`},
	{kind: fs.ModeSymlink, script: `rm "$p" && ln -s missing "$p"`},
	{kind: fs.ModeSymlink, script: `rm "$p" && mkdir "$p"`},
}

// drawHarm returns a script that damages an installed file or a source. It succeeds even if that path has gone.
func (h *history) drawHarm(files listing) string {
	chosen := pick(h, harms...)
	spareStore := chosen.unshared || strings.HasPrefix(chosen.script, "chmod") && !h.installer.repairsModes
	var paths []string
	for _, path := range slices.Sorted(maps.Keys(files)) {
		inReach := strings.HasPrefix(path, "node_modules") || strings.HasPrefix(path, "src/")
		if inReach && files[path].mode.Type() == chosen.kind && (!spareStore || !isPackageFile(path)) {
			paths = append(paths, path)
		}
	}
	return fmt.Sprintf(`p='%s'; { %s; } || true`, pick(h, paths...), chosen.script)
}

// isPackageFile is true for the paths that may be links to the store.
func isPackageFile(path string) bool {
	return strings.HasPrefix(path, "node_modules/") && !strings.HasPrefix(path, "node_modules/.tools")
}
