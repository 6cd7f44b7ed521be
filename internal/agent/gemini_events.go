package agent

import (
	"cmp"
	"strings"
)

// geminiPayload has the fields that only Gemini sends.
type geminiPayload struct {
	Response     string `json:"prompt_response"`
	Notification string `json:"notification_type"`
	Message      string `json:"message"`
	Details      struct {
		Type, Command, FileName string
	} `json:"details"`
}

// geminiNotification reads a request to use a tool, and ignores every other notification.
// The request does not name its tool. It needs none, since Gemini runs no call until all are answered.
func geminiNotification(p payload) Meaning {
	// BeforeTool has already told of the questions of ask_user.
	if p.Notification != "ToolPermission" || p.Details.Type == "ask_user" {
		return Meaning{}
	}
	question := Question{
		Text:         Shorten(p.Message),
		IsPermission: true,
		Subject:      Shorten(cmp.Or(p.Details.Command, p.Details.FileName)),
	}
	if p.Details.Command != "" {
		question.Text = Shorten("allow " + p.Details.Command + "?")
	}
	return Meaning{Status: Asks, Question: question}
}

// geminiAfterAgent reads the end of a turn. The event is the same after an error, which only the transcript has.
func geminiAfterAgent(p payload) Meaning {
	if ending := geminiEnding(p.Transcript); ending.Status != Unknown {
		return ending
	}
	words := strings.TrimSuffix(cmp.Or(p.LastMessage, p.Response), "[no response text]")
	return Meaning{Status: Finished, Message: words}
}

// geminiEnding finds an error or an interruption after the last message of the transcript.
func geminiEnding(transcript string) Meaning {
	type entry struct {
		Type    string
		Content string
	}
	for last := range latestEntries[entry](transcript) {
		switch {
		case last.Type == "error":
			return Meaning{Status: Failed, Message: cmp.Or(last.Content, "the turn ended on an error")}
		case last.Type == "info" && last.Content == "Request cancelled.":
			return interrupted
		case last.Type == "user", last.Type == "gemini":
			return Meaning{}
		}
	}
	return Meaning{}
}
