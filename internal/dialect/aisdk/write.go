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
	w := writer{
		calls:     map[string]*payload.Members{},
		approvals: map[string]*payload.Members{},
		data:      map[[2]string]*payload.Members{},
	}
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
	parts     []*payload.Members
	calls     map[string]*payload.Members
	approvals map[string]*payload.Members    // the calls, by the ids of their approvals
	data      map[[2]string]*payload.Members // by type and id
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
		call.SetText("state", "approval-requested").Set("approval", approvalOf(event))
		w.approvals[event.Get("approvalId").Str()] = call
	case p.Type == "tool-approval-response":
		w.answerApproval(event)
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

// approvalOf returns what the chat keeps of a request for approval, as processUIMessageStream in ai 7.1.21 does.
// A server that signs its approvals refuses one that comes back without the signature.
func approvalOf(request payload.Value) payload.JSON {
	approval := new(payload.Members).Set("id", request.Get("approvalId").Copy())
	approval.Set("descriptor", nonNull(request.Get("approvalDescriptor")))
	approval.Set("inputSchemaInput", request.Get("inputSchemaInput").Copy())
	approval.Set("requestReason", nonNull(request.Get("reason")))
	if automatic := request.Get("isAutomatic"); automatic.True() {
		approval.Keep(automatic)
	}
	return approval.Set("signature", nonNull(request.Get("signature"))).JSON()
}

func (w *writer) answerApproval(response payload.Value) {
	call := w.approvals[response.Get("approvalId").Str()]
	if call == nil {
		return
	}
	approval := payload.MembersOf(call.Get("approval").Value())
	approval.Set("approved", response.Get("approved").Copy())
	approval.Set("reason", nonNull(response.Get("reason")))
	call.SetText("state", "approval-responded").Set("approval", approval.JSON())
	call.Set("providerExecuted", nonNull(response.Get("providerExecuted")))
	call.Set("callProviderMetadata", nonNull(response.Get("providerMetadata")))
}

// nonNull returns a copy of a value, or nothing if it is null.
func nonNull(v payload.Value) payload.JSON { return v.Or(payload.Value{}).Copy() }
