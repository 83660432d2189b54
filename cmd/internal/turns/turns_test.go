package turns

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/validate"
)

type object = map[string]any

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// A script writes the captures of a run.
type script struct {
	captures strings.Builder
	path     string
	session  string
	at       time.Duration
}

// send records an exchange that takes one second, after a wait.
func (s *script) send(wait time.Duration, request object, status int, body, ending string) {
	s.at += wait
	started := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(s.at)
	s.at += time.Second
	contentType := "application/json"
	if strings.HasPrefix(body, "data:") {
		contentType = "text/event-stream"
	}
	fmt.Fprintf(&s.captures, `{"ssescope_capture":1,"started":%q,"method":"POST","url":"http://127.0.0.1/v1/%s",`+
		`"headers":{"session-id":%q},"body":%s}`+"\n",
		started.Format(time.RFC3339Nano), s.path, s.session, encode(encode(request)))
	fmt.Fprintf(&s.captures, `{"at_ms":900,"status":%d,"headers":{"content-type":%q}}`+"\n", status, contentType)
	fmt.Fprintf(&s.captures, `{"at_ms":1000,"data":%s}`+"\n"+`{"at_ms":1000,"end":%q}`+"\n", encode(body), ending)
}

func (s *script) gather(t *testing.T, options Options, write func(*Run)) Tally {
	t.Helper()
	streams, err := inspect.ReadAll(strings.NewReader(s.captures.String()), inspect.Options{Source: "run"})
	if err != nil {
		t.Fatal(err)
	}
	checker, _ := validate.New(validate.Options{})
	g := Gatherer{Options: options, History: checker.NewHistory(), Write: write}
	for _, s := range streams {
		g.Add(s)
	}
	g.Close()
	return g.Tally
}

// run returns the script's one conversation.
func (s *script) run(t *testing.T) (only *Run) {
	t.Helper()
	if tally := s.gather(t, Options{}, func(r *Run) { only = r }); tally.Conversations != 1 {
		t.Fatalf("there are %d conversations", tally.Conversations)
	}
	return only
}

func requireText(t *testing.T, r *Run, wanted ...string) {
	t.Helper()
	var out bytes.Buffer
	screen := term.NewScreen(&out, term.Display{})
	terminal.Draw(screen, view.Of(r.Section(), r.tally.Verdict(false)))
	screen.Flush()
	for _, text := range wanted {
		if !strings.Contains(out.String(), text) {
			t.Errorf("no %q in:\n%s", text, &out)
		}
	}
}

func say(role, text string) object { return object{"role": role, "content": text} }

func chat(messages ...object) object { return object{"model": "m", "messages": messages} }

func completion(message, usage object) string {
	finish := "stop"
	if message["tool_calls"] != nil {
		finish = "tool_calls"
	}
	choice := object{"index": 0, "message": message, "finish_reason": finish}
	return encode(object{"id": "c", "object": "chat.completion", "model": "m", "choices": []object{choice},
		"usage": usage})
}

func used(input, output, cached int) object {
	return object{"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output,
		"prompt_tokens_details": object{"cached_tokens": cached}}
}

func tool(name, description string) object {
	schema := object{"type": "object", "required": []string{"target"}}
	return object{"type": "function", "function": object{"name": name, "description": description,
		"parameters": schema}}
}

// tokensOf is a tokenizer that the guess knows nothing of: three bytes to a token, and two in a table.
func tokensOf(text string) int {
	if strings.Contains(text, "|") {
		return len(text) / 2
	}
	return len(text) / 3
}

// An agent calls two tools in turn. Each upset is something that makes the growth between turns mislead.
type agent struct {
	clock, clears, shortens, image, noUsage  bool
	reasons, keepsReasoning, countsReasoning bool
	dropsEarlier                             bool // the server counts no reasoning before the user's last message
}

