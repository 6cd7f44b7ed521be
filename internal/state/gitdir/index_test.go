//go:build unix

package gitdir

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Names of every length modulo eight try the padding, and the long one a prefix of two bytes in version 4.
const fill = `for name in a ab abc abcd abcde abcdef abcdefg abcdefgh 'sp ace' "$(printf 'caf\303\251\nline')"; do echo "$name" > "$name"; done
long=deep/$(printf %0200d 0); mkdir -p $long; echo 1 > $long/one; echo 2 > $long/two; echo last > last
chmod +x ab; ln -s a link; git add .; git commit -qm First
git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),module
git update-index --assume-unchanged abc
`

func eachFormat(t *testing.T, test func(t *testing.T, sh func(string) string, file string, idLength int)) {
	for hash, idLength := range map[string]int{"sha1": 40, "sha256": 64} {
		for version, script := range map[byte]string{
			2: "", 3: "git update-index --skip-worktree abcd", 4: "git update-index --skip-worktree abcd; git update-index --index-version 4",
		} {
			t.Run(fmt.Sprintf("%s version %d", hash, version), func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				w := &testenv.World{T: t, Env: testenv.Environ(dir)}
				sh := func(script string) string { return w.Sh(dir, script) }
				sh("git init -q --object-format=" + hash + "\n" + fill + script)
				file := filepath.Join(dir, ".git", "index")
				data, err := os.ReadFile(file)
				assert.NilError(t, err)
				assert.Equal(t, data[7], version)
				test(t, sh, file, idLength)
			})
		}
	}
}

func TestReadAgreesWithGit(t *testing.T) {
	eachFormat(t, func(t *testing.T, sh func(string) string, file string, idLength int) {
		var tags, modes, stats string
		extensions, err := ReadIndex(file, idLength, func(e IndexEntry) {
			tag := "H"
			if e.SkipWorktree {
				tag = "S"
			} else if e.AssumeUnchanged {
				tag = "h"
			}
			tags += fmt.Sprintf("%s %s\x00", tag, e.Path)
			modes += fmt.Sprintf("%06o\n", e.Mode)
			stats += fmt.Sprintf("%d:%d\n%d:%d\n%d\n%d\n", e.Stat.CtimeSec, e.Stat.CtimeNsec, e.Stat.MtimeSec, e.Stat.MtimeNsec, e.Stat.Inode, e.Stat.Size)
		})
		assert.NilError(t, err)
		assert.Equal(t, tags, sh("git ls-files -z -v"))
		assert.Equal(t, modes, sh("git ls-files --stage | cut -c1-6")+"\n")
		assert.Equal(t, stats, sh(`git ls-files --debug | awk '/^  .time:|^  size:/ { print $2 } /^  dev:/ { print $4 }'`)+"\n")
		assert.Assert(t, extensions.Has("TREE") && !extensions.Partial())
	})
}

func TestSplitIndexIsPartial(t *testing.T) {
	eachFormat(t, func(t *testing.T, sh func(string) string, file string, idLength int) {
		sh("git update-index --split-index")
		extensions, err := ReadIndex(file, idLength, func(IndexEntry) {})
		assert.NilError(t, err)
		assert.Assert(t, extensions.Partial())
	})
}

func TestDropCachesKeepsEverythingElse(t *testing.T) {
	eachFormat(t, func(t *testing.T, sh func(string) string, file string, idLength int) {
		sh(`id=$(git rev-parse :a); printf "0 $id\ta\n100644 $id 2\ta\n100644 $id 3\ta\n" | git update-index --index-info; git add a
			git -c index.threads=2 update-index --untracked-cache; touch -t 202001010000 .git/index`)
		const listing = "git ls-files --stage -v --resolve-undo --debug"
		before, written := sh(listing), disk.ModTime(file)
		assert.NilError(t, DropIndexCaches(file, idLength))
		extensions, err := ReadIndex(file, idLength, func(IndexEntry) {})
		assert.NilError(t, err)
		assert.Assert(t, len(extensions) == 1 && extensions.Has("REUC"), "%v", extensions)
		assert.Equal(t, sh(listing), before)
		assert.Equal(t, disk.ModTime(file), written)
		sh("git fsck") // it checks the index's checksum
	})
}

func TestDamagedIndexIsAnError(t *testing.T) {
	eachFormat(t, func(t *testing.T, _ func(string) string, file string, idLength int) {
		data, err := os.ReadFile(file)
		assert.NilError(t, err)
		newer := slices.Clone(data)
		newer[7] = 5
		for _, damaged := range [][]byte{nil, data[:11], data[:100], data[:len(data)/2], data[:len(data)-1], newer, []byte(strings.Repeat("\xff", 999))} {
			assert.NilError(t, os.WriteFile(file, damaged, 0o666))
			_, err := ReadIndex(file, idLength, func(IndexEntry) {})
			assert.ErrorContains(t, err, "reading the index")
		}
	})
}
