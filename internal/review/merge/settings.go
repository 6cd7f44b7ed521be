package merge

import (
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
)

// settings are what the user's git config says about merging into one branch.
type settings struct {
	config git.Config
	// options is the text of branch.NAME.mergeOptions.
	options                        string
	onlyFastForward, noFastForward bool
	sign                           string
	signOff                        bool
	// needsGitMerge is set by what only git merge itself can apply.
	needsGitMerge bool
}

func readSettings(config git.Config, name string) settings {
	s := settings{config: config, options: config.Get("branch." + name + ".mergeoptions")}
	s.onlyFastForward = config.Get("merge.ff") == "only"
	s.noFastForward = config.Get("merge.ff") != "" && !config.Bool("merge.ff")
	s.needsGitMerge = config.Bool("merge.verifysignatures") || config.Get("pull.twohead") != ""
	if config.Bool("commit.gpgsign") {
		s.sign = "-S"
	}
	for option := range strings.FieldsSeq(s.options) {
		switch {
		case option == "--ff", option == "--no-ff", option == "--ff-only":
			s.onlyFastForward, s.noFastForward = option == "--ff-only", option == "--no-ff"
		case strings.HasPrefix(option, "-S"), strings.HasPrefix(option, "--gpg-sign"), option == "--no-gpg-sign":
			s.sign = option
		case option == "--signoff":
			s.signOff = true
		default:
			s.needsGitMerge = true
		}
	}
	return s
}
