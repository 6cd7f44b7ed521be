package config

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// These limits keep a hostile file from stalling the TOML decoder, whose cost grows with the length and depth
// of keys. No real setting comes near them.
const (
	longestKey = 256
	deepestKey = 8
)

// tomlToken matches a string, a comment, a word or one sign. It leaves syntax errors to the decoder.
var tomlToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"""(?s:\\.|[^\\])*?(?:"{3,5}|$)|'''(?s:.*?)(?:'{3,5}|$)|"(?:\\.|[^"\\\n])*"?|'[^'\n]*'?|#.*|[\w-]+|[^ \t]`)
})

func checkDepth(text string) error {
	if len(text) < 4096 {
		return nil // too short to cost anything
	}
	depth, length, dots, inValue := 0, 0, 0, false
	for _, at := range tomlToken().FindAllStringIndex(text, -1) {
		token := text[at[0]:at[1]]
		endsKey := token == "=" || token == "]" && !inValue
		if endsKey && length > longestKey || dots >= deepestKey || depth > deepestKey {
			return fmt.Errorf("line %d: a key may have %d characters and %d levels at most",
				1+strings.Count(text[:at[0]], "\n"), longestKey, deepestKey)
		}
		switch token {
		case ".":
			dots++
			continue
		case "{", "[":
			depth++
		case "}", "]":
			depth--
		case "=":
			inValue = true
		case "\n":
			inValue = inValue && depth > 0
		case ",":
		default:
			length += len(token)
			continue
		}
		length, dots = 0, 0
	}
	return nil
}
