package config

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Duration is a Go duration, or a number of days or weeks: 90m, 24h, 14d, 2w.
type Duration time.Duration

// UnmarshalText parses a duration from a setting or a flag.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	for suffix, unit := range map[string]time.Duration{"d": 24 * time.Hour, "w": 7 * 24 * time.Hour} {
		if number, ok := strings.CutSuffix(string(text), suffix); ok {
			if n, bad := strconv.ParseFloat(number, 64); bad == nil && n >= 0 && n*float64(unit) < math.MaxInt64 {
				parsed, err = time.Duration(n*float64(unit)), nil
			}
		}
	}
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a duration such as 90m, 24h or 14d", text)
	}
	*d = Duration(parsed)
	return nil
}

// Size is a number of bytes, written as 500MB or 10GiB.
type Size int64

// UnmarshalText parses a size.
func (s *Size) UnmarshalText(text []byte) error {
	bytes, err := humanize.ParseBytes(string(text))
	// Refuse a bare number: a user who writes 10 hardly means ten bytes.
	_, notBare := strconv.ParseFloat(string(text), 64)
	if err != nil || bytes > math.MaxInt64 || notBare == nil && bytes > 0 {
		return fmt.Errorf("%q is not a size such as 500MB or 10GB", text)
	}
	*s = Size(bytes)
	return nil
}

// Commands are shell commands that run in turn, written as one string or a list.
type Commands []string

// UnmarshalTOML accepts both forms. An empty string turns an earlier file's hook off.
func (c *Commands) UnmarshalTOML(value any) error {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	*c = nil
	for _, item := range items {
		command, ok := item.(string)
		if !ok {
			return errors.New("a hook is a shell command, or a list of them")
		}
		if strings.TrimSpace(command) != "" {
			*c = append(*c, command)
		}
	}
	return nil
}
