package agent

import (
	"io/fs"
	"os"
	"strings"
)

// flagValues returns the values of a flag among words, in order. names are its long and its one-letter form.
func flagValues(words []string, names ...string) (values []string) {
	for at, word := range words {
		for _, name := range names {
			rest, found := strings.CutPrefix(word, name)
			isShort := !strings.HasPrefix(name, "--")
			switch {
			case word == name && at+1 < len(words):
				values = append(values, words[at+1])
			case found && rest != "" && (isShort || rest[0] == '='):
				values = append(values, strings.TrimPrefix(rest, "="))
			}
		}
	}
	return values
}

// filesIn returns the paths below dir that match a pattern, relative to dir. The name of dir is no pattern.
func filesIn(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // it fails only for a bad pattern
	return names
}
