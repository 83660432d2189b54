package aisdk

import (
	"cmp"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// dynamicTool is the type of a call whose tool the application's types do not list.
const dynamicTool = "dynamic-tool"

// message returns the UIMessage that the chat holds after the stream, and sends with its next request.
func message(s *stream.Stream, c *stream.Choice) payload.JSON {
	w := writer{calls: map[string]*payload.Members{}, data: map[[2]string]*payload.Members{}}
	for _, p := range c.Parts {
		w.add(p)
	}
	if len(w.parts) == 0 {
		return nil
	}
	m := new(payload.Members).SetText("id", s.ID).SetText("role", "assistant")
	m.Set("metadata", s.Extensions.Get("messageMetadata"))
	for _, part := range w.parts {
		m.Add("parts", part.JSON())
	}
	return m.JSON()
}

// A writer makes the parts of a message. A result changes its call's part, and data replaces that with its id.
type writer struct {
	parts []*payload.Members
	calls map[string]*payload.Members
	data  map[[2]string]*payload.Members // by type and id
}

func (w *writer) newPart(partType string) *payload.Members {
	part := new(payload.Members).SetText("type", partType)
	w.parts = append(w.parts, part)
	return part
}

func (w *writer) add(p stream.Part) {
	event := p.Raw.Value()
	switch p.Kind {
	case stream.PartStep:
		w.newPart(p.Type)
	case stream.PartText, stream.PartReasoning:
		w.newPart(p.Type).SetText("text", p.Text).Set("providerMetadata", event.Get("providerMetadata").Copy())
	case stream.PartCall:
		w.addCall(p, event)
	case stream.PartResult:
		w.addResult(p, event)
	default:
		w.addOther(p, event)
	}
}

func (w *writer) addCall(p stream.Part, event payload.Value) {
	part := w.newPart("tool-" + p.Name)
	if p.Type == dynamicTool {
		part.SetText("type", dynamicTool).SetText("toolName", p.Name)
	}
	part.SetText("toolCallId", p.CallID).SetText("state", "input-streaming")
	if input := event.Get("input").Or(event.Get("args")); input.Exists() {
		part.SetText("state", "input-available").Set("input", input.Copy())
	}
	part.Set("providerExecuted", event.Get("providerExecuted").Copy())
	part.Set("callProviderMetadata", event.Get("providerMetadata").Copy())
	w.calls[p.CallID] = part
}

func (w *writer) addResult(p stream.Part, event payload.Value) {
	call := w.calls[p.CallID]
	if call == nil {
		return
	}
	switch p.Type {
	case "tool-output-denied":
		call.SetText("state", "output-denied")
	case "tool-output-error", "tool-input-error":
		call.SetText("state", "output-error").SetText("errorText", p.Text)
	default:
		output := event.Get("output").Or(event.Get("result"))
		call.SetText("state", "output-available").Set("output", payload.JSON(cmp.Or(string(output.Raw()), "null")))
	}
}

func (w *writer) addOther(p stream.Part, event payload.Value) {
	call := w.calls[event.Get("toolCallId").Str()]
	switch {
	case p.Type == "tool-approval-request" && call != nil:
		approval := new(payload.Members).Set("id", event.Get("approvalId").Copy())
		call.SetText("state", "approval-requested").Set("approval", approval.JSON())
	case !event.Get("type").Is(p.Type), event.Get("transient").True(), event.Get("approvalId").Exists():
		// The chat keeps none of these in its message, nor the data and annotations of the old format.
	default:
		key := [2]string{p.Type, event.Get("id").Str()}
		if w.data[key] == nil || key[1] == "" {
			w.data[key] = w.newPart(p.Type)
		}
		w.data[key].SetAll(payload.MembersOf(event))
	}
}
