// Package ollama decodes the JSON lines of Ollama's /api/chat and /api/generate.
package ollama

import (
	"fmt"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/wire"
)

// Dialect is ollama.
var Dialect = &assemble.Dialect{
	Name: stream.Ollama, Terminator: `"done": true`, StopCoversCalls: true, Rules: []*stream.Rule{argumentsString},
	CallIDsOptional: true,
	ContentType:     "application/x-ndjson",
	ErrorEvent: func(message string) []byte {
		return fmt.Appendf(nil, `{"error":%s}`+"\n", payload.Quote(message))
	},
	Requests: requests,
	Detect: func(v payload.Value) bool {
		return v.Get("done").Kind() == payload.Bool && (v.Get("message").Kind() == payload.Object || v.Get("response").Kind() == payload.String)
	},
	Place: func(v payload.Value) assemble.Place {
		if v.Get("done").True() && !v.Dig("message.content").Or(v.Get("response")).NonEmpty() && !v.Dig("message.tool_calls").NonEmpty() {
			return assemble.Trails
		}
		return assemble.MayOpen
	},
	ID:  func(payload.Value) []byte { return nil },
	New: func(b *assemble.Builder) assemble.Decoder { return &decoder{Builder: b} },
}

var argumentsString = &stream.Rule{
	ID: "ollama-arguments-string", Severity: stream.SeverityError, Blame: stream.Server,
	Summary: "A call's arguments are a string, not an object",
	Advice:  "Ollama's clients decode them into a map, and fail. A gateway from OpenAI's dialect must parse them.",
	Basis:   "Ollama's type ToolCallFunction",
}

var outcomes = map[string]stream.Outcome{
	"stop": stream.Stopped, "length": stream.HitLimit, "load": stream.Unclear, "unload": stream.Unclear,
}

type decoder struct {
	*assemble.Builder
	generate bool
}

func (d *decoder) Decode(line payload.Value) {
	if wire.IsError(line) {
		d.Fail(line)
		return
	}
	c := d.Choice(0)
	d.generate = d.generate || line.Get("response").Exists()
	message := line.Get("message").Or(line)
	d.Role(c, message.Get("role"))
	d.Text(c, stream.Reasoning, message.Get("thinking"))
	d.Text(c, stream.Content, message.Get("content").Or(line.Get("response")))
	for entry := range message.Get("tool_calls").Children() {
		d.call(c, entry)
	}
	if images := message.Get("images"); images.NonEmpty() {
		d.Other(c, "images", images)
		c.Extensions.Extend(images)
	}
	for m := range line.Children() {
		switch string(m.Key()) {
		case "model":
			d.SetModel(m)
		case "created_at":
			d.SetCreated(m)
		case "logprobs":
			d.Extensions.Extend(m)
		case "message", "response", "thinking", "tool_calls", "images", "done", "done_reason", "prompt_eval_count", "eval_count":
		default:
			d.Extensions.Merge(m)
		}
	}

	d.Finish(c, line.Get("done_reason"), outcomes)
	if input, output := line.Get("prompt_eval_count"), line.Get("eval_count"); input.NonNull() || output.NonNull() {
		raw := new(payload.Members).Set("prompt_eval_count", input.Copy()).Set("eval_count", output.Copy()).JSON()
		d.Report(stream.Usage{Input: wire.Count(input), Output: wire.Count(output), Raw: raw}, output.Or(input))
	}
	if done := line.Get("done"); done.True() {
		d.End(done)
	}
}

func (d *decoder) call(c *stream.Choice, entry payload.Value) {
	position := d.OpenCall(c, entry, entry.Get("id").Str(), entry.Dig("function.name").Str())
	arguments := entry.Dig("function.arguments")
	text := arguments.Raw()
	if arguments.Kind() == payload.String {
		d.Flag(argumentsString, arguments, "the arguments are a string").Repair = "took the text that it holds"
		text = arguments.Bytes()
	} else if !arguments.NonNull() {
		text = []byte("{}")
	}
	d.ArgumentBytes(c, position, text, arguments, entry)
}

func (*decoder) Close() {}

func (d *decoder) Message(c *stream.Choice) payload.JSON {
	return output(new(payload.Members).SetText("role", "assistant"), "content", c).JSON()
}

func output(m *payload.Members, textField string, c *stream.Choice) *payload.Members {
	m.Set(textField, payload.Quote(c.Content.Bytes())).Set("images", c.Extensions.Get("images"))
	if c.Reasoning.Len() > 0 {
		m.Set("thinking", payload.Quote(c.Reasoning.Bytes()))
	}
	for i, call := range c.Calls {
		arguments := payload.JSON(call.Arguments.Bytes())
		if !arguments.Value().Exists() {
			arguments = payload.Quote(arguments)
		}
		entry := new(payload.Members)
		if call.ID != "" {
			entry.SetText("id", call.ID)
		}
		function := new(payload.Members).Set("index", payload.Integer(i)).SetText("name", call.Name).Set("arguments", arguments)
		m.Add("tool_calls", entry.Set("function", function.JSON()).JSON())
	}
	return m
}

func (d *decoder) Completion() payload.JSON {
	m := new(payload.Members).SetText("model", d.Model).Set("created_at", d.Created)
	for _, c := range d.Choices {
		if d.generate {
			output(m, "response", c)
		} else {
			m.Set("message", d.Message(c))
		}
		if c.Finish != "" {
			m.SetText("done_reason", c.Finish)
		}
	}
	if m.Set("done", payload.JSON("false")); d.Ended() {
		m.Set("done", payload.JSON("true"))
	}
	if d.Usage != nil {
		m.SetAll(payload.MembersOf(d.Usage.Raw.Value()))
	}
	return m.SetAll(&d.Extensions).JSON()
}
