// Package chat decodes OpenAI's Chat Completions streams, as its many
// providers send them, and the legacy text completions.
package chat

import (
	"bytes"
	"fmt"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// Dialect is openai-chat.
var Dialect = &assemble.Dialect{
	Name: stream.OpenAIChat, Terminator: assemble.DoneMarker, Rules: rules,
	Clients: clients,
	Usage:   assemble.UsageTraits{RequiresCounts: true, RequiresTotal: true},
	ErrorEvent: func(message string) []byte {
		return fmt.Appendf(nil, `data: {"error":{"message":%s,"type":"server_error","param":null,"code":null}}`+"\n\n", payload.Quote(message))
	},
	OwnsError: func(v payload.Value) bool {
		return v.Get("error").Kind() == payload.Object && !v.Get("type").Is("error") && !v.Get("jsonrpc").Exists()
	},
	ChoiceIndex: func(v payload.Value) int {
		index, _ := v.Get("choices").First().Get("index").Int()
		return index
	},
	Requests: requests,
	Detect:   detect, Place: place,
	ID:  func(v payload.Value) []byte { return v.Get("id").Bytes() },
	New: func(b *assemble.Builder) assemble.Decoder { return &decoder{Builder: b} },
}

func detect(v payload.Value) bool {
	choices := v.Get("choices")
	return choices.First().Kind() == payload.Object || bytes.HasPrefix(v.Get("object").Bytes(), []byte("chat.completion")) ||
		choices.Exists() && !choices.NonEmpty() && (v.Get("id").Exists() || v.Get("usage").Exists())
}

func place(v payload.Value) assemble.Place {
	choice := v.Get("choices").First()
	delta := choice.Get("delta")
	hasOutput := choice.Get("text").NonEmpty()
	for _, name := range [...]string{"content", "reasoning_content", "reasoning", "tool_calls"} {
		hasOutput = hasOutput || delta.Get(name).NonEmpty()
	}
	index, _ := choice.Get("index").Int()
	hasRole, finishes, hasUsage := delta.Get("role").NonEmpty() && index == 0, choice.Get("finish_reason").NonEmpty(), v.Get("usage").NonEmpty()
	switch {
	case isWhole(choice):
		return assemble.Alone
	case hasOutput && (hasRole || !delta.Exists()), hasRole && hasUsage && !finishes:
		return assemble.MayOpen
	case hasOutput || finishes && !hasUsage:
		return assemble.Continues
	case hasRole && !finishes, v.Get("prompt_filter_results").Exists() && !hasUsage:
		return assemble.Opens
	case choice.Exists() && !hasUsage:
		return assemble.Continues
	}
	return assemble.Trails
}

func isWhole(choice payload.Value) bool {
	return choice.Get("message").Kind() == payload.Object && !choice.Get("delta").NonNull()
}

type decoder struct {
	*assemble.Builder
	first  choice
	others map[*stream.Choice]*choice
	legacy bool // text completions
	usage  usageHistory
	groq   payload.Members // its members come in different chunks
	// routingAt is where LLMEU's block last came.
	routingAt stream.Position
}

func (d *decoder) Decode(chunk payload.Value) {
	var choices, usage, failure, groq, padding payload.Value
	routedBefore := d.routingAt
	for m := range chunk.Children() {
		switch string(m.Key()) {
		case "id":
			d.Expect(m, payload.String)
			d.Identify(m)
		case "object":
			d.object(m)
		case "created":
			d.Expect(m, payload.Number)
			d.SetCreated(m)
		case "model":
			d.SetModel(m)
		case "choices":
			choices = m
		case "usage":
			usage = m
		case "error":
			failure = m
		case "obfuscation": // random padding
			padding = m
			d.Mark("obfuscation")
		case "p": // Mistral's
			padding = m
			d.Mark("p")
		case "system_fingerprint":
			if d.Extensions.Merge(m); m.Is("fp_ollama") {
				d.Mark(provider.OllamaFingerprint)
			}
		case "x_groq":
			groq = m
			d.Mark("x_groq")
			for inner := range m.Children() {
				d.groq.Merge(inner)
			}
		case "llmeu":
			d.routingAt = d.Locate(m)
			fallthrough
		default:
			d.Extensions.Merge(m)
		}
	}
	if routedBefore.Line > 0 && choices.NonEmpty() {
		d.FlagAt(routingEarly, routedBefore, "the llmeu block is not on the last frame")
	}

	for entry := range choices.Children() {
		if d.Expect(entry, payload.Object) {
			d.choice(entry)
		}
	}
	d.topUsage(usage, groq.Get("usage"), choices)
	if !usage.NonEmpty() && d.usage.reports == 0 && d.routingAt.Line == 0 {
		d.Offer(assemble.Run{Text: onlyText(choices), Padding: padding})
	}
	switch {
	case failure.NonEmpty() || chunk.Get("object").Is("error"):
		d.Fail(failure.Or(chunk))
	case groq.Get("error").NonEmpty():
		d.Fail(groq.Get("error"))
	case failure.Exists():
		d.Flag(errorNull, failure, `a good chunk has "error": `+string(failure.Raw()))
	case choices.Kind() == payload.Array && !choices.NonEmpty():
		d.Flag(choicesEmpty, choices, "a chunk has choices: []")
	case choices.Kind() != payload.Array && !d.Ended() && d.Event().Name != "error":
		d.Flag(choicesMissing, choices, "choices is "+choices.Kind().String()+", not an array")
	}
}

// onlyText returns the string that is all that a chunk's choices add, if there is one.
func onlyText(choices payload.Value) (text payload.Value) {
	choice := choices.First()
	if choices.Len() != 1 || choice.Get("logprobs").NonEmpty() || choice.Get("message").Exists() || choice.Get("usage").NonEmpty() {
		return payload.Value{}
	}
	for m := range choice.Get("delta").Children() {
		switch name := string(m.Key()); {
		case !m.NonEmpty() || name == "role":
		case text.Exists():
			return payload.Value{}
		case name == "content" || name == "reasoning_content" || name == "reasoning":
			text = m
		case name == "tool_calls" && m.Len() == 1 && !m.First().Get("function").Get("name").NonEmpty():
			text = m.First().Get("function").Get("arguments")
		default:
			return payload.Value{}
		}
	}
	return text
}

func (d *decoder) object(v payload.Value) {
	switch string(v.Bytes()) {
	case "chat.completion.chunk", "", "error":
	case "text_completion":
		d.legacy = true
	default:
		if !d.Whole {
			d.Flag(objectName, v, "object is "+excerpt.Quote(v.Bytes())+`, not "chat.completion.chunk"`)
		}
	}
}

func (d *decoder) Close() {
	known, _ := provider.Named(d.Provider)
	if !d.legacy && len(d.Choices) > 0 {
		d.NeverOpened(roleMissing, "role")
	}
	for i, c := range d.Choices {
		d.state(c).close(d, known, i)
	}
	if len(d.Choices) > 1 && !d.Whole {
		d.FlagAt(choicesSeveral, d.state(d.Choices[1]).firstAt, "the stream interleaves several choices")
	}
	d.usage.close(d)
	d.Extensions.Set("x_groq", d.groq.JSON())
}
