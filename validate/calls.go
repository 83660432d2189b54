package validate

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

var callRules = []*stream.Rule{idMissing, idDuplicate, nameMissing, nameInvalid, duplicateKey}

// fullCapture is the evidence that a rule needs to say that something never came.
const fullCapture = stream.HasStart | stream.HasAllEvents

var idMissing = &stream.Rule{
	ID:       "tool-id-missing",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    fullCapture,
	Breaks:   stream.Breaks{stream.LangChain: "reports an invalid call"},
	Summary:  "A tool call has no id",
	Advice: "Give each call an id. A gateway from Gemini or Ollama, where ids are optional, must make one up. " +
		"Without it the tool's result cannot name its call, and the next request is refused.",
	Basis: "A tool message requires tool_call_id",
}

var idDuplicate = &stream.Rule{
	ID:       "tool-id-duplicate",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Breaks:   stream.Breaks{stream.AISDK: "invents another id for the second"},
	Summary:  "Two tool calls have the same id",
	Advice: "Give each call its own id. " +
		"Otherwise their results cannot be told apart, and the next request may be refused.",
	Basis: "A tool message names its call by id",
}

var nameMissing = &stream.Rule{
	ID:       "tool-name-missing",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    fullCapture,
	Breaks:   stream.Breaks{stream.AISDK: "throws"},
	Summary:  "A tool call has no name",
	Advice: "Send the name in the call's first fragment, and all of its fragments under one index. " +
		"Without a name the client has nothing to run.",
	Basis: "Each dialect's schema",
}

var nameInvalid = &stream.Rule{
	ID:       "tool-name-invalid",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "A tool's name holds markup, spaces, quotes or brackets",
	Advice: "Check that the server's tool-call parser fits this model: it has cut the name in the wrong place. " +
		"Markup in a name is an error, because no such tool exists and the call cannot run.",
	Basis: "OpenAI's schema allows letters, digits, underscores and dashes",
}

var duplicateKey = &stream.Rule{
	ID:       "tool-arguments-duplicate-key",
	Severity: stream.SeverityWarning,
	Blame:    stream.Model,
	Summary:  "A call's arguments give the same key twice",
	Advice: "Answer the call with an error, or turn on strict mode for the tool. Most JSON parsers silently keep " +
		"the last value, so the tool may run with the wrong one. If both values are equal, this is a note.",
	Basis: "RFC 8259, section 4: what a parser does with a repeated name is unpredictable",
}

func (r *review) checkCalls(c *stream.Choice) {
	firstWithID := map[string]*stream.Call{}
	for _, call := range c.Calls {
		r.checkKeys(call)
		first := firstWithID[call.ID]
		switch {
		case call.Name == "":
			if r.Complete {
				r.flag(nameMissing, call.Position, "a tool call has no name")
			}
		case call.ID == "":
			if r.Complete && needsID(r.dialect, call.Type) {
				r.flag(idMissing, call.Position, "the call of "+excerpt.Quote(call.Name)+" has no id")
			}
		case first != nil:
			message := "the id " + excerpt.Quote(call.ID) + " is also that of the call" + assemble.OnLine(first.Position)
			f := idDuplicate.At(call.Position, message)
			f.Related = []stream.Related{{Position: first.Position, Message: "the first call with this id"}}
			r.add(f)
		default:
			firstWithID[call.ID] = call
		}
	}
}

// needsID reports whether a dialect gives an id to a call of this type.
func needsID(d *assemble.Dialect, callType string) bool {
	isLegacy := d.Requests != nil && callType != "" && callType == d.Requests.LegacyCall
	return !d.CallIDsOptional && !isLegacy
}

func (r *review) checkKeys(call *stream.Call) {
	arguments := call.Arguments.Bytes()
	mayHaveTwoKeys := bytes.Count(arguments, []byte{':'}) > 1
	// IsValid rejects a repeated key, and is much cheaper than the search for one.
	if !call.FreeText && mayHaveTwoKeys && !jsontext.Value(arguments).IsValid() {
		r.checkKeysIn(payload.JSON(arguments).Value(), call)
	}
}

func (r *review) checkKeysIn(v payload.Value, call *stream.Call) {
	seen := map[string]payload.Value{}
	for child := range v.Children() {
		r.checkKeysIn(child, call)
		if v.Kind() != payload.Object {
			continue
		}
		earlier, isRepeat := seen[child.Name()]
		seen[child.Name()] = child
		if !isRepeat {
			continue
		}
		const shownBytes = 30
		message := fmt.Sprintf("the arguments of %s give %s twice: as %s and as %s",
			excerpt.Quote(call.Name), excerpt.Quote(child.Name()),
			excerpt.Shorten(earlier.Raw(), shownBytes), excerpt.Shorten(child.Raw(), shownBytes))
		f := findingInText(duplicateKey, &call.Arguments, child.Offset(), message)
		if payload.Equal(earlier.Raw(), child.Raw()) {
			f.Severity = stream.SeverityNote
		}
		r.add(f)
	}
}
