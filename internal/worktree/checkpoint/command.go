package checkpoint

import (
	"regexp"
	"strings"
	"sync"
)

var (
	leadingCd = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^cd [\w./~-]+ *(&&|;) *`)
	})
	// commandStart matches a program's name, git's subcommand, and the options that follow without a value.
	commandStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(git [a-z-]{1,20}|[a-z./][\w./+-]{0,23})( -[a-zA-Z]{1,3}| --[a-z-]{1,20})*(\s|$)`)
	})
)

// withoutArguments shortens a shell command to what tells it from others. Any argument may be a key, so none is kept.
func withoutArguments(command string) string {
	command = leadingCd().ReplaceAllString(strings.TrimSpace(command), "")
	start := commandStart().FindString(command)
	if start == command {
		return command
	}
	return strings.TrimSpace(strings.TrimSpace(start) + " …")
}
