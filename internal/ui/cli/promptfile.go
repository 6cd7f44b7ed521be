package cli

import (
	"context"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

// maxPrompt is the most bytes that a prompt file may hold. An agent gets the prompt and our notice as one argument,
// and Linux limits an argument to 128 KiB.
const maxPrompt = 100_000

// readPromptFile sets Prompt from --prompt-file, if that was given.
func (f *RunFlags) readPromptFile(ctx context.Context, s *invocation) error {
	if f.PromptFile == "" {
		return nil
	}
	source := f.PromptFile
	if source == "-" {
		source = "stdin"
		if term.NewStream(os.Stdin).IsTerminal {
			s.notify(false, "type the prompt, and end it with Ctrl-D")
		}
	}
	data, err := unlessInterrupted(ctx, func() ([]byte, error) { return readInput(s.loc.Cwd, f.PromptFile) })
	if err != nil {
		return fault.New(fault.Usage, "--prompt-file: %w", err).Try("name a text file, or - for stdin")
	}
	f.Prompt, err = decodePrompt(source, data)
	return err
}

// readInput reads a file or a pipe, or for - stdin. It stops after one byte more than disk.MaxText.
func readInput(dir, name string) ([]byte, error) {
	file := os.Stdin
	if name != "-" {
		var err error
		if file, err = os.Open(disk.From(dir, name)); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	return io.ReadAll(io.LimitReader(file, disk.MaxText+1))
}

func decodePrompt(source string, data []byte) (string, error) {
	text, err := disk.DecodeText(source, data)
	text = strings.TrimSpace(text)
	switch {
	case len(data) > disk.MaxText || len(text) > maxPrompt:
		return "", fault.New(fault.Usage, "the prompt in %s is larger than %d kB", source, maxPrompt/1000).
			Try("shorten it, or ask the agent to read the file")
	case err != nil || !utf8.ValidString(text):
		return "", fault.New(fault.Usage, "the prompt in %s is not UTF-8 text", source).Try("save it as UTF-8")
	case text == "":
		return "", fault.New(fault.Usage, "the prompt in %s is empty", source).Try("write what the agent should do")
	}
	return text, nil
}