// record returns the captures of a run, and the true tokens of its last request.
func (a agent) record() (*script, map[string]int) {
	s := &script{path: "chat/completions"}
	tools := []object{tool("read", "Read a file."), tool("query", "Query a table."),
		tool("mail", strings.Repeat("Send a mail to the harbour office. ", 60))}
	history := []object{say("user", "Why is the refund wrong?")}
	var truth map[string]int
	for step := range 9 {
		system := strings.Repeat("Check the berth before you change it. ", 80)
		if a.clock {
			system += fmt.Sprint("It is 10:0", step)
		}
		switch {
		case a.clears && step == 6:
			history[2]["content"] = "[cleared]"
		case a.shortens && step == 7:
			history = append(history[:1:1], history[5:]...)
		case a.image && step == 3:
			picture := object{"type": "image_url", "image_url": object{"url": strings.Repeat("iVBOR", 4000)}}
			history = append(history, object{"role": "user", "content": []object{picture}})
		}

		truth = map[string]int{"system": tokensOf(system)}
		for _, tool := range tools {
			truth["tool "+tool["function"].(object)["name"].(string)] = tokensOf(encode(tool))
		}
		for i, message := range history {
			isUsers := func(m object) bool { return m["role"] == "user" }
			isCounted := a.countsReasoning && !(a.dropsEarlier && slices.ContainsFunc(history[i:], isUsers))
			text, isText := message["content"].(string)
			switch role := message["role"].(string); {
			case !isText:
				truth["other"] += 1500
			case role == "tool":
				truth["result "+strings.Split(message["tool_call_id"].(string), "_")[0]] += tokensOf(text)
			case role == "assistant":
				truth[role] += 30
				if reasoning, isSent := message["reasoning_content"].(string); isSent && isCounted {
					truth[role] += tokensOf(reasoning)
				}
			default:
				truth[role] += tokensOf(text)
			}
		}
		input := 0
		for _, tokens := range truth {
			input += tokens
		}

		name, result := "read", strings.Repeat("The ferry leaves at nine. ", 40+30*step)
		if step%2 == 1 {
			name, result = "query", strings.Repeat("berth | cargo | ticket\n", 200-15*step)
		}
		id := fmt.Sprintf("%s_call%dx", name, step)
		call := object{"id": id, "type": "function", "function": object{"name": name,
			"arguments": `{"a":"x","target":"b"}`}}
		reply := object{"role": "assistant", "content": fmt.Sprint("Step ", step), "tool_calls": []object{call}}
		usage := used(input, 30, 0)
		if a.reasons {
			reasoning := strings.Repeat("Perhaps the tariff is old. ", 30+25*(step%3))
			reply["reasoning_content"] = reasoning
			usage = used(input, 30+tokensOf(reasoning), 0)
			usage["completion_tokens_details"] = object{"reasoning_tokens": tokensOf(reasoning)}
		}
		if a.noUsage && step == 5 {
			usage = nil
		}
		request := chat(append([]object{say("system", system)}, history...)...)
		request["tools"] = tools
		s.send(2*time.Second, request, 200, completion(reply, usage), "closed")
		if !a.keepsReasoning {
			delete(reply, "reasoning_content")
		}
		history = append(history, reply, object{"role": "tool", "tool_call_id": id, "content": result})
	}
	return s, truth
}

func TestTheContextIsMeasuredWithNoTokenizer(t *testing.T) {
	for name, a := range map[string]agent{
		"a plain run":                  {},
		"a clock in the system prompt": {clock: true},
		"a result that is cleared":     {clears: true},
		"a shortened history":          {shortens: true},
		"an image":                     {image: true},
		"a turn with no usage":         {noUsage: true},
		"reasoning that is left out":   {reasons: true},
		"reasoning that is counted":    {reasons: true, keepsReasoning: true, countsReasoning: true},
		"reasoning that is ignored":    {reasons: true, keepsReasoning: true},
		"reasoning that is dropped as an image comes": {
			image: true, reasons: true, keepsReasoning: true, countsReasoning: true, dropsEarlier: true},
		"all at once": {clock: true, clears: true, shortens: true, image: true,
			noUsage: true, reasons: true},
	} {
		s, truth := a.record()
		r := s.run(t)
		sum := 0.0
		for _, share := range r.contextOf(r.last) {
			sum += share.tokens.Value
			label := strings.TrimSpace(string(share.kind) + " " + share.name)
			want, tolerance := float64(truth[label]), 0.15
			if share.kind == kindResult {
				tolerance = 0.04
			}
			if math.Abs(share.tokens.Value-want) > tolerance*want+30 {
				t.Errorf("%s: %s has %v tokens, want %v", name, label, share.tokens, want)
			}
			if share.kind == kindSystem && !share.isEstimated {
				t.Errorf("%s: the system prompt came with the tools, and is not marked as an estimate", name)
			}
		}
		if sum != r.last.bill.Tokens.Input.Value {
			t.Errorf("%s: the parts add up to %v, and the input is %v", name, sum, r.last.bill.Tokens.Input)
		}
	}
}

