package integration

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/examples"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/validate"
)

// A trial is a response's body, and what ssescope makes of it.
type trial struct {
	name     string
	body     []byte
	stream   *stream.Stream // the first
	findings stream.Findings
}

func newTrial(t *testing.T, name string, body []byte, options inspect.Options) trial {
	checker, err := validate.New(validate.Options{})
	if err != nil {
		t.Fatal(err)
	}
	streams, err := inspect.ReadAll(bytes.NewReader(body), options)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	tr := trial{name: name, body: body, stream: streams[0]}
	for _, s := range streams {
		tr.findings = append(tr.findings, checker.Check(s)...)
	}
	return tr
}

// trials returns every rule's examples that are the body of a response, and their siblings.
func trials(t *testing.T) (all []trial) {
	for _, rule := range validate.Rules() {
		// A resumed stream is read through another entry point.
		isExempt := slices.Contains([]string{"stream-missing", "limit-exceeded", "responses-resumed"}, rule.ID)
		if rule.Blame == stream.Capture || strings.HasPrefix(rule.ID, "history-") || isExempt {
			continue
		}
		example := examples.Of(rule).Bytes()
		options := inspect.Options{Handling: example.Handling, Request: example.Request}
		failing := newTrial(t, rule.ID+"/failing", example.Failing, options)
		fixed := newTrial(t, rule.ID+"/fixed", example.Fixed, options)
		for _, tr := range []trial{failing, fixed} {
			request := inspect.Request(tr.stream)
			wasAskedToStream := request == nil || request.Stream
			isStreamedBody := tr.stream.Evidence.Has(stream.HasFraming) || (tr.stream.NonStreaming && wasAskedToStream)
			if tr.stream.Exchange.Status == 0 && isStreamedBody {
				all = append(all, tr)
			}
		}
	}
	bodies := siblings()
	for _, name := range []string{"ai-sdk-ui", "ai-sdk-ui-new", "ag-ui", "ag-ui-new"} {
		healthy, err := os.ReadFile(filepath.Join("testdata", name+".jsonl"))
		if err != nil {
			t.Fatal(err)
		}
		maps.Copy(bodies, mutations(name, string(healthy)))
	}
	for _, name := range slices.Sorted(maps.Keys(bodies)) {
		all = append(all, newTrial(t, name, []byte(bodies[name]), inspect.Options{Handling: inspect.Wire}))
	}
	return all
}

// A client is named exactly where it throws, differs from the rebuilt message, or takes a cut answer for a whole one.
func TestClaimsAboutClients(t *testing.T) {
	all := trials(t)
	for _, library := range libraries() {
		t.Run(library.name, func(t *testing.T) {
			isForeign := func(tr trial) bool { return tr.stream.Dialect != library.dialect }
			own := slices.DeleteFunc(slices.Clone(all), isForeign)
			outcomes := library.run(t, serveTrials(t, own)...)
			if len(own) == 0 || len(outcomes) != len(own) {
				t.Fatalf("%d trials gave %d outcomes", len(own), len(outcomes))
			}
			for i, tr := range own {
				tr.checkClaim(t, library, outcomes[i])
			}
		})
	}
}

// serveTrials returns a base URL for each trial.
func serveTrials(t *testing.T, trials []trial) (urls []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i, _ := strconv.Atoi(strings.Split(r.URL.Path, "/")[1])
		w.Header().Set("Content-Type", "text/event-stream")
		w.Write(trials[i].body)
	}))
	t.Cleanup(server.Close)
	for i := range trials {
		urls = append(urls, fmt.Sprintf("%s/%d/", server.URL, i))
	}
	return urls
}

func (tr trial) checkClaim(t *testing.T, l library, o outcome) {
	var claims []string
	for _, f := range tr.findings {
		if effect := l.ownPart(f.Breaks[l.client]); effect != "" {
			claims = append(claims, effect)
		}
	}
	got, want := tr.gists(l, o)
	s := tr.stream
	wasCut := !s.Complete && (len(s.Choices) == 0 || s.Choices[0].Finish == "")
	wentWrong := o.Error != "" || got != want || wasCut || s.Error != nil
	// The final message cannot show that the chat dropped a last event with no output, or what it showed on the way.
	leavesNoTrace := strings.HasSuffix(tr.name, "no last blank line") || strings.HasSuffix(tr.name, "input-delta twice")
	if l.dialect == "ai-sdk-ui" && leavesNoTrace && !wentWrong {
		return
	}
	if wentWrong != (len(claims) > 0) {
		t.Errorf("%s: the claims are %q; it gave %s, and the stream says %s; found %v",
			tr.name, claims, cmp.Or(o.Error, got), want, tr.findings)
		return
	}

	saysItFails := func(claim string) bool {
		return strings.HasPrefix(claim, "throws") || strings.Contains(claim, " an error")
	}
	saysEither := func(claim string) bool {
		return strings.Contains(claim, " or ") || strings.Contains(claim, "and throws")
	}
	if slices.ContainsFunc(claims, saysItFails) != (o.Error != "") && !slices.ContainsFunc(claims, saysEither) {
		t.Errorf("%s: the claims are %q, and the error is %q", tr.name, claims, o.Error)
	}
}

