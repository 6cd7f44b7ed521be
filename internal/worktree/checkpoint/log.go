// Package checkpoint saves the state of a worktree while someone works in it, and puts such a state back.
//
// A checkpoint is HEAD, and how the index and the files differ from that. Its
// content lies outside the repository's objects, and its record is written last.
package checkpoint

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/slug"
)

// Reason is why a checkpoint was taken.
type Reason string

// The reasons.
const (
	Manual        Reason = "manual"
	TaskStart     Reason = "task-start"
	Timer         Reason = "timer"
	TurnEnd       Reason = "turn-end"
	TaskEnd       Reason = "task-end"
	BeforeCommand Reason = "before-command"
	BeforeRewind  Reason = "before-rewind"
	AfterRewind   Reason = "after-rewind"
	BeforeMerge   Reason = "before-merge"
	BeforeSync    Reason = "before-sync"
	BeforeResult  Reason = "before-result"
)

// isOfEdit reports whether the checkpoint is taken by a command that changes the worktree, and so has its lock.
func (r Reason) isOfEdit() bool {
	return slices.Contains([]Reason{BeforeRewind, AfterRewind, BeforeMerge, BeforeSync, BeforeResult}, r)
}

// Record is one checkpoint.
type Record struct {
	store.Format
	Number  int       `json:"number"`
	At      time.Time `json:"at"`
	Reason  Reason    `json:"reason"`
	Message string    `json:"message,omitempty"`
	// WorktreeID identifies the worktree, since several may have had this name in turn.
	WorktreeID string     `json:"worktreeId"`
	Line       store.Line `json:"line"`
	Sparse     []string   `json:"sparse,omitempty"`
	Untrusted  bool       `json:"untrusted,omitempty"`
	Head       string     `json:"head"`
	// ResourceID, Slot and Port are what post-create may have written into the copies. CommonDir tells the repository
	// from a copy of it. Earlier releases stored none of them.
	ResourceID string `json:"resourceId,omitempty"`
	Slot       int    `json:"slot,omitempty"`
	Port       int    `json:"port,omitempty"`
	CommonDir  string `json:"home,omitempty"`
	// Copies say what setup's copies held when they were last placed, which tells an edited copy from an old one.
	Copies []store.Copy `json:"copies,omitempty"`
	// State is the id of the stored State.
	State string `json:"state"`
	// Packs are the ids of the stored packs that hold its commits and staged files. It is nil when none were saved.
	Packs []string `json:"packs"`
	// Changed lists the files that differ from the previous checkpoint. Lost lists the changed files whose work
	// disappeared.
	Changed []string `json:"changed,omitempty"`
	Lost    []string `json:"lost,omitempty"`
	Skipped []string `json:"skipped,omitempty"`
	// OuterRules were the ignore rules from outside the tree.
	OuterRules []byte `json:"outerRules,omitempty"`
	HasWork    bool   `json:"hasWork,omitempty"`
	// RewoundTo is the checkpoint that a rewind has just put back.
	RewoundTo int `json:"rewoundTo,omitempty"`
	// RewoundPaths are the paths to which that rewind was limited.
	RewoundPaths []string `json:"rewoundPaths,omitempty"`
}

// ID returns the checkpoint's number as users type it.
func (r *Record) ID() string { return strconv.Itoa(r.Number) }

// fits reports whether what post-create had written by this checkpoint is right for wt as it is now.
func (r *Record) fits(wt workspace.Worktree) bool {
	if r.ResourceID == "" {
		return r.WorktreeID == wt.ID
	}
	return r.ResourceID == wt.Resources.ID && r.Slot == wt.Slot && r.Port == wt.Port
}

// Log holds the checkpoints of all worktrees that have had one name.
type Log struct {
	w   *workspace.Workspace
	key string
}

// Of returns the log of a worktree's name.
func Of(w *workspace.Workspace, name string) Log { return Log{w, slug.Flatten(name)} }

const logsDir = "checkpoints"

func (l Log) path(parts ...string) string {
	return l.w.Store.Path(logsDir, l.key, filepath.Join(parts...))
}

func (l Log) records() store.Table[Record, *Record] {
	return store.Open[Record](l.w.Store, filepath.Join(logsDir, l.key))
}

func (l Log) lock() store.LockName { return store.ItemLock("checkpoints", strings.ToLower(l.key)) }

// All returns the checkpoints, newest first. It skips a corrupt record.
func (l Log) All() ([]*Record, error) {
	records, unreadable, err := l.records().All()
	for _, bad := range unreadable {
		if !fault.Is(bad.Err, fault.Damaged) {
			return nil, bad.Err
		}
	}
	slices.SortFunc(records, func(a, b *Record) int { return b.Number - a.Number })
	return records, err
}

// newest returns the last checkpoint, which may be nil, and the number that the next one gets.
func (l Log) newest() (*Record, int, error) {
	keys, err := l.records().Keys()
	if err != nil {
		return nil, 0, err
	}
	highest := 0
	for _, key := range keys {
		number, _ := strconv.Atoi(key)
		highest = max(highest, number)
	}
	record, err := l.records().Get(strconv.Itoa(highest))
	if fault.Is(err, fault.Damaged) {
		err = nil
	}
	return record, highest + 1, err
}

// Find returns the checkpoint with an id that the user typed.
func (l Log) Find(id string) (*Record, error) {
	if number, err := strconv.Atoi(id); err == nil {
		if record, err := l.records().Get(strconv.Itoa(number)); record != nil || err != nil {
			return record, err
		}
	}
	return nil, fault.New(fault.NotFound, "%s has no checkpoint %.40q", l.key, id).Try("see 'git agent-wt checkpoint --list %s'", l.key)
}

// Exists reports whether the name has any checkpoint.
func (l Log) Exists() bool {
	keys, _ := l.records().Keys()
	return len(keys) > 0
}

// NameOf returns the name of the worktree that an argument means. It also accepts a removed worktree that still has
// checkpoints.
func NameOf(ctx context.Context, w *workspace.Workspace, argument string) (string, error) {
	wt, err := w.Find(ctx, argument)
	if err == nil {
		return wt.Name, nil
	}
	if name, parseErr := slug.Parse(argument); parseErr == nil && fault.Is(err, fault.NotFound) && Of(w, name).Exists() {
		return name, nil
	}
	return "", err
}
