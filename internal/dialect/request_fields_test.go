package dialect_test

import (
	"testing"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
	"github.com/ssescope/ssescope/internal/shape"
)

func TestAWrittenRequestFitsItsDeclaration(t *testing.T) {
	r := request.Prompt("Hi")
	r.Model = "m"
	r.TokenLimit = 100
	r.Tools = []stream.Tool{{Name: "f", Description: "Does it."}}
	r.Messages = append(r.Messages,
		stream.Message{Role: stream.RoleAssistant, Parts: []stream.Part{{Kind: stream.PartCall, CallID: "c", Name: "f"}}},
		stream.Message{Role: stream.RoleTool, Parts: []stream.Part{{Kind: stream.PartResult, CallID: "c", Name: "f"}}})
	for _, d := range dialect.All() {
		if d.Requests == nil {
			continue
		}
		body, err := d.Requests.Write(r)
		if err != nil || !d.Requests.Fields.Declares("name") {
			t.Fatalf("%s has no declaration, or cannot write the request: %v", d.Name, err)
		}
		d.Requests.Fields.Check(body.JSON().Value(), func(m shape.Misfit) {
			t.Errorf("%s: %s", d.Name, m.Message(m.Place().Path()))
		})
	}
}

func TestABareListOfMessagesGetsTheBodyOfItsDialect(t *testing.T) {
	const user = `{"role":"user","content":"Hi"}`
	for list, want := range map[string]stream.Dialect{
		`[` + user + `]`: "openai-chat",
		`[` + user + `,{"role":"assistant","content":[{"type":"tool_use","id":"t","name":"f","input":{}}]}]`: "anthropic",
		`[` + user + `,{"type":"function_call","call_id":"c","name":"f","arguments":"{}"}]`:                  "openai-responses",
		`[{"role":"user","parts":[{"text":"Hi"}]}]`:                                                          "gemini",
		`[{"role":"admin","content":"Hi"}]`:                                                                  "",
		`[{"type":"message_start"},{"type":"ping"}]`:                                                         "",
		`[1,2]`: "",
	} {
		var got stream.Dialect
		if body := dialect.BodyOfMessages(payload.JSON(list).Value()); body != nil {
			got = dialect.ReadRequest("", body, "").Dialect
		}
		if got != want {
			t.Errorf("%s is %q, want %q", list, got, want)
		}
	}
}
