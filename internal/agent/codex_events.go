package agent

// codexRequestsPermission reads a request to use a tool. Codex shows the newest request, and the older ones after it.
func codexRequestsPermission(p payload) Meaning {
	meaning := requestsPermission(p)
	meaning.ComesFirst = true
	return meaning
}

// codexEnding finds the error of a failed turn, which fires no hook.
func codexEnding(transcript string) Meaning {
	type entry struct {
		Payload struct {
			Type  string
			Error struct{ Message string }
		}
	}
	for last := range latestEntries[entry](transcript) {
		switch event := last.Payload; {
		case event.Type == "task_complete" && event.Error.Message != "":
			return Meaning{Status: Failed, Message: event.Error.Message}
		case event.Type == "task_complete", event.Type == "task_started":
			return Meaning{}
		}
	}
	return Meaning{}
}
