// Package phrase words counts, lists and ages the same way in every message.
package phrase

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Count gives "1 file" or "2 files".
func Count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "s"):
		return fmt.Sprintf("%d %ses", n, noun)
	case strings.HasSuffix(noun, "y") && !strings.HasSuffix(noun, "ay"):
		return fmt.Sprintf("%d %sies", n, strings.TrimSuffix(noun, "y"))
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Few names the first three items, and counts the rest.
func Few(items []string) string {
	const shown = 3
	named := EachPlain(items[:min(len(items), shown)])
	if len(items) <= shown {
		return strings.Join(named, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(named, ", "), len(items)-shown)
}

// Plain makes a user's text safe to print. It escapes the characters that could move a terminal's cursor or
// reorder a line.
func Plain(text string) string {
	var plain strings.Builder
	for at, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[at:], "\uFFFD"):
			fmt.Fprintf(&plain, `\x%02x`, text[at])
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			plain.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

// EachPlain applies Plain to each text.
func EachPlain(texts []string) []string {
	plain := make([]string, len(texts))
	for i, text := range texts {
		plain[i] = Plain(text)
	}
	return plain
}

// Span gives a duration in its largest whole unit, such as "3 days".
func Span(d time.Duration) string {
	switch {
	case d >= 48*time.Hour:
		return Count(int(d.Round(24*time.Hour)/(24*time.Hour)), "day")
	case d >= time.Hour:
		return Count(int(d/time.Hour), "hour")
	case d >= time.Minute:
		return Count(int(d/time.Minute), "minute")
	}
	return Count(int(max(d, 0)/time.Second), "second")
}

// Known returns nil for the zero value, which JSON then shows as null.
func Known[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// Or returns what value points to, or otherwise if it is nil.
func Or[T any](value *T, otherwise T) T {
	if value == nil {
		return otherwise
	}
	return *value
}

// List returns an empty list for nil, which JSON then shows as [].
func List[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
