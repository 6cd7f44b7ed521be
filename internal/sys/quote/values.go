package quote

import (
	"encoding/base64"
	"html"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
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

// These are the endings of the names whose values are secrets. Code has other uses for a pass, a pin and a key, so
// those count only in settings.
var (
	passwordNames   = []string{"password", "passwd", "passphrase", "secret"}
	credentialNames = slices.Concat(passwordNames,
		[]string{"token", "auth", "pwd", "_key", "-key", "apikey", "accesskey", "secretkey", "privatekey"})
	secretNames = slices.Concat(passwordNames, []string{"token", "auth", "pwd", "key", "pass", "pw", "pin", "salt"})
)

// pattern compiles an expression when it is first used, so that other commands start no slower.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	urlPassword = pattern(`^[^\s:/]*:((?:[^\s@]+)(?:@[^\s@/,]+)*)@`)
	// wordPassword is how .netrc and a URL's query give a password.
	wordPassword = pattern(`(?i)(?:^|[\s?&;])(?:password|pwd)[ =]([^\s&;"']+)(?:$|[&;"'])`)
	// element is how XML gives a value, and blockStart how YAML announces one on the next lines.
	element    = pattern(`<([\w.-]+)>([^<>]+)</`)
	blockStart = pattern(`^[|>][-+0-9]*$`)
	filePath   = pattern(`^[\w.@/-]*/[\w.@-]+\.[a-z]{1,6}$`)
	dotenvName = pattern(`(?i)(^|\.)(env|envrc|vars)($|[._-])`)

	commonEscapes = strings.NewReplacer(`\n`, "\n", `\r`, "\n", `\t`, "\t", `\"`, `"`, `\\`, `\`, `\$`, `$`, `\/`, `/`)
)

// addSettings adds every reading of a file's values. The programs that load such files disagree on quotes, escapes
// and comments, and any of them may have written the log.
func (v *valueSet) addSettings(text string, shortest int) {
	text = strings.ReplaceAll(text, "\r", "\n")
	for name, rest := range assignments(text) {
		if value, isQuoted := quotedStart(rest); isQuoted {
			v.addSetting(name, value, shortest)
		}
	}
	for line := range strings.SplitSeq(text, "\n") {
		v.addLine(line, shortest)
		v.addListed(line, shortest)
	}
	v.addIndented(text)
	for _, match := range element().FindAllStringSubmatch(text, -1) {
		v.addSetting(match[1], html.UnescapeString(match[2]), shortest)
	}
	for _, password := range urlPasswords(text) {
		v.addValue(password, shortestPassword)
	}
	if word := strings.TrimSpace(text); !strings.ContainsAny(word, " \t\n") {
		v.addValue(word, shortestInDotenv) // the file holds nothing but a key
	}
}

// addLine adds the values of a line as a program reads them that knows no quotes.
func (v *valueSet) addLine(line string, shortest int) {
	for name, rest := range assignments(line) {
		beforeComment, _, _ := strings.Cut(rest, " #")
		beforeHash, _, _ := strings.Cut(rest, "#")
		for _, value := range slices.Compact([]string{rest, beforeComment, beforeHash}) {
			v.addSetting(name, strings.Trim(value, "\"'`,; \t"), shortest)
		}
		break // the first assignment takes the rest of the line
	}
	if lower := strings.ToLower(line); !strings.Contains(lower, "password") && !strings.Contains(lower, "pwd") {
		return
	}
	for _, match := range wordPassword().FindAllStringSubmatch(line, -1) {
		for _, password := range passwordReadings(match[1]) {
			v.addValue(password, shortestPassword)
		}
	}
}

// addListed adds the values of a line that has several, as a shell's export, a connection string and a URL's query do.
func (v *valueSet) addListed(line string, shortest int) {
	for name, rest := range assignments(line) {
		word := wordAtStart(rest, "\"'`,;&=}")
		followsEquals := strings.HasSuffix(line[:len(line)-len(rest)], "=")
		// After a colon, a space belongs to the value, and only a comma or a brace ends it.
		if followsEquals || strings.IndexAny(rest[len(word):], ",}") == 0 {
			v.addSetting(name, word, shortest)
		}
	}
}

// addIndented adds the lines below a secret's name, where YAML has a block, a list or a long value.
func (v *valueSet) addIndented(text string) {
	const outside = math.MaxInt
	nameDepth, isBlock := outside, false
	for line := range strings.SplitSeq(text, "\n") {
		content := strings.TrimSpace(line)
		if content == "" {
			continue
		}
		depth := len(line) - len(strings.TrimLeft(line, " "))
		name, rest, hasColon := strings.Cut(content, ":")
		if depth > nameDepth && (isBlock || !hasColon && content[0] != '#') {
			v.addValue(strings.Trim(strings.TrimPrefix(content, "- "), `"'`), shortestPassword)
			continue
		}
		nameDepth, rest = outside, strings.TrimSpace(rest)
		if hasColon && endsIn(name, secretNames) && (rest == "" || blockStart().MatchString(rest)) {
			nameDepth, isBlock = depth, rest != ""
		}
	}
}

