package detect

func (s *survey) ruby(dir string) []project {
	found := project{dir: dir, manifest: "Gemfile"}
	if !s.has(dir, "Gemfile.lock") {
		found.gap = "left out, since it has no committed Gemfile.lock"
		return []project{found}
	}
	found.install = []string{"BUNDLE_FROZEN=true bundle install"}
	found.inputs = []string{"Gemfile", "Gemfile.lock", "*.gemspec", ".ruby-version"}
	found.readsSources = containsAny(s.text(dir, "Gemfile"), "gemspec", "path:", ":path", "path ")
	switch {
	case s.has(dir, ".rspec"):
		found.tests = []string{"bundle exec rspec"}
	case s.has(dir, "Rakefile"):
		found.tests = []string{"bundle exec rake"}
	default:
		found.gap = noTests
	}
	return []project{found}
}
