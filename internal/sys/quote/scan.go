package quote

import (
	"iter"
	"strings"
	"unicode"
)

// These functions take a file's text apart. They read whole directories of dependencies, for which regular
// expressions are too slow.

// assignments yields each name that an equals sign or a colon follows, with all the text after that sign.
func assignments(text string) iter.Seq2[string, string] {
	return func(yield func(name, rest string) bool) {
		for at := range len(text) {
			if text[at] != '=' && text[at] != ':' {
				continue
			}
			if name := nameAtEnd(text[:at]); name != "" && !yield(name, strings.TrimLeft(text[at+1:], " \t")) {
				return
			}
		}
	}
}

// nameAtEnd returns the name that a text ends with, before any closing quote and blanks.
func nameAtEnd(text string) string {
	end := len(text)
	for end > 0 && (text[end-1] == ' ' || text[end-1] == '\t') {
		end--
	}
	if end > 0 && (text[end-1] == '"' || text[end-1] == '\'') {
		end--
	}
	start := end
	for start > 0 && isInName(text[start-1]) {
		start--
	}
	return text[start:end]
}

// quotedStart returns what stands between the quotes that a text starts with. It may have several lines.
func quotedStart(text string) (value string, isQuoted bool) {
	if text == "" || text[0] != '"' && text[0] != '\'' && text[0] != '`' {
		return "", false
	}
	for at := 1; at < len(text); at++ {
		if text[at] == text[0] {
			return text[1:at], true
		}
		if text[at] == '\\' && text[0] == '"' {
			at++
		}
	}
	return "", false
}

// wordAtStart returns a text up to its first space, control character or stop. It reads no more than a key could take.
func wordAtStart(text, stops string) string {
	const longest = 4 << 10
	text = text[:min(len(text), longest)]
	isEnd := func(r rune) bool { return r <= ' ' || strings.ContainsRune(stops, r) }
	if end := strings.IndexFunc(text, isEnd); end >= 0 {
		return text[:end]
	}
	return text
}

// longWords yields the long runs of the characters that keys are made of, with their offsets.
func longWords(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start := 0; start < len(text); start++ {
			end := start
			for end < len(text) && base64Digit(text[end:]) >= 0 {
				end++
			}
			if end-start >= shortestElse && !yield(start, text[start:end]) {
				return
			}
			start = end
		}
	}
}

// endsIn reports whether a name has one of some endings, in any case and before any number. The endings are in small
// letters.
func endsIn(name string, endings []string) bool {
	for name != "" && (isDigit(name[len(name)-1]) || name[len(name)-1] == '_') {
		name = name[:len(name)-1]
	}
	const toSmall = 'a' - 'A'
	for _, ending := range endings {
		start := len(name) - len(ending)
		if start >= 0 && name[len(name)-1]|toSmall == ending[len(ending)-1] && strings.EqualFold(name[start:], ending) {
			return true
		}
	}
	return false
}

// isMixed reports whether a value has both letters and digits, as a generated one does.
func isMixed(value string) bool {
	return strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit)
}

func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return isUpper(c) || isLower(c) }
func isInName(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' || c == '.' || c == '-' }
