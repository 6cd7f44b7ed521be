package quote

import (
	"encoding/json"
	"html"
	"iter"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"
)

// span is a range of bytes in the text that is quoted.
type span struct{ from, to int }

// reading is a text as it is, or with encodings undone. Decoding the short text that is quoted finds a secret however
// a program has encoded it, and whatever was encoded with it.
type reading struct {
	text string
	// sources has the origin of each byte. It is nil for the text as it is.
	sources []span
}

// source returns the part of the quoted text that some bytes of the reading were decoded from.
func (r reading) source(from, to int) span {
	if r.sources == nil {
		return span{from, to}
	}
	return span{r.sources[from].from, r.sources[to-1].to}
}

// readings yields a text, and each result of undoing one or two encodings.
func readings(text string) iter.Seq[reading] {
	return func(yield func(reading) bool) { reading{text: text}.decode(2, yield) }
}

func (r reading) decode(depth int, yield func(reading) bool) bool {
	if !yield(r) {
		return false
	}
	if depth == 0 {
		return true
	}
	var decoded []reading
	for _, one := range escapings {
		if strings.Contains(r.text, one.sign) {
			decoded = append(decoded, r.unescape(one.undo))
		}
	}
	// Nothing says where an encoded word starts, so each alignment is tried.
	for skip := range 4 {
		decoded = append(decoded, r.unpack(6, skip, base64Digit))
	}
	for skip := range 2 {
		decoded = append(decoded, r.unpack(4, skip, hexDigit))
	}
	for _, one := range decoded {
		if len(one.text) >= shortestPassword && !one.decode(depth-1, yield) {
			return false
		}
	}
	return true
}

// unescaper decodes the escape that a text starts with. Its size is 0 if there is none.
type unescaper func(text string) (decoded string, size int)

var escapings = []struct {
	// sign is the character without which a text has nothing to undo.
	sign string
	undo unescaper
}{{`\`, undoBackslash}, {"%", undoPercent}, {"+", undoForm}, {"&", undoEntity}}

func (r reading) unescape(undo unescaper) reading {
	text, sources := make([]byte, 0, len(r.text)), make([]span, 0, len(r.text))
	for at := 0; at < len(r.text); {
		decoded, size := undo(r.text[at:])
		if size == 0 {
			decoded, size = r.text[at:at+1], 1
		}
		text = append(text, decoded...)
		for range len(decoded) {
			sources = append(sources, r.source(at, at+size))
		}
		at += size
	}
	return reading{string(text), sources}
}

// undoBackslash reads the escapes of JSON, of most languages' strings, and of the shell.
func undoBackslash(text string) (string, int) {
	if len(text) < 2 || text[0] != '\\' {
		return "", 0
	}
	if r, isWide, rest, err := strconv.UnquoteChar(text, '"'); err == nil {
		if isWide {
			return string(r), len(text) - len(rest)
		}
		return string([]byte{byte(r)}), len(text) - len(rest)
	}
	const pair = len(`\ud83d\udd11`)
	var decoded string
	if text[1] == 'u' && len(text) >= pair && json.Unmarshal([]byte(`"`+text[:pair]+`"`), &decoded) == nil {
		return decoded, pair
	}
	return text[1:2], 2
}

func undoPercent(text string) (string, int) {
	if len(text) >= 3 && text[0] == '%' {
		if decoded, err := url.PathUnescape(text[:3]); err == nil {
			return decoded, 3
		}
	}
	return "", 0
}

// undoForm reads a URL's query, in which a plus sign is a space.
func undoForm(text string) (string, int) {
	if text[0] == '+' {
		return " ", 1
	}
	return undoPercent(text)
}

// undoEntity reads the escapes of HTML and XML.
func undoEntity(text string) (string, int) {
	if text[0] != '&' {
		return "", 0
	}
	size := strings.IndexByte(text[:min(len(text), len("&#x10ffff;"))], ';') + 1
	if decoded := html.UnescapeString(text[:size]); utf8.RuneCountInString(decoded) == 1 {
		return decoded, size
	}
	return "", 0
}

// unpack reads the digits of a text as bytes, after skipping the first few. Each digit gives width bits. It passes
// over all other characters, so wrapped lines and separators do no harm.
func (r reading) unpack(width, skip int, digit func(text string) (value int)) reading {
	most := len(r.text) * width / 8
	text, sources := make([]byte, 0, most), make([]span, 0, most)
	var pending, count, start int
	for at := range len(r.text) {
		value := digit(r.text[at:])
		if value < 0 {
			continue
		}
		if skip > 0 {
			skip--
			continue
		}
		if count == 0 {
			start = at
		}
		pending, count = pending<<width|value, count+width
		if count >= 8 {
			count -= 8
			text, sources = append(text, byte(pending>>count)), append(sources, r.source(start, at+1))
			start = at
		}
	}
	return reading{string(text), sources}
}

// base64Digit returns the value of a text's first character in either alphabet of Base64, or -1.
func base64Digit(text string) int {
	switch c := text[0]; {
	case isUpper(c):
		return int(c - 'A')
	case isLower(c):
		return int(c-'a') + 26
	case isDigit(c):
		return int(c-'0') + 52
	case c == '+', c == '-':
		return 62
	case c == '/', c == '_':
		return 63
	}
	return -1
}

// hexDigit returns the value of a text's first character as a hex digit, or -1.
func hexDigit(text string) int {
	switch c := text[0]; {
	case strings.HasPrefix(text, "0x"):
		return -1
	case isDigit(c):
		return int(c - '0')
	case 'a' <= c && c <= 'f':
		return int(c-'a') + 10
	case 'A' <= c && c <= 'F':
		return int(c-'A') + 10
	}
	return -1
}
