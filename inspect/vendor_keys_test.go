package inspect_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
)

func TestUsageCallsAndPartsLoseTheKeysOfVendorFields(t *testing.T) {
	const key = "sk-proj-test1234567890abcdefGHIJ"
	const vendor = `"debug":"` + key + `"`
	for _, event := range []string{
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"c",` + vendor + `,"function":{"name":"f"}}]}}]}`,
		`{"choices":[{"delta":{"content":"Hi"}}],"usage":{"prompt_tokens":1,` + vendor + `}}`,
		`{"candidates":[{"content":{"parts":[{"text":"Hi",` + vendor + `}]}}]}`,
	} {
		streams, err := inspect.ReadAll(strings.NewReader("data: "+event+"\n\n"), inspect.Options{})
		if err != nil {
			t.Fatal(err)
		}
		kept, err := json.Marshal(streams[0])
		if err != nil {
			t.Fatal(err)
		}
		for _, part := range streams[0].Choices[0].Parts {
			kept = append(kept, part.Raw...)
		}
		if strings.Contains(string(kept), key) || !strings.Contains(string(kept), "REDACTED") {
			t.Errorf("got %s", kept)
		}
	}
}
