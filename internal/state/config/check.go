package config

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/agnivade/levenshtein"
	"github.com/bmatcuk/doublestar/v4"
)

func (s *Settings) validate() error {
	if !strings.Contains(s.Branch, "{flat}") && !strings.Contains(s.Branch, "{name}") {
		return fmt.Errorf("branch %q must contain {flat} or {name}", s.Branch)
	}
	if strings.ContainsAny(s.BranchFor("name"), "{}") {
		return fmt.Errorf("branch %q: only {flat} and {name} are replaced", s.Branch)
	}
	if strings.ContainsAny(strings.ReplaceAll(s.Root, "{repo}", ""), "{}") || strings.HasPrefix(s.Root, "$") {
		return fmt.Errorf("root %q: only {repo} and a leading ~ are replaced", s.Root)
	}
	for _, pattern := range s.GC.Patterns {
		_, alone := regexp.Compile(pattern)
		if _, whole := wholeName(pattern); alone != nil || whole != nil {
			return fmt.Errorf("gc.patterns: %w", cmp.Or(alone, whole))
		}
	}
	if s.Pool.Max < 0 || s.Pool.Max > MaxSpares {
		return fmt.Errorf("pool.max must be between 0 and %d", MaxSpares)
	}
	if s.Tasks.Max < 0 {
		return errors.New("tasks.max must be a number of tasks, or 0 for no limit")
	}
	problems := []error{
		checkEntries("setup.inputs", s.Setup.Inputs),
		checkEntries("setup.copy", s.Setup.Copy), checkEntries("setup.symlink", s.Setup.Symlink),
		checkEntries("setup.sparse", s.Setup.Sparse), checkEntries("pool.keep", s.Pool.Keep),
		checkEntries("check.keep", s.Check.Keep),
	}
	for name, host := range s.Hosts {
		if len(host.Command) == 0 {
			return fmt.Errorf(`hosts.%s needs a command, such as ["ssh", %q]`, name, name)
		}
		problems = append(problems, checkEntries("hosts."+name+".send", host.Send))
	}
	return errors.Join(problems...)
}

// mostAlternatives limits a glob's braces, since each pair multiplies the paths to try.
const mostAlternatives = 12

// checkEntries validates the paths or globs of a setting, and cleans them in place.
func checkEntries(key string, entries []string) error {
	for i, entry := range entries {
		cleaned, ok := InsideRepository(entry)
		if !ok {
			return fmt.Errorf("%s: %q must be a path inside the repository, relative to its top", key, entry)
		}
		if key != "setup.sparse" && !doublestar.ValidatePattern(cleaned) {
			return fmt.Errorf("%s: %q is not a valid glob", key, entry)
		}
		if key != "setup.sparse" && strings.Contains(entry, "{") && strings.Count(entry, ",") > mostAlternatives {
			return fmt.Errorf("%s: %.80q has more than %d commas; write it as several entries", key, entry, mostAlternatives)
		}
		entries[i] = cleaned
	}
	return nil
}

// InsideRepository cleans a relative path, and reports whether it names
// something below the top and outside git's own directory.
func InsideRepository(entry string) (string, bool) {
	cleaned := path.Clean(entry)
	inGitDir := slices.ContainsFunc(strings.Split(cleaned, "/"), func(part string) bool { return strings.EqualFold(part, ".git") })
	return cleaned, filepath.IsLocal(cleaned) && cleaned != "." && !strings.HasPrefix(cleaned, "~") && !inGitDir
}

func unknownKeys(file string, keys []toml.Key) []string {
	const most, longest = 10, 80
	var warnings []string
	for i, key := range keys {
		if i+1 < len(keys) && len(keys[i+1]) > len(key) && slices.Equal(keys[i+1][:len(key)], key) {
			continue // a table: the keys inside it make better warnings
		}
		if len(warnings) == most {
			return append(warnings, file+": and more unknown keys")
		}
		host := "NAME"
		if len(key) > 2 {
			host = key[1]
		}
		typed := fmt.Sprintf("%.*s", longest, key.String())
		distance := func(known string) int {
			// A right key in the wrong table is the likeliest slip.
			if strings.HasSuffix("."+known, "."+key[len(key)-1]) {
				return levenshtein.ComputeDistance(typed, known) - longest
			}
			return levenshtein.ComputeDistance(typed, known)
		}
		nearest := slices.MinFunc(knownKeys(reflect.TypeFor[Settings](), "", fmt.Sprintf("%.*s", longest, host)),
			func(a, b string) int { return distance(a) - distance(b) })
		warnings = append(warnings, fmt.Sprintf("%s: unknown key %s; did you mean %s?", file, typed, nearest))
	}
	return warnings
}

func knownKeys(table reflect.Type, prefix, host string) []string {
	var keys []string
	for field := range table.Fields() {
		key := prefix + field.Tag.Get("toml")
		switch field.Type.Kind() {
		case reflect.Struct:
			keys = append(keys, knownKeys(field.Type, key+".", host)...)
		case reflect.Map:
			keys = append(keys, knownKeys(field.Type.Elem(), key+"."+host+".", host)...)
		default:
			keys = append(keys, key)
		}
	}
	return keys
}