func (v *valueSet) addSetting(name, value string, shortest int) {
	switch {
	case endsIn(name, secretNames):
		shortest = shortestPassword
		v.addDecoded(value)
	case shortest == shortestInDotenv && isMixed(value):
		shortest = shortestMixed
	case len(value) < shortest:
		return
	case shortest == shortestElse && strings.Contains(value, "/") && filePath().MatchString(value):
		return // a build's manifest names the project's files, and the agent has to know which one failed
	}
	v.addEscaped(value, shortest)
}

// addCredentials adds the values of code or data that are plainly credentials. The rules for settings would also take
// the words, paths and messages that logs are made of.
func (v *valueSet) addCredentials(text string) {
	for name, rest := range assignments(text) {
		if !endsIn(name, credentialNames) {
			continue
		}
		value, isQuoted := quotedStart(rest)
		if !isQuoted {
			value = wordAtStart(rest, "\"'`,;&")
		}
		isPassword := isQuoted && endsIn(name, passwordNames) && !isLabel(value)
		if isCredential(value) || isPassword && !strings.ContainsAny(value, "\n(){}") {
			v.addEscaped(value, shortestInDotenv)
			v.addDecoded(value)
		}
	}
	for _, password := range urlPasswords(text) {
		if isCredential(password) {
			v.addValue(password, shortestInDotenv)
		}
	}
	if word := strings.TrimSpace(text); isCredential(word) && !strings.ContainsAny(word, `."'`) {
		v.addValue(word, shortestElse) // the file holds nothing but a key
	}
}

// isCredential tells a key or a password from a word or an expression.
func isCredential(value string) bool {
	return !strings.ContainsAny(value, " \t\n(){}[]") && strings.ContainsAny(value, "0123456789-")
}

// isLabel reports whether a value only speaks of a secret, as a prompt or an example does.
func isLabel(value string) bool {
	lower := strings.ToLower(value)
	return slices.ContainsFunc(passwordNames, func(name string) bool { return strings.Contains(lower, name) })
}

// addWords adds the words that look generated, wherever they stand.
func (v *valueSet) addWords(text string) {
	for _, word := range longWords(text) {
		if isMixed(word) || len(word) >= shortestWord {
			v.addValue(word, shortestElse)
		}
	}
}

// addKeyStore adds a small binary file as it is, as it prints, and each long string in it.
func (v *valueSet) addKeyStore(content string) {
	if len(strings.Trim(content, "\x00")) >= shortestInDotenv {
		v.add(content)
	}
	v.addValue(content, shortestElse)
	isBinary := func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) }
	for text := range strings.FieldsFuncSeq(content, isBinary) {
		v.addValue(text, shortestElse)
	}
}

// addDecoded adds what a value says in Base64, as the files of npm, Docker and Kubernetes keep a password.
func (v *valueSet) addDecoded(value string) {
	decoded, err := base64.StdEncoding.DecodeString(value)
	if err != nil || !utf8.Valid(decoded) {
		return
	}
	v.addValue(string(decoded), shortestMixed)
	if _, password, isLogin := strings.Cut(string(decoded), ":"); isLogin {
		v.addValue(password, shortestPassword)
	}
}

// addEscaped adds a value as it is written, and as it reads once its backslashes are undone.
func (v *valueSet) addEscaped(value string, shortest int) {
	v.addValue(value, shortest)
	if strings.Contains(value, `\`) {
		v.addValue(commonEscapes.Replace(value), shortest)
		v.addValue(reading{text: value}.unescape(undoBackslash).text, shortest)
	}
}

// addValue adds each line of a value by itself, since a log may indent the lines or put the time before them.
func (v *valueSet) addValue(value string, shortest int) {
	// A value is made plain when it is quoted, but it keeps all its bytes when it is encoded.
	forms := []string{value}
	if strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }) {
		forms = append(forms, plain(value))
	}
	for _, form := range forms {
		for line := range strings.Lines(form) {
			if line = strings.TrimSpace(line); len(line) >= shortest && !isOrdinary(line) {
				v.add(line)
			}
		}
	}
}

func isOrdinary(line string) bool {
	isRule := strings.Trim(line, "-_=*#/ \x00") == ""
	return isRule || slices.ContainsFunc(ordinary, func(word string) bool { return strings.EqualFold(word, line) })
}

// urlPasswords returns each reading of the passwords in a text's URLs.
func urlPasswords(text string) (passwords []string) {
	_, text, _ = strings.Cut(text, "://")
	for afterScheme := range strings.SplitSeq(text, "://") {
		word := wordAtStart(afterScheme, "")
		if !strings.Contains(word, "@") {
			continue
		}
		if match := urlPassword().FindStringSubmatch(word); match != nil {
			passwords = append(passwords, passwordReadings(match[1])...)
		}
	}
	return passwords
}

// passwordReadings returns what programs make of a password. They disagree on whether it may have an at sign.
func passwordReadings(written string) (passwords []string) {
	first, _, _ := strings.Cut(written, "@")
	for _, password := range []string{written, first} {
		decoded, _ := url.PathUnescape(password) // it is empty if the password is not encoded
		passwords = append(passwords, password, decoded)
	}
	return passwords
}
