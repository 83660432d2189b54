package shrink_test

import (
	"bytes"
	"regexp"
	"testing"

	"github.com/ssescope/ssescope/cmd/internal/shrink"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/examples"
	"github.com/ssescope/ssescope/validate"
)

// planted has private words where a protocol has its own: in names, in labels and in counts.
const planted = `"zanzibar":1,"x_quill":{"feather":{"type":"zanzibar","code":1120}},"stop_reason":"quill",` +
	`"extra":{"zanzibarId":[{"status":"feather.internal","role":"quill","code":8675309,"quill_count":1120}]},`

// The examples cover every dialect, with requests and histories.
func TestPrivateNamesAndLabelsAreScrubbed(t *testing.T) {
	payloadStart := regexp.MustCompile(`(?m)^(data: ?)?\{"`)
	plant := func(text []byte) []byte {
		return payloadStart.ReplaceAll(text, []byte(`${1}{`+planted+`"`))
	}
	tried := 0
	for _, rule := range validate.Rules() {
		example := examples.Of(rule).Bytes()
		text := plant(example.Failing)
		reading := inspect.Options{Request: plant(example.Request), Handling: example.Handling}
		if bytes.Equal(text, example.Failing) || bytes.Contains(text, []byte("ssescope_capture")) {
			continue
		}
		if example.Request == nil {
			reading.Request = nil
		}
		if findingsOf(t, text, reading).Of(rule) != nil {
			tried++
			t.Run(rule.ID, func(t *testing.T) { shrunk(t, text, reading, rule.ID) })
		}
	}
	if tried < 50 {
		t.Errorf("only %d examples were tried", tried)
	}
}

func TestTheProtocolsNamesStay(t *testing.T) {
	result := run(t, reusedIndex(4), inspect.Options{}, nil, shrink.Options{})
	for _, kept := range []string{`"object":"chat.completion.chunk"`, `"finish_reason":"tool_calls"`, `"token_ids":`} {
		if !bytes.Contains(result.Text, []byte(kept)) {
			t.Errorf("%s is gone from\n%s", kept, result.Text)
		}
	}
}
