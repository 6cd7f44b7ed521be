package agent

import (
	"encoding/json"
	"strings"
)

// claudePayload has the fields that only Claude Code sends.
type claudePayload struct {
	Source          string                      `json:"source"`
	BackgroundTasks []struct{ ID, Type string } `json:"background_tasks"`
	// Crons are the prompts that the session has scheduled for itself.
	Crons []struct{} `json:"session_crons"`
}

// claudeSessionStart ignores /clear and compaction, through which work may go on.
func claudeSessionStart(p payload) Meaning {
	if p.Source == "startup" || p.Source == "resume" {
		return Meaning{Status: Ready}
	}
	return Meaning{}
}

// claudeStop reads the end of a turn, with what it has left running.
func claudeStop(p payload) Meaning {
	meaning := finished(p)
	if p.BackgroundTasks == nil {
		return meaning
	}
	meaning.Background = &Background{MayWake: len(p.BackgroundTasks)+len(p.Crons) > 0}
	for _, task := range p.BackgroundTasks {
		if task.Type == "subagent" {
			meaning.Background.Subagents = append(meaning.Background.Subagents, task.ID)
		}
	}
	return meaning
}

// claudeEnding looks at the last message of the transcript, since Esc fires no hook.
func claudeEnding(transcript string) Meaning {
	type entry struct {
		Type    string
		Message struct{ Content json.RawMessage }
	}
	for last := range latestEntries[entry](transcript) {
		if last.Type != "user" && last.Type != "assistant" {
			continue
		}
		if strings.Contains(string(last.Message.Content), `"text":"[Request interrupted by user`) {
			return interrupted
		}
		break
	}
	return Meaning{}
}
