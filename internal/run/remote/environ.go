package remote

import (
	"fmt"
	"hash/crc32"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// checksumsVariable has a checksum of each variable that the launcher was given. A launcher needs our environment for
// its keys and its settings, and some, such as srun, pass all of it on. The checksums tell the host what to drop.
const checksumsVariable = "AGENT_WT_FROM_HOME"

// essentials stay where a launcher passes them on, since nothing else would set them.
var essentials = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_*", "TZ", "TMPDIR", "XDG_*", "LD_LIBRARY_PATH", "SLURM_*",
	"AGENT_WT_BACKGROUND",
}

func checksum(pair string) string {
	return fmt.Sprintf("%x", crc32.ChecksumIEEE([]byte(pair)))
}

// named reports whether the name in a NAME=VALUE pair matches one of the patterns.
func named(pair string, patterns []string) bool {
	name, _, _ := strings.Cut(pair, "=")
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // a malformed pattern names nothing
		return matched
	})
}

func launcherEnviron() []string {
	environ := proc.Without(git.Environ(), store.HeldEnv, checksumsVariable)
	var sums []string
	for _, pair := range environ {
		sums = append(sums, checksum(pair))
	}
	return append(environ, checksumsVariable+"="+strings.Join(sums, " "))
}

// dropForwardedEnviron restarts the program without the variables that only the launcher has brought here.
func dropForwardedEnviron() error {
	list, passedOn := os.LookupEnv(checksumsVariable)
	if !passedOn {
		return nil
	}
	sums := lists.Set(strings.Fields(list))
	return proc.Restart(slices.DeleteFunc(proc.Without(os.Environ(), checksumsVariable), func(pair string) bool {
		return sums[checksum(pair)] && !named(pair, essentials)
	}))
}

// chosenEnviron returns the variables that a host's env setting names.
func chosenEnviron(patterns []string) (pairs []string) {
	return slices.DeleteFunc(git.Environ(), func(pair string) bool {
		return !named(pair, patterns) || strings.HasPrefix(pair, "AGENT_WT_")
	})
}