// A tokenizer that gives each digit a token is learned from the first turns, and divides the last.
func TestResultsThatComeTogetherAreDividedAtTheFittedRates(t *testing.T) {
	s := &script{path: "chat/completions"}
	history := []object{say("user", "Go")}
	input := 4
	truth := map[string]float64{}
	for step, tools := range [][]string{{"read"}, {"count"}, {"read", "list"}, nil} {
		reply := say("assistant", "Done")
		var calls, results []object
		added := 10
		for _, name := range tools {
			text, tokens := strings.Repeat("123456 ", 200), 7*200
			if name == "read" {
				text, tokens = strings.Repeat("ferry ", 900), 900
			}
			id := fmt.Sprintf("%s_call%dx", name, step)
			calls = append(calls, object{"id": id, "type": "function", "function": object{"name": name, "arguments": "{}"}})
			results = append(results, object{"role": "tool", "tool_call_id": id, "content": text})
			reply["tool_calls"] = calls
			truth[name] += float64(tokens)
			added += tokens
		}
		s.send(0, chat(history...), 200, completion(reply, used(input, 10, 0)), "closed")
		history = append(append(history, reply), results...)
		input += added
	}
	r := s.run(t)
	for _, share := range r.contextOf(r.last)[:3] {
		isRight := math.Abs(share.tokens.Value/truth[share.name]-1) < 0.03
		if !isRight || share.isEstimated != (share.name != "count") {
			t.Errorf("%s has %v tokens, and estimated is %t", share.name, share.tokens, share.isEstimated)
		}
	}
}

// The result has 100 tokens fewer than its text suggests, which is no sign that the reasoning was not counted.
func TestReasoningIsNotTakenToBeIgnoredOnWeakEvidence(t *testing.T) {
	s := &script{path: "chat/completions"}
	call := object{"id": "read_call1x", "type": "function", "function": object{"name": "read", "arguments": "{}"}}
	reply := object{"role": "assistant", "reasoning_content": strings.Repeat("so ", 100), "tool_calls": []object{call}}
	result := object{"role": "tool", "tool_call_id": "read_call1x", "content": strings.Repeat("ferry ", 2000)}
	s.send(0, chat(say("user", "Go")), 200, completion(reply, used(4, 110, 0)), "closed")
	answer := completion(say("assistant", "Done"), used(2014, 1, 0))
	s.send(0, chat(say("user", "Go"), reply, result), 200, answer, "closed")
	r := s.run(t)
	if assistant := r.contextOf(r.last)[1]; assistant.tokens.Value < 100 {
		t.Errorf("%s have %v tokens, want 110", assistant, assistant.tokens.Value)
	}
}

func TestAStoredHistoryIsNotCopiedForEachTurn(t *testing.T) {
	const turns = 200
	s := &script{path: "responses"}
	for i := range turns {
		request := object{"model": "m", "instructions": fmt.Sprint("It is ", i), "input": fmt.Sprint("Question ", i)}
		if i > 0 {
			request["previous_response_id"] = fmt.Sprint("r", i-1)
		}
		reply := object{"id": fmt.Sprint("r", i), "object": "response", "status": "completed", "output": []object{}}
		s.send(0, request, 200, encode(reply), "closed")
	}
	r := s.run(t)
	arrays := map[**part]bool{}
	for _, turn := range r.shown {
		arrays[&turn.history[0]] = true
	}
	if len(r.last.parts()) != 1+turns || len(arrays) > turns/10 {
		t.Errorf("the last turn has %d parts, and there are %d histories", len(r.last.parts()), len(arrays))
	}
}

