package task

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/slug"
)

const (
	mostNameWords = 4
	// longestName leaves room for an agent's name and a number.
	longestName = 40

	fillerWords = "a about after all also am an and any are as at be been before but by can could did do does for " +
		"from had has have hello help here hey hi how i if in into is it its just kindly let lets like me my need " +
		"now of ok okay on or our please should so some than thanks that the their them then there these they this " +
		"those to too try us very want was we were what when where which while why will with would you your"
	// secretWords announce a secret, which may itself look like any other word.
	secretWords = "apikey bearer credential credentials key keys mnemonic pass passcode passphrase passwd password " +
		"passwords pin pw pwd secret secrets seed token tokens"
	// fileWords are the well-known files whose names are written in capitals. Other long words in capitals may be keys.
	fileWords = "agents authors changelog changes claude codeowners contributing copying dockerfile gemini install " +
		"licence license makefile notice readme roadmap security todo"
)

// nameAfterPrompt asks for a new worktree that is named after the prompt, unless the options give it a name.
// Such a worktree is ephemeral whenever one with a generated name would be.
func (o *Options) nameAfterPrompt(w *workspace.Workspace) {
	add := &o.Add
	if o.Preset == nil || o.Isolation == None || add.Name != "" {
		return
	}
	if add.Stem == "" && add.Branch == "" && add.PR == 0 {
		add.Stem = promptName(o.Preset.Prompt)
	}
	if add.Stem != "" && add.Ephemeral == nil {
		add.Ephemeral = new(w.Settings.GC.Ephemeral()(slug.Ephemeral()))
	}
}

// promptName makes a name such as fix-flaky-login-test from the start of a prompt. It returns "" if it finds no plain
// word. The name becomes a branch that others may see, so a word that is in doubt is left out.
func promptName(prompt string) string {
	if !isMostlyLatin(prompt) {
		return ""
	}
	var words []string
	for _, field := range beforeSecrets(strings.Fields(prompt)) {
		word := plainWord(field)
		if word == "" || isAmong(fillerWords, word) || slices.Contains(words, word) {
			continue
		}
		if len(words) == mostNameWords || len(strings.Join(words, "-")+"-"+word) > longestName {
			break
		}
		words = append(words, word)
	}
	name, err := slug.Parse(strings.Join(words, "-"))
	if err != nil {
		return ""
	}
	return name
}

func isAmong(list, word string) bool { return strings.Contains(" "+list+" ", " "+word+" ") }

func isMostlyLatin(text string) bool {
	lead := 0
	for _, r := range text {
		if unicode.Is(unicode.Latin, r) {
			lead++
		} else if unicode.IsLetter(r) {
			lead--
		}
	}
	return lead > 0
}

// beforeSecrets drops what follows the first mention of a secret, as in "the password is swordfish".
// It also drops the word before "is" or "as", as in "use swordfish as the password".
func beforeSecrets(fields []string) []string {
	mention := slices.IndexFunc(fields, mentionsSecret)
	if mention < 0 {
		return fields
	}
	for at := max(mention-3, 1); at < mention; at++ {
		if isAmong("as is", strings.ToLower(fields[at])) {
			return fields[:at-1]
		}
	}
	return fields[:mention+1]
}

func mentionsSecret(field string) bool {
	parts := strings.FieldsFunc(strings.ToLower(field), func(r rune) bool { return !unicode.IsLetter(r) })
	return field == "=" || slices.ContainsFunc(parts, func(part string) bool { return isAmong(secretWords, part) })
}

// plainWord returns a word in lower case, without its punctuation and accents. It returns "" for anything else, such
// as a path, a URL, a number, quoted text or random letters.
func plainWord(field string) string {
	word := strings.TrimRight(strings.TrimLeft(field, "(*"), ".,:;!?)*")
	word = strings.NewReplacer("n't", "nt", "n’t", "nt").Replace(word)
	word = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(word))
	if file := strings.TrimSuffix(strings.ToLower(word), ".md"); isAmong(fileWords, file) {
		return file
	}
	if !wordShape().MatchString(word) || randomShape().MatchString(word) {
		return ""
	}
	return strings.ToLower(word)
}

// The patterns are compiled on first use, so that other commands start no slower.
var (
	// wordShape is a word, a short abbreviation, or a name of two words such as GitHub.
	wordShape = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([A-Za-z][a-z]{1,13}|[A-Z]{2,5}|([A-Z][a-z]{2,7}){2})$`)
	})
	// randomShape is a hexadecimal number, or letters that nobody could pronounce.
	randomShape = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^[a-f]{7,}$|[^aeiouy]{6}`)
	})
)
