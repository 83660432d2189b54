package ollama

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

var outcomes = assemble.Outcomes{
	"stop":   stream.Stopped,
	"length": stream.HitLimit,
	"load":   stream.Unclear,
	"unload": stream.Unclear,
}

type decoder struct {
	*assemble.Reply
	generates bool // the lines are those of /api/generate, with "response" in place of a message
}

func (d *decoder) Decode(line payload.Value) {
	if provider.IsError(line) {
		d.Fail(line)
		return
	}
	c := d.Choice(0)
	if line.Get("response").Exists() {
		d.generates = true
	}
	d.readOutput(c, line)
	for m := range line.Children() {
		switch string(m.Key()) {
		case "model":
			d.SetModel(m)
		case "created_at":
			d.SetCreated(m)
		case "logprobs":
			d.Vendor.Add(m, assemble.AsTokens)
		case "message", "response", "thinking", "tool_calls", "images":
		case "done", "done_reason", "prompt_eval_count", "eval_count":
		default:
			d.Vendor.Add(m, assemble.AsLatest)
		}
	}

	c.SetFinish(line.Get("done_reason"), outcomes)
	d.readUsage(line)
	if done := line.Get("done"); done.True() {
		d.Terminate(done)
	}
}

func (d *decoder) readOutput(c *assemble.Choice, line payload.Value) {
	message := line.Get("message").Or(line)
	c.SetRole(message.Get("role"))
	c.AddText(stream.PartReasoning, "thinking", message.Get("thinking"))
	c.AddText(stream.PartText, "content", message.Get("content").Or(line.Get("response")))
	for entry := range message.Get("tool_calls").Children() {
		d.readCall(c, entry)
	}
	for image := range message.Get("images").Children() {
		c.AddOther("images", image)
	}
}

func (d *decoder) readCall(c *assemble.Choice, entry payload.Value) {
	call := c.OpenCall("function", entry, entry.Get("id").Str(), entry.Dig("function.name").Str())
	arguments := entry.Dig("function.arguments")
	text := arguments.Raw()
	if arguments.Kind() == payload.String {
		d.FlagRepaired(argumentsString, arguments, "the arguments are a string", "took the text that it holds")
		text = arguments.Bytes()
	} else if !arguments.NonNull() {
		text = []byte("{}")
	}
	call.AppendBytes(text, arguments, entry)
}

func (d *decoder) readUsage(line payload.Value) {
	input := line.Get("prompt_eval_count")
	output := line.Get("eval_count")
	if !input.NonNull() && !output.NonNull() {
		return
	}
	raw := new(payload.Members).Set("prompt_eval_count", input.Copy()).Set("eval_count", output.Copy())
	u := stream.Usage{Input: assemble.Count(input), Output: assemble.Count(output), Raw: raw.JSON()}
	d.SetUsage(u, output.Or(input))
}

func (d *decoder) Close() {
	if d.generates {
		d.Raw.SetText("response", "")
	}
	if d.Terminated() {
		d.Raw.Set("done", payload.JSON("true"))
	}
}