func TestBranchesKeepTheirOwnHistories(t *testing.T) {
	s := &script{path: "chat/completions"}
	answer := say("assistant", "At nine.")
	start := []object{say("user", "When?"), answer, say("user", "Sure?"), answer, say("user", "Really?")}
	for _, messages := range [][]object{start[:1], start[:3], start,
		append(start[:5:5], answer, say("user", "Why?")), append(start[:5:5], answer, say("user", "From where?"))} {
		s.send(0, chat(messages...), 200, completion(answer, used(20, 3, 0)), "closed")
	}
	turns := s.run(t).shown
	if first, second := turns[3].history[6], turns[4].history[6]; first.bytes != 4 || second.bytes != 11 {
		t.Errorf("the branches end with %d and %d bytes", first.bytes, second.bytes)
	}
}

func TestTheStatusOfARefusalOverAWebSocketIsInItsEvent(t *testing.T) {
	s := &stream.Stream{Status: stream.StatusRefused, Exchange: &stream.Exchange{Status: 101}}
	s.Error = &stream.Error{Status: 429}
	if refusalStatus(s) != 429 || !isTransient(s) {
		t.Errorf("the status is %d", refusalStatus(s))
	}
}

func TestTheProfileOfARun(t *testing.T) {
	s, _ := agent{noUsage: true}.record()
	requireText(t, s.run(t), "read(b)", "1 tool never called", ": mail\n", "input    ≥ ", "1 turn without usage",
		"model    9.00 s", "client   16.00 s", "8.00 s after query, 4 times", "cost     unknown")
}

func TestWhatTheServerAddsIsNotGivenToAPart(t *testing.T) {
	s := &script{path: "chat/completions"}
	s.send(0, chat(say("user", "Hi")), 200, completion(say("assistant", "Hello"), used(2000, 1, 0)), "closed")
	r := s.run(t)
	if largest := r.contextOf(r.last)[0]; largest.kind != kindOther || largest.tokens.Value < 1990 {
		t.Errorf("the largest part is %+v", largest)
	}
}

func TestWithNoUsageTheTokensAreUnknown(t *testing.T) {
	s := &script{path: "chat/completions"}
	s.send(0, chat(say("user", "Hi")), 200, completion(say("assistant", "Hello"), nil), "closed")
	var out bytes.Buffer
	screen := term.NewScreen(&out, term.Display{})
	s.gather(t, Options{JSON: true}, func(r *Run) { r.WriteJSON(screen) })
	screen.Flush()
	for _, wanted := range []string{
		`"totals":{"input":null,"output":null,"cached":null,"cache_written":null,"reasoning":null,"cost":null,`,
		`"context":[{"kind":"user","name":null,"tokens":null,"estimated":false,"bytes":2}]`,
		`"started":"2026-01-01T00:00:00Z","waited_ms":null,`,
	} {
		if !strings.Contains(out.String(), wanted) {
			t.Errorf("no %s in %s", wanted, &out)
		}
	}
}

