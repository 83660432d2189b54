package probe

import (
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/schema"
)

// A pinnedCall is a call with only one right value for each argument.
type pinnedCall struct {
	name, description string
	arguments         string // a JSON object of strings, integers and booleans
}

func weatherCall() pinnedCall {
	return pinnedCall{"get_weather", "Get the weather in a city.", `{"city": "Zürich", "unit": "celsius"}`}
}

func timeCall() pinnedCall {
	return pinnedCall{"get_time", "Get the time in a zone.", `{"zone": "上海"}`}
}

// noteCall returns a call of a tool that takes whatever arguments a scenario wants to see.
func noteCall(arguments string) pinnedCall {
	return pinnedCall{"save_note", "Save a note.", arguments}
}

func (c pinnedCall) tool() stream.Tool {
	pinned := schema.Pinned(payload.JSON(c.arguments))
	return stream.Tool{Name: c.name, Description: c.description, Schema: pinned, Strict: true}
}

// isIn reports whether a reply makes this very call.
func (c pinnedCall) isIn(reply *Reply) bool {
	return slices.ContainsFunc(reply.calls(), func(call *stream.Call) bool {
		return call.Name == c.name && payload.Equal(call.Arguments.Bytes(), payload.JSON(c.arguments))
	})
}

// askForCalls returns a step that declares the tools of some calls, and both asks for the calls and forces one.
func askForCalls(calls ...pinnedCall) step {
	var wishes []string
	var tools []stream.Tool
	for _, call := range calls {
		wishes = append(wishes, call.name+" with exactly these arguments: "+call.arguments)
		tools = append(tools, call.tool())
	}
	st := ask("Call " + strings.Join(wishes, "\nIn the same turn, call "))
	st.Tools = tools
	st.ToolChoice = stream.ToolsRequired
	return st
}

// A forcing is a way to get a call. Servers differ in which they take.
type forcing int

// The ways, the surest first.
const (
	byRequiring forcing = iota
	byNaming
	byAsking
)

// forcedBy returns a step that gets its call in another way.
func (st step) forcedBy(way forcing) step {
	switch {
	case way == byRequiring:
	case way == byNaming && len(st.Tools) == 1:
		st.AllowedTools = []string{st.Tools[0].Name}
	default:
		st.ToolChoice = ""
	}
	return st
}

func (st step) forcesCall() bool { return st.ToolChoice == stream.ToolsRequired }

func (st step) hasStrictTools() bool {
	return slices.ContainsFunc(st.Tools, func(tool stream.Tool) bool { return tool.Strict })
}

func (st step) withoutStrict() step {
	st.Tools = slices.Clone(st.Tools)
	for i := range st.Tools {
		st.Tools[i].Strict = false
	}
	return st
}

// streamCall sends a step for a call in the way that the scenario call has found to work.
// It returns nil if there is no output to look at.
func (t *trial) streamCall(st step) *Reply {
	if !t.hasCall() {
		return nil
	}
	return t.stream(st.forcedBy(t.forcing))
}

// hasCall reports whether the scenario call got a call, and concludes if it did not.
func (t *trial) hasCall() bool {
	switch {
	case t.call != nil:
		return true
	case t.refusesTools:
		t.conclude(Unsupported, "the server refuses tools")
	default:
		t.conclude(Untested, "it needs a tool call, and the scenario call got none")
	}
	return false
}

// concludeCall passes a reply that makes the call. Where it does not, the rules and the comparison say why.
func (t *trial) concludeCall(reply *Reply, call pinnedCall, summary string) {
	switch {
	case reply == nil:
	case call.isIn(reply):
		t.conclude(Pass, "%s", summary)
	case reply.hitLimit():
		t.conclude(Untested, "the model reached the token limit before it had made the call")
	case len(reply.calls()) == 0:
		t.conclude(Model, "the model made no call")
	default:
		t.conclude(Model, "the model did not make the call that was asked for")
	}
}
