//go:build unix

package durability

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// Each change is a line of shell about the file $f, the directory $d and the number $n.
var (
	committable = []string{
		`echo "line $n" >> "$f"`,
		`tr a-z A-Z < "$f" > ../tmp$$ && cat ../tmp$$ > "$f"; rm ../tmp$$`, // the size stays
		`awk '{ printf "%s\r\n", $0 }' "$f" > ../tmp$$ && mv ../tmp$$ "$f"; rm -f ../tmp$$`,
		`chmod +x "$f"`,
		`rm -f "$f"`,
		`rm -rf "$d"`,
		`mv "$f" "$d/moved$n"`,
		`mkdir -p "$d/new$n" && echo $n > "$d/new$n/file"`,
		`ln -s "../README.md" "$d/link$n"`,
		`rm -f "$f" && ln -s nowhere "$f"`,
		`rm -f "$f" && mkdir "$f" && echo $n > "$f/inner"`,
		`rm -rf "$d" && echo $n > "$d"`,
		`mv "$d" "real$n" && ln -s "$PWD/real$n" "$d"`,
		`echo $n > "$(printf 'caf\303\251\n%s' $n)"`,
	}
	unseenByGit = []string{
		`chmod u=rwX,go= "$f"`,
		`chmod 700 "$d"`,
		`touch -t 200101010000 "$f"`,
		`cp -p "$f" was && tr a-z b-za < was > "$f" && touch -r was "$f"; rm was`,
		`ln "$f" "hard$n"`,
		`mkdir -p "$d/empty$n"`,
		`mkfifo "$d/pipe$n"`,
		`echo "SECRET=$n" > .env`,
		`mkdir -p "$d/build" && echo $n > "$d/build/out"`,
		`mkdir -p build && git init -q --template= "build/clone$n"`,
		`git update-index --assume-unchanged "$f" && echo "hidden $n" >> "$f"`,
		`git update-index --skip-worktree "$f" && echo "skipped $n" >> "$f"`,
	}
	throughGit = []string{
		`git add "$f"`,
		`echo "staged $n" >> "$f" && git add "$f" && echo unstaged >> "$f"`,
		`echo $n > "intent$n" && git add -N "intent$n"`,
		`git rm -q --cached "$f"`,
		`git add -A && git commit -q --allow-empty -m "Work $n"`,
		`echo "committed $n" >> "$f" && git commit -q -m "Edit $n" "$f"`,
		`git commit -q --allow-empty --amend -m "Amended $n"`,
		`git switch -q --detach && git commit -q --allow-empty -m "Only in the reflog $n" && git switch -q -`,
		`git update-index --index-version 4`,
		`git update-index --split-index`,
		`echo "mine $n" > "$f" && git commit -qam Mine && echo "theirs $n" > "$f" && git commit -qam Theirs && git revert --no-edit HEAD~`,
	}
	anyChange = slices.Concat(committable, unseenByGit, throughGit)
)

// drawWork returns a script of up to most changes. One that does not apply fails, and is passed over.
func drawWork(t *rapid.T, changes []string, most int) string {
	change := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf("f='%s' d='%s' n=%d; %s",
			rapid.SampledFrom([]string{"src/app.txt", "README.md", "src/lib/util.txt", "docs/a b.txt"}).Draw(t, "file"),
			rapid.SampledFrom([]string{"src", "src/lib", "docs"}).Draw(t, "directory"),
			rapid.IntRange(0, 99).Draw(t, "number"),
			rapid.Permutation(changes).Draw(t, "changes")[len(changes)/2])
	})
	return "set +e\n" + strings.Join(rapid.SliceOfN(change, 1, most).Draw(t, "work"), "\n") + "\ntrue"
}
