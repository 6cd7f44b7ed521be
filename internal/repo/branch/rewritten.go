package branch

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
)

// maxRewrites is how many of a branch's latest rewrites are searched.
// A commit that they do not explain counts as dropped.
const maxRewrites = 30

// stillHeld finds how much of commit's history a branch still has at tip, even if rebased, amended or squashed.
// It follows commit's first parents, and returns the newest commit whose whole history the branch has, or "".
// Commits that the branch merely dropped, as when it was split in two, come after the returned one.
func stillHeld(ctx context.Context, w *workspace.Workspace, commit, name, tip string) (string, error) {
	gone, err := w.Git().AuthoredBeyond(ctx, []string{commit}, tip)
	if err != nil {
		return "", err
	}
	if len(gone) == 0 {
		return commit, nil
	}
	added, addedErr := w.Git().AuthoredBeyond(ctx, []string{tip}, commit)
	log, logErr := w.Git().Reflog(ctx, "refs/heads/"+name)
	if err := errors.Join(addedErr, logErr); err != nil {
		return "", err
	}
	s := successors{w: w, tip: tip, of: map[string]map[string]bool{}, isHeld: map[string]bool{}}
	for _, one := range added {
		s.hold(one)
	}
	rewrites := slices.DeleteFunc(log, func(move gitdir.ReflogEntry) bool { return !mayRewrite(move) })
	for _, move := range slices.Backward(rewrites[max(0, len(rewrites)-maxRewrites):]) {
		if s.newestWhole(commit, gone) == commit {
			break
		}
		if err := s.learn(ctx, move); err != nil {
			return "", err
		}
	}
	return s.newestWhole(commit, gone), nil
}

// mayRewrite reports whether a branch's move can have taken commits off it.
func mayRewrite(move gitdir.ReflogEntry) bool {
	onlyAdds := strings.HasPrefix(move.Message, "commit: ") || strings.HasSuffix(move.Message, ": Fast-forward")
	return !onlyAdds && move.From != move.To && strings.Trim(move.From, "0") != ""
}

// successors knows which commits live on in a branch's tip. It learns that from the branch's moves, the latest first.
type successors struct {
	w   *workspace.Workspace
	tip string
	// of has, by stamp, the commits that can stand for another with that stamp.
	of map[string]map[string]bool
	// isHeld has the commits whose change is known to live on.
	isHeld map[string]bool
}

func (s *successors) hold(commit gitcmd.Authored) {
	if s.of[commit.Stamp] == nil {
		s.of[commit.Stamp] = map[string]bool{}
	}
	s.of[commit.Stamp][commit.ID] = true
	s.isHeld[commit.ID] = true
}

// dropped returns the commits that do not live on. A merge commit lives on in its parents.
func (s *successors) dropped(commits []gitcmd.Authored) map[string]bool {
	isDropped := map[string]bool{}
	for stamp, alike := range byStamp(commits) {
		// Commits that look alike cannot be told apart, so each of them needs a successor.
		isCovered := len(s.of[stamp]) >= len(alike)
		for _, commit := range alike {
			isDropped[commit.ID] = !isCovered && !s.isHeld[commit.ID] && !commit.IsMerge()
		}
	}
	return isDropped
}

// learn adds the commits that a move took off the branch, if it put something that lives on in their place.
func (s *successors) learn(ctx context.Context, move gitdir.ReflogEntry) error {
	g := s.w.Git()
	if ends, err := g.AuthoredAt(ctx, move.From, move.To); len(ends) < 2 {
		return err
	}
	before, beforeErr := g.AuthoredBeyond(ctx, []string{move.From}, move.To, s.tip)
	after, afterErr := g.AuthoredBeyond(ctx, []string{move.To}, move.From, s.tip)
	if err := errors.Join(beforeErr, afterErr); err != nil || len(before) == 0 {
		return err
	}
	isDropped := s.dropped(after)
	droppedLater := slices.DeleteFunc(after, func(commit gitcmd.Authored) bool { return !isDropped[commit.ID] })
	switch {
	case strings.HasPrefix(move.Message, "commit (amend): "):
		if len(droppedLater) > 0 {
			return nil
		}
	case strings.HasPrefix(move.Message, "sync "), strings.HasPrefix(move.Message, "reset: sync "):
		// sync has proved that it may leave out each commit that it did not replay.
		stamps := byStamp(droppedLater)
		before = slices.DeleteFunc(before, func(commit gitcmd.Authored) bool { return len(stamps[commit.Stamp]) > 0 })
	default:
		keepers := []string{s.tip}
		if len(droppedLater) == 0 {
			keepers = append(keepers, move.To)
		}
		isSquashed, _, err := InTargets(ctx, s.w.Repo, s.w.GitConfig, move.From, slices.Compact(keepers))
		if !isSquashed {
			return err
		}
	}
	for stamp, alike := range byStamp(before) {
		delete(s.of, stamp) // these replace their own successors, which must not count twice
		for _, commit := range alike {
			s.hold(commit)
		}
	}
	return nil
}

// newestWhole follows commit's first parents to the first one with no dropped commit in its history. gone lists the
// commits that the branch lacks, each after its parents.
func (s *successors) newestWhole(commit string, gone []gitcmd.Authored) string {
	isBroken := s.dropped(gone)
	firstParent := map[string]string{}
	for _, one := range gone {
		if slices.ContainsFunc(one.Parents, func(parent string) bool { return isBroken[parent] }) {
			isBroken[one.ID] = true
		}
		if len(one.Parents) > 0 {
			firstParent[one.ID] = one.Parents[0]
		}
	}
	for isBroken[commit] {
		commit = firstParent[commit]
	}
	return commit
}

func byStamp(commits []gitcmd.Authored) map[string][]gitcmd.Authored {
	groups := map[string][]gitcmd.Authored{}
	for _, commit := range commits {
		groups[commit.Stamp] = append(groups[commit.Stamp], commit)
	}
	return groups
}
