package agui

import (
	"cmp"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// A message is one that a run adds to its thread.
type message struct {
	id, role  string
	content   strings.Builder
	calls     []payload.JSON
	callID    string // that a tool's message answers
	signature string
}

// messages returns the list of messages that a run's events add, which the next run's input takes as they are.
func messages(_ *stream.Stream, c *stream.Choice) payload.JSON {
	var all []*message
	byID := map[[2]string]*message{}
	named := func(id, role string) *message {
		key := [2]string{id, role}
		if byID[key] == nil {
			byID[key] = &message{id: id, role: role}
			all = append(all, byID[key])
		}
		return byID[key]
	}

	for _, p := range c.Parts {
		role := roleOf(p)
		switch {
		case p.Kind == stream.PartCall:
			m := named(cmp.Or(p.ID, p.CallID), "assistant")
			m.calls = append(m.calls, callJSON(p))
		case role != "":
			m := named(p.ID, role)
			m.content.WriteString(p.Text)
			m.callID = p.CallID
			m.signature = cmp.Or(p.Signature, m.signature)
		}
	}
	if len(all) == 0 {
		return nil
	}
	var list []payload.JSON
	for _, m := range all {
		list = append(list, m.json())
	}
	return payload.List(list...)
}

// roleOf returns the role of the message whose content a part is, or "" if it is none's.
func roleOf(p stream.Part) string {
	switch p.Kind {
	case stream.PartText:
		return "assistant"
	case stream.PartReasoning:
		return "reasoning"
	case stream.PartResult:
		return "tool"
	}
	if role, isMessage := strings.CutSuffix(p.Type, othersMessage); isMessage {
		return role
	}
	return ""
}

func callJSON(p stream.Part) payload.JSON {
	function := new(payload.Members).SetText("name", p.Name).SetText("arguments", p.Text)
	call := new(payload.Members).SetText("id", p.CallID).SetText("type", "function").Set("function", function.JSON())
	if p.Signature != "" {
		call.SetText("encryptedValue", p.Signature)
	}
	return call.JSON()
}

func (m *message) json() payload.JSON {
	object := new(payload.Members).SetText("id", m.id).SetText("role", m.role)
	if m.content.Len() > 0 || len(m.calls) == 0 {
		object.SetText("content", m.content.String())
	}
	if len(m.calls) > 0 {
		object.Set("toolCalls", payload.List(m.calls...))
	}
	if m.callID != "" {
		object.SetText("toolCallId", m.callID)
	}
	if m.signature != "" {
		object.SetText("encryptedValue", m.signature)
	}
	return object.JSON()
}
