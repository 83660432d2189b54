package validate_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/samples"
	"github.com/ssescope/ssescope/validate"
)

func Example() {
	capture, _ := samples.Read("broken-tool-index")
	streams, err := inspect.ReadAll(bytes.NewReader(capture), inspect.Options{})
	if err != nil {
		log.Fatal(err)
	}
	checker, _ := validate.New(validate.Options{})
	for _, f := range checker.Check(streams[0]) {
		fmt.Println(f.Line, f.Severity, f.Rule.ID, f.Breaks.Clients())
	}
	// Output: 5 error tool-index-reused [openai-python openai-node openai-go]
}

func verdict(t *testing.T, input string, reading inspect.Options) string {
	t.Helper()
	return strings.Join(raised(check(t, []byte(input), reading, validate.Options{})), " ")
}

func TestHealthySamplesRaiseNothing(t *testing.T) {
	for _, sample := range samples.List() {
		if strings.Contains(sample.Name, "-tool-calls") || strings.HasSuffix(sample.Name, "-text") {
			request := []byte(streamtest.Sample(t, "tool-calls-request"))
			if got := verdict(t, streamtest.Sample(t, sample.Name), inspect.Options{Request: request}); got != "" {
				t.Errorf("%s: %s", sample.Name, got)
			}
		}
	}
}

func TestWhichFindingsHideOthers(t *testing.T) {
	loop := strings.Repeat("Let me check again. ", 20)
	cutInALoop := chatOf("length", `"content":"`+loop+`"`)
	thinksAndIsNoJSON := streamtest.Chat("c", "<think>Hm.</think>Sure")
	const wantsJSON = `{"model":"m","messages":[],"stream":true,"response_format":{"type":"json_object"}}`
	for _, test := range []struct {
		name, input, request string
		options              validate.Options
		want                 string
	}{
		{name: "a cause hides what follows from it", input: cutInALoop, want: "warning text-loop"},
		{
			name: "strict hides the same", input: cutInALoop,
			options: validate.Options{Strict: true}, want: "error text-loop",
		},
		{
			name: "an ignored cause hides nothing", input: cutInALoop,
			options: validate.Options{Ignore: []string{"text-loop"}}, want: "warning answer-token-limit",
		},
		{
			name: "nor does one that is not selected", input: cutInALoop,
			options: validate.Options{Select: []string{"answer-*"}}, want: "warning answer-token-limit",
		},
		{
			name: "what breaks the client is moreSevere than its cause", input: cutInALoop,
			options: validate.Options{Client: stream.Python}, want: "warning text-loop, error answer-token-limit",
		},
		{
			name: "a warning hides no error", input: thinksAndIsNoJSON, request: wantsJSON,
			want: "warning leak-think-tags, error request-response-format",
		},
	} {
		found := check(t, []byte(test.input), inspect.Options{Request: []byte(test.request)}, test.options)
		if got := graded(found); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestFoldingKeepsTheGraverFindingAndEveryClient(t *testing.T) {
	rule := &stream.Rule{ID: "a-b", Severity: stream.SeverityWarning, Breaks: stream.Breaks{stream.Go: "throws"}}
	moreSevere := rule.At(stream.Position{Line: 9}, "second")
	moreSevere.Severity = stream.SeverityError
	moreSevere.Breaks = stream.Breaks{stream.Node: "throws"}
	var list stream.Findings
	list.Add(rule.At(stream.Position{Line: 1}, "first"))
	list.Add(moreSevere)
	got := fmt.Sprint(list, list[0].Count, list[0].Breaks, len(moreSevere.Breaks))
	if want := "[9:0: error: second [a-b]] 2 openai-node, openai-go: throws 1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFindingMarshalsToTheCommandsJSON(t *testing.T) {
	const call = `"tool_calls":[{"index":%d,"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}]`
	input := chatOf("tool_calls", fmt.Sprintf(call, 0), fmt.Sprintf(call, 1))
	found := check(t, []byte(input), inspect.Options{Source: "a.sse"}, validate.Options{Select: []string{"tool-id-*"}})
	got, err := json.Marshal(found)
	want := `[{"source":"a.sse","line":5,"column":107,"stream":1,"id":"c","model":"m","fields":{},` +
		`"rule":"tool-id-duplicate","severity":"error","message":"the id \"a\" is also that of the call on line 3",` +
		`"advice":"` + found[0].Rule.Advice + `",` +
		`"count":1,"repair":null,"breaks":["ai-sdk"],"effects":"ai-sdk: invents another id for the second",` +
		`"blame":"server",` +
		`"related":[{"source":"a.sse","line":3,"column":107,"message":"the first call with this id"}]}]`
	if err != nil || string(got) != want {
		t.Errorf("got %s: %v", got, err)
	}
}

func TestAClientThatIsNotKnownDoesNotPass(t *testing.T) {
	for _, test := range []struct {
		sample string
		client stream.Client
		want   string
	}{
		{"anthropic-tool-calls", stream.Node, "error client-unchecked"},
		{"responses-tool-calls", stream.Go, "error client-unchecked"},
		{"responses-tool-calls", stream.Node, ""},
	} {
		options := validate.Options{Client: test.client, Select: []string{"tool-*"}}
		got := graded(check(t, []byte(streamtest.Sample(t, test.sample)), inspect.Options{}, options))
		if got != test.want {
			t.Errorf("%s for %s: got %q, want %q", test.sample, test.client, got, test.want)
		}
	}
}

func TestPythonThrowsOnlyForOpenAIsOwnReasons(t *testing.T) {
	for finish, want := range map[string]string{"length": "throws", "content_filter": "throws", "model_length": ""} {
		input := chatOf(finish, `"content":"a"`)
		found := check(t, []byte(input), inspect.Options{}, validate.Options{Select: []string{"answer-*"}})
		if len(found) != 1 || found[0].Breaks[stream.Python] != want {
			t.Errorf("%s: got %v", finish, found)
		}
	}
}

func TestClaimsAboutChatClientsAreMadeOnlyOfChatStreams(t *testing.T) {
	const block = `{"type":"tool_use","id":"a","name":"f","input":{}}`
	const call = `{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}`
	for name, input := range map[string]string{
		"anthropic": `{"type":"message","stop_reason":"tool_use","content":[` + block + "," + block + `]}`,
		"whole chat": `{"choices":[{"index":0,"finish_reason":"tool_calls",` +
			`"message":{"role":"assistant","tool_calls":[` + call + "," + call + `]}}]}`,
	} {
		found := check(t, []byte(input), inspect.Options{}, validate.Options{})
		if graded(found) != "error tool-id-duplicate" || len(found[0].Breaks) > 0 {
			t.Errorf("%s: got %v", name, found)
		}
	}
}

func TestNoFindingQuotesAKey(t *testing.T) {
	transcript := "> POST /v1 HTTP/2\n> x-api-key: " + testKey + "\n>\n< HTTP/2 200\n<\n"
	input := transcript + ": for " + testKey + "\n\n" + streamtest.Chat("c", "<think>"+testKey)
	var masked []string
	for _, f := range check(t, []byte(input), inspect.Options{}, validate.Options{}) {
		text := fmt.Sprint(f.Message, f.Excerpt)
		if strings.Contains(text, testKey) {
			t.Errorf("%s quotes the key: %s", f.Rule, text)
		}
		if strings.Contains(text, "REDACTED") {
			masked = append(masked, f.Rule.ID)
		}
	}
	if want := "[sse-comment leak-think-tags]"; fmt.Sprint(masked) != want {
		t.Errorf("the key is masked in %v, not %s", masked, want)
	}
}
