package worktree

import (
	"context"
	"fmt"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/slug"
)

// AddOptions are the flags of add. They are kept in the records of tasks.
type AddOptions struct {
	Name      string   `json:"name,omitempty"`
	Base      string   `json:"base,omitempty"`
	Branch    string   `json:"branch,omitempty"`
	PR        int      `json:"pr,omitempty"`
	Fetch     bool     `json:"fetch,omitempty"`
	Sparse    []string `json:"sparse,omitempty"`
	Carry     bool     `json:"carry,omitempty"`
	Setup     *bool    `json:"setup,omitempty"`
	Ephemeral *bool    `json:"ephemeral,omitempty"`
	New       bool     `json:"new,omitempty"`
	OwnerPID  int      `json:"ownerPid,omitempty"`

	// Stem takes the place of Name, and asks for a new worktree. Its name is Stem, with a number if that is taken.
	Stem string `json:"-"`
	// SetupLater says that the caller skips setup now and will ask for it later, so a prepared spare is of use.
	SetupLater bool `json:"-"`
	// FetchDaily fetches the default branch if nobody has for a day.
	FetchDaily bool `json:"-"`
	// FromHead starts from the caller's HEAD and aims at the caller's branch, as run does.
	FromHead bool `json:"fromHead,omitempty"`
	// Line, when set, replaces the rules for base and target. Its branch is not used.
	Line *store.Line `json:"-"`
	// ResourceID is the AGENT_WT_ID of an earlier worktree that this one brings back. It is used if it is free.
	ResourceID string `json:"-"`
	// Holder claims the worktree in the same step, so that no gc can come between.
	Holder *store.Holder `json:"-"`
	// Reserve makes no new worktree, and only keeps its name and commit for the task that is the Holder.
	Reserve bool `json:"-"`
	// PathOnly leaves the rest of Info out. With reftable, describing a worktree starts git.
	PathOnly bool `json:"-"`
	// ReadableName generates a name that is meant for people. Without it, a generated name is an ephemeral one.
	ReadableName bool `json:"-"`
}

func (o *AddOptions) check() (holders []store.Holder, err error) {
	usage := func(text string) ([]store.Holder, error) {
		return nil, fault.New(fault.Usage, "%s", text).Try("see 'git agent-wt help add'")
	}
	switch {
	case o.PR < 0:
		return usage("--pr takes a pull request's number")
	case o.PR > 0 && (o.Base != "" || o.Carry):
		return usage("--pr starts from the pull request, so it cannot go with --base or --carry")
	case o.Carry && o.Base != "":
		return usage("--carry starts from HEAD, so it cannot go with --base")
	}
	if err := checkNotReserved(o.Name); err != nil {
		return nil, err
	}
	for i, dir := range o.Sparse {
		var inside bool
		o.Sparse[i], inside = config.InsideRepository(dir)
		if !inside {
			return usage(fmt.Sprintf("--sparse %q must be a directory inside the repository, relative to its top", dir))
		}
	}
	if o.OwnerPID != 0 {
		owner, err := proc.Identify(o.OwnerPID)
		if err != nil {
			return usage("--owner-pid: " + err.Error())
		}
		holder := store.Holder{Role: store.Owner, Processes: []proc.ID{owner}}
		if o.Holder != nil && o.Holder.Role == store.Session { // its claim ends with the session
			holder.ID = o.Holder.ID
		}
		holders = append(holders, holder)
	}
	if o.Holder != nil {
		holders = append(holders, *o.Holder)
	}
	return holders, nil
}

func nameFor(ctx context.Context, loc *workspace.Location, options *AddOptions) (string, error) {
	switch {
	case workspace.IsPath(options.Name):
		if wt, err := loc.Find(ctx, options.Name); err == nil {
			return wt.Name, nil
		}
		return slug.Parse(options.Name)
	case options.Name != "":
		return slug.Parse(options.Name)
	case options.PR > 0:
		return fmt.Sprintf("pr-%d", options.PR), nil
	case options.Branch != "":
		records, _, err := loc.Store.Worktrees().All()
		if at := slices.IndexFunc(records, func(r *store.Record) bool { return r.Branch == options.Branch }); at >= 0 {
			return records[at].Name, nil
		}
		return slug.Derive(options.Branch), err
	}
	options.New = true
	generate := slug.Ephemeral
	if options.ReadableName {
		generate = slug.Readable
	}
	for {
		if name := generate(); !disk.Exists(loc.Store.Worktrees().File(name)) && !disk.Exists(loc.Store.KeptBranches().File(name)) {
			return name, nil
		}
	}
}
