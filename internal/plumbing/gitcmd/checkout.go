package gitcmd

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Writer sets git up to write a checkout: in parallel, and without hooks. The index that it writes is one
// complete file that hides no change, so it can be moved and can serve as a snapshot.
func (g Git) Writer(config git.Config) Git {
	if config.Get("checkout.workers") == "" {
		// A second worker for each core covers the time that the first waits for the kernel.
		g = g.config("checkout.workers=" + strconv.Itoa(min(2*runtime.NumCPU(), 16)))
	}
	if config.Get("checkout.thresholdforparallelism") == "" {
		// For fewer files, starting the workers costs about as much as they save.
		g = g.config("checkout.thresholdForParallelism=2000")
	}
	return g.WithoutHooks().config("core.splitIndex=false", "index.sparse=false", "core.ignoreStat=false",
		"core.fsmonitor=false", "core.untrackedCache=false", "core.trustctime=true", "core.checkStat=default",
		"submodule.recurse=false")
}

// OneFileAtATime makes git replace each file in one step. Parallel workers would first delete all of them,
// and then overwrite any that someone has saved again in between.
func (g Git) OneFileAtATime() Git { return g.config("checkout.workers=1") }

// WithoutFilters runs none of the filters that config defines.
func (g Git) WithoutFilters(config git.Config) Git {
	for _, name := range slices.Concat(config.Subsections("filter", "smudge"), config.Subsections("filter", "process")) {
		key := "filter." + name
		g = g.config(key+".smudge=", key+".clean=", key+".process=", key+".required=false")
	}
	return g
}