func TestAStoredHistoryKeepsItsParts(t *testing.T) {
	s := &script{path: "responses"}
	response := func(id string, input int) string {
		call := object{"type": "function_call", "id": "fc_" + id, "call_id": id, "name": "read", "arguments": "{}"}
		usage := object{"input_tokens": input, "output_tokens": 10, "total_tokens": input + 10}
		return encode(object{"id": id, "object": "response", "status": "completed", "output": []object{call},
			"usage": usage})
	}
	tools := object{"type": "additional_tools",
		"tools": []object{{"type": "function", "name": "read", "parameters": object{}}}}
	first := []object{tools, say("developer", "Be brief."), say("user", "When?")}
	s.send(0, object{"model": "m", "instructions": "Help.", "input": first}, 200, response("r1", 40), "closed")
	result := object{"type": "function_call_output", "call_id": "r1", "output": strings.Repeat("At nine. ", 300)}
	second := object{"model": "m", "instructions": "Help.", "previous_response_id": "r1", "input": []object{result}}
	s.send(0, second, 200, response("r2", 1050), "closed")

	r := s.run(t)
	var labels []string
	for _, p := range r.last.parts() {
		labels = append(labels, p.label)
	}
	if got := strings.Join(labels, ", "); got != "system, tool read, system, user, call read, result read" {
		t.Errorf("the context is %s", got)
	}
	largest := r.contextOf(r.last)[0]
	if largest.name != "read" || largest.tokens.Value != 1000 || largest.isEstimated {
		t.Errorf("the largest part is %+v", largest)
	}
	if !r.last.changes.IsEmpty() {
		t.Errorf("it says %s", r.last.changes)
	}
}

func TestAMissWithAnUnchangedPromptGivesTheWait(t *testing.T) {
	s := &script{path: "chat/completions"}
	question, answer := say("user", "When?"), say("assistant", "At nine.")
	s.send(0, chat(question), 200, completion(answer, used(5000, 3, 0)), "closed")
	s.send(6*time.Minute, chat(question, answer, question), 200, completion(answer, used(5010, 3, 0)), "closed")
	requireText(t, s.run(t), "cache miss: 5,000 tokens; the earlier prompt is unchanged, after a wait of 6 min 0 s",
		"no errors")
}

func TestWhatAgentsNormallyDoIsNoError(t *testing.T) {
	question, answer := say("user", "When?"), say("assistant", "At nine.")
	reply := completion(answer, used(20, 3, 0))
	const failure = `{"error":{"message":"Try again"}}`

	for status, errors := range map[int]int{429: 0, 503: 0, 400: 1} {
		s := &script{path: "chat/completions"}
		s.send(0, chat(question), status, failure, "closed")
		s.send(0, chat(question), status, failure, "closed")
		if r := s.run(t); r.tally.Errors != 2 {
			t.Errorf("a %d that no retry got past has %d errors", status, r.tally.Errors)
		}
		s.send(time.Second, chat(question), 200, reply, "closed")
		if r := s.run(t); r.tally.Errors != 2*errors {
			t.Errorf("a %d that was retried has %d errors", status, r.tally.Errors)
		}
	}

	s := &script{path: "chat/completions", session: "s1"}
	withTools := func(messages ...object) object {
		request := chat(messages...)
		request["tools"] = []object{tool("read", "Read a file.")}
		return request
	}
	title := chat(say("system", "Give a title."), question)
	s.send(0, title, 200, completion(say("assistant", "Ferries"), used(9, 1, 0)), "closed")
	s.send(0, withTools(question), 200, reply, "closed")
	stopped := withTools(question, answer, question)
	stopped["stream"] = true
	s.send(0, stopped, 200, streamtest.Role("c")+streamtest.Text("c", "At"), string(stream.ClientHangUp))
	s.send(0, withTools(say("user", "So far: nine.")), 200, reply, "closed")
	s.send(0, title, 200, completion(say("assistant", "Times"), used(9, 1, 0)), "closed")
	r := s.run(t)
	requireText(t, r, "turn 1   a side request", `"At" (stopped by the client)`,
		"turn 4   the same session, with a new",
		"✓ 5 turns in 1 conversation: no errors")
	if r.last.number != 4 {
		t.Errorf("the context is that of turn %d", r.last.number)
	}
}

func TestAPageLeavesOutAnImageAndSaysSo(t *testing.T) {
	raw := stream.JSON(`{"caption":"The quay","data":"` + strings.Repeat("iVBOR", 4000) + `"}`)
	got := Options{page: true}.withoutMedia(raw)
	if !json.Valid([]byte(got)) || !strings.Contains(got, "The quay") || !strings.Contains(got, "20,000 bytes") {
		t.Errorf("got %.200s", got)
	}
	if full := (Options{page: true, Full: true}).withoutMedia(raw); full != string(raw) {
		t.Errorf("--full gives %.200s", full)
	}
}
