package cli

import (
	"fmt"
	"strings"
)

const overviewText = "Each agent gets a worktree of its own, made at once and ready to work in. " +
	"A worktree that holds work is never removed unasked, and every removal can be undone. " +
	"Commands work from anywhere in the repository or its worktrees. " +
	"Results go to stdout, and everything else goes to stderr."

func exitCodes() []item {
	return []item{
		{"0", "The command succeeded."},
		{"1", "The command failed."},
		{"2", "The usage, a name or a setting is wrong, or the settings are not approved."},
		{"3", "The command refused, in order to protect work."},
		{"4", "There is no such worktree, task or session."},
		{"5", "There are conflicts."},
		{"124", "The time ran out in run, wait or resume. Otherwise these pass on the task's own code."},
		{"125", "This tool failed in run, wait, resume or exec, or the task was lost."},
		{"130", "The command was interrupted."},
	}
}

func pages() ([]page, error) {
	var all []page
	for _, c := range documented() {
		described, err := describe(c)
		if err != nil {
			return nil, err
		}
		all = append(all, described)
	}
	return all, nil
}

// roff keeps text from being read as a request, an escape or a typographic mark.
func roff(text string) string {
	text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`).Replace(text)
	var escaped strings.Builder
	if strings.HasPrefix(text, ".") {
		escaped.WriteString(`\&`)
	}
	for _, r := range text {
		if r > '~' {
			fmt.Fprintf(&escaped, `\[u%04X]`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// manPage is git-agent-wt(1).
func manPage() (string, error) {
	var man strings.Builder
	write := func(format string, args ...any) { fmt.Fprintf(&man, format+"\n", args...) }
	list := func(items []item) {
		for _, each := range items {
			write(".TP\n\\fB%s\\fR\n%s", roff(each.spelling), roff(each.help))
		}
	}
	write(".TH GIT\\-AGENT\\-WT 1 \"\" \"git\\-agent\\-wt\" \"Git Manual\"\n.nh\n.ad l")
	write(".SH NAME\ngit\\-agent\\-wt \\- %s", tagline)
	write(".SH SYNOPSIS\n\\fBgit agent\\-wt\\fR COMMAND [FLAGS]\n.SH DESCRIPTION\n%s", roff(overviewText))
	all, err := pages()
	for i, p := range all {
		if i == 0 || p.group != all[i-1].group {
			write(".SH %s", strings.ToUpper(p.group))
		}
		write(".SS \"%s\"\n%s", roff(p.usage), roff(p.description()))
		list(p.items)
		write(".PP\nExample:\n.RS\n.nf")
		for _, example := range p.examples {
			write("%s", roff(example))
		}
		write(".fi\n.RE")
	}
	write(".SH EXIT STATUS")
	list(exitCodes())
	write(".SH FILES")
	list([]item{
		{"~/.config/git-agent-wt/config.toml", "Your settings, for every repository. It follows XDG_CONFIG_HOME."},
		{".agent-wt.toml", "The repository's settings, as the main checkout has them. They override yours."},
		{".git/agent-wt/config.toml", "This clone's settings. They override both."},
		{".worktreeinclude", "The ignored files to copy into each worktree, in the syntax of gitignore."},
	})
	write(".SH SEE ALSO\n.BR git\\-worktree (1)")
	return man.String(), err
}
