package testscripts

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

const (
	// commandStart matches what comes before the name of a program that is run.
	commandStart = `(^|[;&|({'"]|\b(exec|then|do|else|if|until|while|xargs|need|env -i|exits \d+)\s|\s--\s)\s*`
	// otherWords matches the arguments of a command up to the one in question.
	otherWords = `( +[^\s;&|]+)*? +`
	// otherOptions does the same where only options can come first.
	otherOptions = `( +-\w+)* +`
)

// unportable is shell text that fails with the BSD tools or the bash 3.2 of macOS.
type unportable struct {
	pattern *regexp.Regexp
	example string
	advice  string
}

func gnuCommand(pattern, example, advice string) unportable {
	return unportable{regexp.MustCompile(commandStart + pattern), example, advice}
}

var unportables = []unportable{
	gnuCommand(`sed`+otherOptions+`-[nE]*i\s`, `sed -E -i s/a/b/ f`, `write "sed -i.old", and remove the copy`),
	gnuCommand(`sed`+otherOptions+`-[nE]*[zs]\s`, `ls | sed -z p`, `use xargs -0`),
	gnuCommand(`sed [^;|]*\\[+?|wsb]`, `sed 's/a\+//'`, `use sed -E, and classes such as [[:space:]]`),
	gnuCommand(`timeout +(-\w|[\d.]+[smh]? +\w)`, `exits 1 timeout 60 git`, `the test's own deadline ends a hang`),
	gnuCommand(`setsid\s`, `(env -i setsid sleep 9 &)`, `use perl's POSIX::setsid`),
	gnuCommand(`truncate +-`, `truncate -s 9 f`, `use "dd if=/dev/null of=FILE bs=1 seek=SIZE"`),
	gnuCommand(`touch`+otherWords+`-d\s`, `touch -r a -d '-1 minute' a`, `use touch -t`),
	gnuCommand(`stat`+otherOptions+`-L?c`, `echo $(stat -c %a f)`, `use ls -l, or find -perm`),
	gnuCommand(`(readlink +-[fem]|realpath\s)`, `readlink -f f`, `use cd and pwd -P`),
	gnuCommand(`date`+otherWords+`(-d|\S*%N)`, `date -u -d yesterday`, `write the date out`),
	gnuCommand(`grep`+otherOptions+`-\w*P`, `grep -qP a`, `use grep -E`),
	gnuCommand(`find`+otherWords+`-(f?printf|regextype|readable|writable|executable)\b`,
		`find . -printf %p`, `use -exec`),
	gnuCommand(`head +-[cn] *(-\d|\d+[kKMG])`, `head -c -1 f`, `give a plain number, or use sed '$d'`),
	gnuCommand(`(du`+otherOptions+`-\w*b|(cp|mv|ln)`+otherOptions+`-\w*[Tt]\s|ln +-s?r|xargs`+otherOptions+`-[dr])`,
		`mv -T a b`, `use the options of POSIX`),
	gnuCommand(`(cp|mv|rm|ln|ls|du|df|ps|wc|cut|sed|env|date|head|tail|stat|touch|chmod|mkdir|mktemp|xargs)`+
		otherOptions+`--\w`, `cp -a --reflink a b`, `use the short options of POSIX`),
	gnuCommand(`(tac|shuf|nproc|flock|sha\d+sum|md5sum|fallocate|stdbuf|numfmt|getent|pidof)( +[-\w$"<>|]|\)|$)`,
		`cat f | tac`, `macOS lacks this program`),
	gnuCommand(`(setpriv|unshare|strace|[gs]etfacl|[gs]etfattr|chattr)(\s|$)`,
		`need strace`, `only Linux has this program`),
	gnuCommand(`((mapfile|readarray|coproc)\s|(declare|local) +-[An]|wait +-n|shopt +-s +globstar)`,
		`declare -A seen`, `this needs bash 4`),
	{regexp.MustCompile(`\$\{\w+(,,?|\^\^?|@[QU])\}|&>>|\s\|&\s|;;&`), `echo ${name,,}`, `this needs bash 4`},
	{regexp.MustCompile(`(^|[\s"'=<>])/(proc/|dev/full|bin/(true|false))`), `cat /proc/1/stat`, `macOS lacks this path`},
}

// A test that is about Linux says so: a scenario with "[!linux] skip", one of its lines with "[linux]",
// and a Go file with its name or its build constraint.
func TestPortableTestsUseNothingThatMacOSLacks(t *testing.T) {
	t.Parallel()
	for _, kind := range unportables {
		assert.Assert(t, kind.pattern.MatchString(kind.example), "%s misses its own example", kind.pattern)
	}
	checked := 0
	assert.NilError(t, filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != ".." && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case entry.IsDir() || entry.Name() == "portable_test.go":
			return nil
		case strings.HasSuffix(path, "_test.go"):
			checkGoStrings(t, path)
			checked++
		case strings.HasSuffix(path, ".txtar") || strings.Contains(path, "testdata") && strings.HasSuffix(path, ".sh"):
			checkScript(t, path)
			checked++
		}
		return nil
	}))
	assert.Assert(t, checked > 100, "only %d files were found", checked)
}

func checkScript(t *testing.T, path string) {
	text, err := os.ReadFile(path)
	assert.NilError(t, err)
	portable, _, _ := strings.Cut(string(text), "\n[!linux] skip")
	refuseUnportable(t, path, 1, portable)
}

func checkGoStrings(t *testing.T, path string) {
	mac := build.Default
	mac.GOOS = "darwin"
	isBuilt, err := mac.MatchFile(filepath.Split(path))
	assert.NilError(t, err)
	if !isBuilt {
		return
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
	assert.NilError(t, err)
	for node := range ast.Preorder(file) {
		if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			text, err := strconv.Unquote(literal.Value)
			assert.NilError(t, err)
			refuseUnportable(t, path, files.Position(literal.Pos()).Line, text)
		}
	}
}

func refuseUnportable(t *testing.T, path string, firstLine int, text string) {
	for at, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") || strings.HasPrefix(line, "[linux] ") {
			continue
		}
		for _, kind := range unportables {
			if found := kind.pattern.FindString(line); found != "" {
				t.Errorf("%s:%d: %q: %s", path, firstLine+at, found, kind.advice)
			}
		}
	}
}