// ownPart picks from a claim such as "throws before version 7" what it says of this version.
func (l library) ownPart(claim string) string {
	isVersion7 := strings.HasSuffix(l.name, "-7")
	earlier, later, differs := strings.Cut(claim, ", or from version 7 ")
	switch {
	case differs && isVersion7:
		return later
	case differs:
		return earlier
	case strings.HasSuffix(claim, " before version 7") && isVersion7:
		return ""
	case strings.HasSuffix(claim, " from version 7") && !isVersion7:
		return ""
	}
	return claim
}

// gists returns what the client made of the stream and what ssescope did, in one form.
func (tr trial) gists(l library, o outcome) (got, want string) {
	s := tr.stream
	style := gistStyle{parsesArguments: l.client == stream.LangChain || l.dialect != chatDialect}
	style.inventsIDs = slices.ContainsFunc(s.Choices, func(c *stream.Choice) bool {
		return len(c.Calls) > 0 && c.Calls[0].ID == ""
	})
	if l.dialect == chatDialect {
		want = style.gist(dialect.Completion(s))
		style.needsRole = l.client == stream.Python
		return style.gist(payload.JSON(o.Completion)), want
	}
	return style.gist(payload.JSON(o.Completion)), style.gist(asCompletion(s, l.dialect != responsesDialect))
}

// asCompletion writes the text and the calls of a stream of any dialect as a chat completion.
func asCompletion(s *stream.Stream, withReasoning bool) payload.JSON {
	var message payload.Members
	for _, c := range s.Choices {
		message.SetText("content", c.Content.String())
		if withReasoning {
			message.SetText("reasoning_content", c.Reasoning.String())
		}
		for _, call := range c.Calls {
			message.Add("tool_calls", fmt.Appendf(nil, `{"id":%s,"function":{"name":%s,"arguments":%s}}`,
				payload.Quote(call.ID), payload.Quote(call.Name), payload.Quote(call.Arguments.Bytes())))
		}
	}
	return fmt.Appendf(nil, `{"choices":[{"message":%s}]}`, message.JSON())
}

// A gistStyle says what does not count as a difference.
type gistStyle struct {
	parsesArguments bool // so their spelling is lost
	inventsIDs      bool
	needsRole       bool // its message goes into the next request as it is
}

// gist writes out the parts of a completion that a program acts on.
func (style gistStyle) gist(completion payload.JSON) string {
	v := completion.Value()
	text := fmt.Sprint(assemble.Count(v.Dig("usage.prompt_tokens")).Value,
		assemble.Count(v.Dig("usage.completion_tokens")).Value)
	for choice := range v.Get("choices").Children() {
		m := choice.Get("message")
		reasoning := m.Get("reasoning_content").Or(m.Get("reasoning"))
		text += fmt.Sprintf(" %q %q %q", m.Get("content").Str(), reasoning.Str(), choice.Get("finish_reason").Str())
		if class := m.Get("type"); class.NonEmpty() && !class.Is("ai") { // LangChain's class of message
			text += " as " + class.Str()
		}
		if role := m.Get("role"); role.Exists() && !role.Is("assistant") && style.needsRole {
			text += " as " + string(role.Raw())
		}
		if m.Get("unfinished").True() {
			text += " still streaming"
		}
		for call := range m.Get("tool_calls").Children() {
			text += " " + style.callGist(call)
		}
		for call := range m.Get("invalid_tool_calls").Children() {
			text += " invalid:" + string(call.Raw())
		}
	}
	return text
}

func (style gistStyle) callGist(call payload.Value) string {
	body := call.Get("function")
	if call.Get("type").Is("custom") {
		body = call.Get("custom")
	}
	arguments := body.Get("arguments").Or(body.Get("input")).Str()
	var parsed any
	if style.parsesArguments && json.Unmarshal([]byte(cmp.Or(arguments, "{}")), &parsed) == nil {
		arguments = fmt.Sprintf("%#v", parsed)
	}
	text := fmt.Sprintf("%s(%s)%s", body.Get("name").Str(), arguments,
		payload.JSON(call.Get("extra_content").Raw()).Canonical())
	if style.inventsIDs {
		return text
	}
	return text + call.Get("id").Str()
}
