package setup

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// segments splits an anchored pattern at its slashes. A pattern is anchored if it has a slash before its end.
// For a bare name, segments returns nil.
func segments(pattern string) []string {
	pattern = strings.TrimSuffix(strings.TrimRight(pattern, " "), "/")
	if !strings.Contains(pattern, "/") {
		return nil
	}
	return strings.Split(strings.TrimPrefix(pattern, "/"), "/")
}

// placesFor returns the paths in which git must search for the matches of anchored patterns. It reads only
// the directories that a pattern names, and may return more paths than needed.
func (r *run) placesFor(patterns []string) (places []string) {
	s := dirReader{top: r.Main, foldCase: r.Config.Bool("core.ignorecase"), listings: map[string][]string{}}
	for _, pattern := range lists.Sorted(patterns) {
		places = append(places, s.follow(".", segments(pattern))...)
	}
	return places
}

type dirReader struct {
	top      string
	foldCase bool
	listings map[string][]string
}

func (s dirReader) follow(dir string, segments []string) (places []string) {
	const mostNames = 100 // beyond it, one walk of dir is cheaper than naming each to git
	glob, last := loosen(segments[0])
	names := s.matching(dir, glob)
	last = last || len(segments) == 1
	if last && len(names) > mostNames {
		return []string{dir}
	}
	for _, name := range names {
		child := path.Join(dir, name)
		switch info, err := os.Lstat(filepath.Join(s.top, child)); {
		case err != nil || name == ".git":
		case last || info.IsDir() && disk.Exists(filepath.Join(s.top, child, ".git")):
			places = append(places, child) // git decides whether that is a repository
		case info.IsDir():
			places = append(places, s.follow(child, segments[1:])...)
		}
	}
	return places
}

// loosen turns a segment of a gitignore pattern into a glob that uses only stars, and matches at least the
// same names. last means that git must match the rest, because the segment has **, a bracket or a backslash.
func loosen(segment string) (glob string, last bool) {
	segment = strings.ToValidUTF8(segment, "?") // git matches bytes, and a stray one may be part of a character
	for _, special := range []string{"**", "[", `\`} {
		if before, _, found := strings.Cut(segment, special); found {
			segment, last = before+"*", true
		}
	}
	return strings.ReplaceAll(segment, "?", "*"), last // git's ? is one byte, and Go's one character
}

func (s dirReader) matching(dir, glob string) (names []string) {
	if !s.foldCase && !strings.Contains(glob, "*") {
		if glob == "" || glob == "." || glob == ".." {
			return nil
		}
		return []string{glob}
	}
	if _, known := s.listings[dir]; !known {
		entries, _ := os.ReadDir(filepath.Join(s.top, dir)) // git passes over an unreadable directory too
		s.listings[dir] = make([]string, len(entries))
		for i, entry := range entries {
			s.listings[dir][i] = entry.Name()
		}
	}
	fold := func(text string) string {
		if s.foldCase {
			return strings.ToLower(text)
		}
		return text
	}
	for _, name := range s.listings[dir] {
		if matched, _ := path.Match(fold(glob), fold(name)); matched {
			names = append(names, name)
		}
	}
	return names
}
