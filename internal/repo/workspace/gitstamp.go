package workspace

import (
	"fmt"
	"os"

	"github.com/cli/safeexec"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// checkedGitFile holds the stamp of the git that last passed the version check, so that later commands can
// skip the check.
const checkedGitFile = "checked-git"

// gitStamp tells one installed git from another. It is empty when there is none.
func gitStamp() string {
	path, _ := safeexec.LookPath("git")
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%q %d %d", path, info.Size(), info.ModTime().UnixNano())
}

func (l *Location) knowsGit() bool {
	stamp := gitStamp()
	return stamp != "" && stamp == gitdir.Line(l.Store.Dir, checkedGitFile)
}

// RememberGit records that this git passed the version check. Only a command that writes to the store anyway
// should call it.
func (w *Workspace) RememberGit() {
	if w.InGit() && !w.knowsGit() {
		_ = disk.WriteAtomic(w.Store.Path(checkedGitFile), []byte(gitStamp()+"\n")) // without it, git is asked again
	}
}
