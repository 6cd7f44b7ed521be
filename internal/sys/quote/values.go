package quote

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// The length from which a value is masked. A shorter value would also match much harmless text.
const (
	shortestPassword = 4
	shortestMixed    = 6
	shortestInDotenv = 8
	shortestElse     = 16
	shortestWord     = 32
)

// ordinary are values that keep nothing secret, and that logs are full of.
var ordinary = []string{
	"true", "false", "null", "none", "test", "testing", "local", "debug", "enabled", "disabled",
	"development", "production", "localhost", "127.0.0.1", "utf8mb4",
}

// pattern compiles an expression when it is first used, so that other commands start no slower.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

const assignment = `([\w.-]+)["']?[ \t]*[=:][ \t]*`

var (
	quotedValue = pattern(assignment + `("(?:\\(?s:.)|[^"\\])*"|'[^']*'|` + "`[^`]*`)")
	restOfLine  = pattern(assignment + `(.*)`)
	urlPassword = pattern(`://[^\s:/]*:((?:[^\s@]+)(?:@[^\s@/,]+)*)@`)
	// wordPassword is how .netrc and a URL's query give a password.
	wordPassword = pattern(`(?im)(?:^|[\s?&;])(?:password|pwd)[ =]([^\s&;"']+)(?:$|[&;"'])`)
	longWord     = pattern(`[\w+/-]{16,}=*`)
	secretName   = pattern(`(?i)(pass|password|passwd|passphrase|pwd?|pin|secret|token|key|salt|auth)[\d_]*$`)
	dotenvName   = pattern(`(?i)(^|\.)(env|envrc|vars)($|[._-])`)
)

// SecretsIn gathers the values in files of settings. It passes over a path that is missing or no regular file, and
// over binary files and those above 1 MB. A dotenv file that cannot be read is an error.
func SecretsIn(paths ...string) (Secrets, error) {
	s := Secrets{pieces: map[string]bool{}}
	for _, path := range paths {
		if info, err := os.Stat(path); disk.Absent(err) || err == nil && !info.Mode().IsRegular() {
			continue
		}
		text, err := disk.ReadText(path)
		isDotenv := IsDotenv(path)
		switch {
		case err == nil && isDotenv:
			s.addFile(text, shortestInDotenv)
		case err == nil:
			s.addFile(text, shortestElse)
		case isDotenv || !fault.Is(err, fault.BadConfig):
			return Secrets{}, err
		}
	}
	return s, nil
}

// addFile adds every reading of a file's values. The programs that load such files disagree on quotes, escapes and
// comments, and any of them may have written the log.
func (s Secrets) addFile(text string, shortest int) {
	assign := func(name string, readings ...string) {
		for _, value := range readings {
			if secretName().MatchString(name) {
				s.addValue(value, shortestPassword)
			} else if shortest == shortestInDotenv && isMixed(value) {
				s.addValue(value, shortestMixed)
			} else {
				s.addValue(value, shortest)
			}
		}
	}
	unescape := strings.NewReplacer(`\n`, "\n", `\r`, "\n", `\t`, "\t", `\"`, `"`, `\\`, `\`, `\$`, `$`, `\/`, `/`)
	for _, match := range quotedValue().FindAllStringSubmatch(text, -1) {
		value := match[2][1 : len(match[2])-1]
		assign(match[1], value, unescape.Replace(value))
	}
	for _, match := range restOfLine().FindAllStringSubmatch(text, -1) {
		beforeComment, _, _ := strings.Cut(match[2], " #")
		beforeHash, _, _ := strings.Cut(match[2], "#")
		for _, value := range []string{match[2], beforeComment, beforeHash} {
			value = strings.Trim(value, "\"'`,; \t")
			assign(match[1], value, unescape.Replace(value))
		}
	}
	passwords := urlPassword().FindAllStringSubmatch(text, -1)
	passwords = append(passwords, wordPassword().FindAllStringSubmatch(text, -1)...)
	for _, match := range passwords {
		// Programs disagree on whether a password may have an at sign.
		first, _, _ := strings.Cut(match[1], "@")
		for _, password := range []string{match[1], first} {
			decoded, _ := url.PathUnescape(password) // it is empty if the password is not encoded
			assign("password", password, decoded)
		}
	}
	for _, word := range longWord().FindAllString(text, -1) {
		if isMixed(word) || len(word) >= shortestWord {
			s.addValue(word, shortestElse)
		}
	}
	if word := strings.TrimSpace(text); !strings.ContainsAny(word, " \t\n") {
		s.addValue(word, shortestInDotenv) // the file holds nothing but a key
	}
}

// addValue adds each line of a value by itself, since a log may indent the lines or put the time before them.
func (s Secrets) addValue(value string, shortest int) {
	for line := range strings.Lines(plain(value)) {
		line = strings.TrimSpace(line)
		isRule := strings.Trim(line, "-_=*#/ ") == ""
		if len(line) >= shortest && !isRule && !slices.Contains(ordinary, strings.ToLower(line)) {
			s.add(line)
			s.add(url.QueryEscape(line))
		}
	}
}

// isMixed reports whether a value has both letters and digits, as a generated one does.
func isMixed(value string) bool {
	return strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit)
}

// IsDotenv reports whether a file is named like .env.
func IsDotenv(path string) bool {
	return dotenvName().MatchString(filepath.Base(path))
}
