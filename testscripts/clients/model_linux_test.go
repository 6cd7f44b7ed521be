package clients

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// step is one answer of the scripted model: a call of a tool, or else its last words.
type step struct {
	tool string
	// input is a JSON object.
	input string
	text  string
	// hangs is for an answer that never comes.
	hangs bool
	// further are more calls in the same answer.
	further []step
}

func say(text string) step { return step{text: text} }

// together is one answer with several calls.
func together(first step, further ...step) step {
	first.further = further
	return first
}

// parts lists what the answer consists of.
func (s step) parts() []step { return append([]step{s}, s.further...) }

// call takes the names and the values of the tool's input in turn.
func call(tool string, pairs ...string) step {
	var members []string
	for pair := range slices.Chunk(pairs, 2) {
		members = append(members, quote(pair[0])+":"+quote(pair[1]))
	}
	return step{tool: tool, input: "{" + strings.Join(members, ",") + "}"}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// model answers in the APIs of Anthropic, OpenAI and Google.
type model struct {
	url   string
	lock  sync.Mutex
	steps []step
	// heard has the requests that a step answered.
	heard []string
}

func startModel(t *testing.T) *model {
	m := &model{}
	server := httptest.NewServer(m)
	m.url = server.URL
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return m
}

func (m *model) will(steps ...step) {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.steps, m.heard = steps, nil
}

// conversation is the last request, which repeats all that came before it.
func (m *model) conversation() string {
	m.lock.Lock()
	defer m.lock.Unlock()
	if len(m.heard) == 0 {
		return ""
	}
	return m.heard[len(m.heard)-1]
}

// next keeps the steps from a client's side requests, such as for a title. Those offer no tools.
func (m *model) next(body []byte) step {
	var request struct{ Tools []json.RawMessage }
	_ = json.Unmarshal(body, &request)
	m.lock.Lock()
	defer m.lock.Unlock()
	if len(request.Tools) == 0 || len(m.steps) == 0 {
		return say("ok")
	}
	first := m.steps[0]
	m.steps, m.heard = m.steps[1:], append(m.heard, string(body))
	return first
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var events func(step, string) []string
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		events = anthropicEvents
	case strings.HasSuffix(path, "/responses"):
		events = openAIEvents
	case strings.HasSuffix(path, ":streamGenerateContent"):
		events = googleEvents
	default:
		http.NotFound(w, r)
		return
	}
	answer := m.next(body)
	if answer.hangs {
		<-r.Context().Done()
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, data := range events(answer, fmt.Sprint(time.Now().UnixNano())) {
		var event struct{ Type string }
		_ = json.Unmarshal([]byte(data), &event)
		if event.Type != "" {
			fmt.Fprintf(w, "event: %s\n", event.Type)
		}
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

func anthropicEvents(answer step, id string) []string {
	events := []string{
		`{"type":"message_start","message":{"id":"msg_` + id + `","type":"message","role":"assistant","model":"scripted","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`,
	}
	reason := "end_turn"
	for i, s := range answer.parts() {
		index := fmt.Sprint(i)
		block, delta := `{"type":"text","text":""}`, `{"type":"text_delta","text":`+quote(s.text)+`}`
		if s.tool != "" {
			block = `{"type":"tool_use","id":"toolu_` + id + index + `","name":"` + s.tool + `","input":{}}`
			delta, reason = `{"type":"input_json_delta","partial_json":`+quote(s.input)+`}`, "tool_use"
		}
		events = append(events,
			`{"type":"content_block_start","index":`+index+`,"content_block":`+block+`}`,
			`{"type":"content_block_delta","index":`+index+`,"delta":`+delta+`}`,
			`{"type":"content_block_stop","index":`+index+`}`,
		)
	}
	return append(events,
		`{"type":"message_delta","delta":{"stop_reason":"`+reason+`"},"usage":{"output_tokens":1}}`,
		`{"type":"message_stop"}`,
	)
}

func openAIEvents(answer step, id string) []string {
	events := []string{`{"type":"response.created","response":{"id":"resp_` + id + `"}}`}
	for i, s := range answer.parts() {
		item := `{"type":"message","role":"assistant","id":"msg_` + id + `","content":[{"type":"output_text","text":` + quote(s.text) + `}]}`
		if s.tool != "" {
			item = `{"type":"function_call","call_id":"call_` + id + fmt.Sprint(i) + `","name":"` + s.tool + `","arguments":` + quote(s.input) + `}`
		}
		events = append(events, `{"type":"response.output_item.done","item":`+item+`}`)
	}
	return append(events, `{"type":"response.completed","response":{"id":"resp_`+id+`"}}`)
}

func googleEvents(answer step, _ string) []string {
	var parts []string
	for _, s := range answer.parts() {
		part := `{"text":` + quote(s.text) + `}`
		if s.tool != "" {
			part = `{"functionCall":{"name":"` + s.tool + `","args":` + s.input + `}}`
		}
		parts = append(parts, part)
	}
	return []string{`{"candidates":[{"content":{"role":"model","parts":[` + strings.Join(parts, ",") + `]},"finishReason":"STOP"}]}`}
}
