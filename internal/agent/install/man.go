package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/cli/safeexec"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

const program = "git-agent-wt"

// Man puts the man page where man looks, which is what makes 'git agent-wt --help' work.
func Man(page string, options Options) (*Result, error) {
	if runtime.GOOS == "windows" {
		return nil, fault.New(fault.Usage, "Git for Windows shows no man pages").Try("use 'git agent-wt help'")
	}
	tree := manTree()
	path := filepath.Join(tree, "man1", program+".1")
	before, err := os.ReadFile(path)
	if err != nil && !disk.Absent(err) {
		return nil, err
	}
	if options.Uninstall {
		page = ""
	}
	action, err := put(path, string(before), page, options.DryRun)
	if err != nil {
		return nil, fault.New(fault.Failed, "cannot change %s: %w", path, err).
			Try("set XDG_DATA_HOME to a directory of your own")
	}
	result := &Result{DryRun: options.DryRun, Files: []File{{Path: path, Action: action}}}
	if options.DryRun || options.Uninstall {
		return result, nil
	}
	if man, err := safeexec.LookPath("man"); err != nil {
		result.Next = phrase.Known("install man to read it; 'git agent-wt help' needs none")
	} else if exec.Command(man, "-w", program).Run() != nil {
		export := "export MANPATH=" + shellescape.Quote(tree) + `:"$MANPATH"`
		result.Next = phrase.Known("man does not look there yet; add to your shell's profile: " + export)
	}
	return result, nil
}

// manTree picks the directory for the page. For each PREFIX/bin on PATH, man searches PREFIX/share/man.
// It prefers the user's data directory, then the prefix of this program.
func manTree() string {
	own := filepath.Join(disk.XDG("XDG_DATA_HOME", ".local/share"), "man")
	treeOf := func(bin string) string { return filepath.Join(bin, "..", "share", "man") }
	if slices.Contains(filepath.SplitList(os.Getenv("MANPATH")), own) ||
		slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), func(bin string) bool { return treeOf(bin) == own }) {
		return own
	}
	found, err := safeexec.LookPath(program)
	if bin := filepath.Dir(found); err == nil && filepath.Base(bin) == "bin" && disk.Writable(disk.Nearest(treeOf(bin))) {
		return treeOf(bin)
	}
	return own
}