// WithOnlySettings reads another repository's objects, and none of the user's or the system's settings.
func (g Git) WithOnlySettings(common, attributesFile string, settings []string) Git {
	return g.env("GIT_OBJECT_DIRECTORY="+gitdir.Objects(common), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_CONFIG_PARAMETERS=", "GIT_CONFIG_COUNT=0").config(settings...).config("core.attributesFile=" + attributesFile)
}

// CheckOut makes the index and the tracked files those of a commit, whatever they were. progress may be nil.
func (g Git) CheckOut(ctx context.Context, commit string, progress io.Writer) error {
	if progress != nil {
		return explainCheckout(g.stream(ctx, git.Streams{Stderr: progress}, "read-tree", "-v", "--reset", "-u", commit))
	}
	return explainCheckout(g.run(ctx, "read-tree", "--reset", "-u", commit))
}

// Advance moves a checkout's index and files from one commit to another. It fails rather than overwrite a change.
func (g Git) Advance(ctx context.Context, from, to string) error {
	return g.run(ctx, "read-tree", "-m", "-u", "--no-recurse-submodules", from, to)
}

// AdvanceBeyondCone is Advance that ignores a sparse cone. It also writes the changes outside the cone, and
// does not remove the files that lie there.
func (g Git) AdvanceBeyondCone(ctx context.Context, from, to string) error {
	return g.run(ctx, "read-tree", "-m", "-u", "--no-recurse-submodules", "--no-sparse-checkout", from, to)
}

// CheckOutFiles writes files from the index, over what is there.
func (g Git) CheckOutFiles(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return g.input("\x00", paths...).run(ctx, "checkout-index", "--force", "-u", "-z", "--stdin")
}

// CheckOutIndex writes every file of the index, over what is there.
func (g Git) CheckOutIndex(ctx context.Context) error {
	return g.run(ctx, "checkout-index", "--all", "--force", "-u")
}

// CheckOutMissing writes the files of the index that are missing on disk. It fails if an existing file has changed.
func (g Git) CheckOutMissing(ctx context.Context) error {
	return g.run(ctx, "checkout-index", "--all", "-u")
}

func explainCheckout(err error) error {
	failure, failed := errors.AsType[*git.Error](err)
	if !failed {
		return err
	}
	lines := strings.Split(failure.Stderr, "\n")
	lastLines := strings.Join(lines[max(len(lines)-4, 0):], "\n")
	if said(err, "filter") {
		return fault.New(fault.Failed, "a filter failed during the checkout: %s", lastLines).
			Try("install or unlock the filter's program, such as git-lfs or git-crypt, in the main checkout")
	}
	return fault.New(fault.Failed, "the checkout failed: %s", cmp.Or(lastLines, "see git's message above")).
		Try("check the disk's free space and any filter such as git-lfs, then run the command again")
}

// Patterns are the rules of a sparse checkout, as git stores them. The zero value stands for a full checkout.
type Patterns struct {
	Text   string `json:"text"`
	IsCone bool   `json:"isCone"`
}

// setPatterns gives a checkout the rules of another one.
func (g Git) setPatterns(ctx context.Context, patterns Patterns) error {
	own := g.ConfigAt(gitdir.WorktreeConfigFile(g.GitDir))
	return errors.Join(
		gitdir.WriteSparsePatterns(g.GitDir, patterns.Text),
		own.Set(ctx, "core.sparseCheckout", "true"),
		own.Set(ctx, "core.sparseCheckoutCone", strconv.FormatBool(patterns.IsCone)),
		own.Set(ctx, "index.sparse", "false"),
	)
}

// SetCone limits a checkout to some directories, or else to the inherited patterns. With neither it is a full one.
// Before the first checkout it writes no file of the tree.
func (g Git) SetCone(ctx context.Context, dirs []string, inherited Patterns) error {
	if len(dirs) == 0 && inherited.Text != "" {
		return g.setPatterns(ctx, inherited)
	}
	if len(dirs) == 0 {
		return g.dropCone(ctx)
	}
	quoted := slices.Clone(dirs)
	for i, dir := range dirs {
		if strings.ContainsAny(dir, "\"\n\\") {
			quoted[i] = strconv.Quote(dir)
		}
	}
	return g.input("\n", quoted...).run(ctx, "sparse-checkout", "set", "--cone", "--no-sparse-index", "--skip-checks", "--stdin")
}

// dropCone makes a new worktree a full checkout. git worktree add copies the cone of the checkout in which it runs.
func (g Git) dropCone(ctx context.Context) error {
	err := os.Remove(gitdir.SparsePatterns(g.GitDir))
	own := gitdir.WorktreeConfigFile(g.GitDir)
	if err == nil && disk.Exists(own) {
		return g.ConfigAt(own).Set(ctx, "core.sparseCheckout", "false")
	}
	if disk.Absent(err) {
		return nil
	}
	return err
}

// TreeDirs keeps the paths that are directories of a commit, and adds their parents.
func (g Git) TreeDirs(ctx context.Context, commit string, paths []string) ([]string, error) {
	return g.fieldsByPath(ctx, paths, "ls-tree", "-z", "-d", "-t", "--name-only", "--full-tree", commit)
}

// TreeNames lists one directory of a commit. dir is "" for the top.
func (g Git) TreeNames(ctx context.Context, commit, dir string) ([]string, error) {
	return g.fields(ctx, "ls-tree", "-z", "--name-only", commit+":"+dir)
}

// WriteFiles writes files from the index, over what is there, without locking the index.
func (g Git) WriteFiles(ctx context.Context, paths ...string) error {
	return g.input("\x00", paths...).run(ctx, "checkout-index", "--force", "-z", "--stdin")
}

// WriteSkippedFiles writes files that a sparse checkout has left out. It overwrites nothing.
func (g Git) WriteSkippedFiles(ctx context.Context, paths []string) error {
	return g.input("\x00", paths...).run(ctx, "checkout-index", "--ignore-skip-worktree-bits", "-z", "--stdin")
}

// WriteFilesBelow writes files from the index into another directory.
func (g Git) WriteFilesBelow(ctx context.Context, dir string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return g.input("\x00", paths...).run(ctx, "checkout-index", "--force", "--ignore-skip-worktree-bits", "--prefix="+dir+"/", "-z", "--stdin")
}

// TreeEntries returns, by path, the files that a commit has at or below paths.
func (g Git) TreeEntries(ctx context.Context, commit string, paths []string) (map[string]Entry, error) {
	fields, err := g.fieldsByPath(ctx, paths, "ls-tree", "-r", "-z", "--full-tree", commit)
	entries := make(map[string]Entry, len(fields))
	for _, field := range fields {
		about, path, _ := strings.Cut(field, "\t")
		words := strings.Fields(about)
		entries[path] = Entry{words[0], words[2], path}
	}
	return entries, err
}

// ReapplyCone removes the unchanged files outside a sparse checkout's cone. It does nothing in a full checkout.
func (g Git) ReapplyCone(ctx context.Context) error {
	if !gitdir.IsSparse(g.GitDir) {
		return nil
	}
	// git sparse-checkout disable leaves the patterns.
	if isOn, err := g.find(ctx, "config", "--type=bool", "--get", "core.sparseCheckout"); isOn != "true" {
		return err
	}
	if err := g.RefreshIndex(ctx); err != nil {
		return err
	}
	// Turn cone mode off. In that mode git deletes whole directories with their ignored files, and follows a
	// link that has replaced a directory.
	return g.WithoutHooks().config("core.sparseCheckoutCone=false").run(ctx, "sparse-checkout", "reapply")
}
