package detect

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// survey is a look at one checkout. Its paths are relative to the top, which is ".".
type survey struct {
	top string
	// files are sorted. They leave out ignored files, which a new worktree lacks.
	files []string
	// dirsWith gives the directories that have a file of some name.
	dirsWith map[string][]string
	// members remembers the packages of each Node workspace.
	members  map[string][]string
	warnings []string
}

func newSurvey(ctx context.Context, g gitcmd.Git, top string) (*survey, error) {
	tracked, err := g.Tracked(ctx, []string{"."})
	if err != nil {
		return nil, err
	}
	untracked, err := g.Untracked(ctx, []string{"."})
	if err != nil {
		return nil, err
	}
	s := &survey{top: top, files: lists.Sorted(tracked, untracked), dirsWith: map[string][]string{}, members: map[string][]string{}}
	for _, file := range s.files {
		name := path.Base(file)
		s.dirsWith[name] = append(s.dirsWith[name], path.Dir(file))
	}
	return s, nil
}

func (s *survey) warn(format string, args ...any) {
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}

func (s *survey) has(dir, name string) bool {
	_, found := slices.BinarySearch(s.files, path.Join(dir, name))
	return found
}

// first returns the first of the files that dir has, or "".
func (s *survey) first(dir string, names ...string) string {
	for _, name := range names {
		if s.has(dir, name) {
			return name
		}
	}
	return ""
}

// below lists the files at any depth in dir, relative to it.
func (s *survey) below(dir string) (files []string) {
	if dir == "." {
		return s.files
	}
	start, _ := slices.BinarySearch(s.files, dir+"/")
	for _, file := range s.files[start:] {
		relative, isBelow := strings.CutPrefix(file, dir+"/")
		if !isBelow {
			break
		}
		files = append(files, relative)
	}
	return files
}

// above returns the nearest directory above dir that has one of the files.
func (s *survey) above(dir string, names ...string) (parent string, found bool) {
	for dir != "." {
		dir = path.Dir(dir)
		if s.first(dir, names...) != "" {
			return dir, true
		}
	}
	return "", false
}

func (s *survey) onDisk(dir, name string) string {
	return filepath.Join(s.top, filepath.FromSlash(dir), filepath.FromSlash(name))
}

// text returns what a person wrote in a file, or "" if it cannot be read. projects warns of such a manifest.
func (s *survey) text(dir, name string) string {
	if !s.has(dir, name) {
		return ""
	}
	text, _ := disk.ReadText(s.onDisk(dir, name))
	return text
}

// lockfile returns a file that a program wrote, which may be larger than text accepts.
func (s *survey) lockfile(dir, name string) string {
	if info, err := os.Stat(s.onDisk(dir, name)); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := os.ReadFile(s.onDisk(dir, name))
	return string(data)
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// relativeTo returns dir as seen from a directory above it.
func relativeTo(parent, dir string) string {
	if parent == "." {
		return dir
	}
	return strings.TrimPrefix(dir, parent+"/")
}

// selects reports whether a workspace's globs name a directory. A glob that starts with "!" takes it out again.
func selects(globs []string, dir string) (selected bool) {
	for _, glob := range globs {
		glob, isNegated := strings.CutPrefix(glob, "!")
		if doublestar.MatchUnvalidated(path.Clean(glob), dir) {
			selected = !isNegated
		}
	}
	return selected
}

// isPlain reports whether a path can stand as it is in a glob, a comment and a message.
func isPlain(path string) bool {
	return !strings.ContainsAny(path, `*?[]{}\`) && strconv.Quote(path) == `"`+path+`"`
}
