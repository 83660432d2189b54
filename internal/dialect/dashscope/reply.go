package dashscope

import (
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect/chat"
	"github.com/ssescope/ssescope/internal/dialect/openai"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// The types of a text part, which say in which form the reply has it.
const (
	bareText  = "text"    // output.text, with result_format "text"
	plainText = "content" // a message's content as a string
	entryText = "entry"   // an entry of a message's content, as multimodal models send it
)

type decoder struct {
	*assemble.Reply
	calls map[*assemble.Choice]*chat.Calls
	// outputTokens holds each choice's own count, where every event is about one choice.
	outputTokens map[int]float64
	outputSum    float64
	lastNumber   int  // in the id: line of the latest event
	startsLate   bool // the first event's number is above 1
}

func newDecoder(r *assemble.Reply) assemble.Decoder {
	return &decoder{Reply: r, calls: map[*assemble.Choice]*chat.Calls{}, outputTokens: map[int]float64{}}
}

func (d *decoder) Decode(event payload.Value) {
	d.SetID(event.Get("request_id"))
	d.checkNumber(event)
	if provider.IsCodedError(event) || provider.IsError(event) {
		d.Fail(event)
		return
	}
	output := event.Get("output")
	choices := output.Get("choices")
	if !choices.NonEmpty() {
		d.Raw.SetText(bareText, "")
		d.Choice(0).AddText(stream.PartText, bareText, output.Get("text"))
		setFinish(d.Choice(0), output.Get("finish_reason"))
	}
	position := 0
	for entry := range choices.Children() {
		d.readChoice(d.Choice(indexOf(entry, position)), entry)
		position++
	}
	for m := range output.Children() {
		switch string(m.Key()) {
		case "text", "finish_reason", "choices":
		default:
			d.Vendor.Add(m, assemble.AsState)
		}
	}
	d.readUsage(event.Get("usage"), choices)
}

// checkNumber follows the number that DashScope gives each event in its id: line.
func (d *decoder) checkNumber(event payload.Value) {
	number, err := strconv.Atoi(d.Event().LastID)
	if d.Events == 0 {
		d.startsLate = err == nil && number > 1
	}
	if err != nil {
		return
	}
	due := d.lastNumber + 1
	d.lastNumber = max(d.lastNumber, number)
	// SSE keeps the last id for the events that have none, so one that never moved says nothing.
	isCounting := d.Events > 0 && (number > 1 || due > 2)
	if number != due && isCounting && !provider.IsCodedError(event) {
		message := "the event has the id " + strconv.Itoa(number) + ", where " + strconv.Itoa(due) + " is due"
		d.Flag(eventNumber, payload.Value{}, message)
	}
}

func indexOf(entry payload.Value, position int) int {
	if index, isNumber := entry.Get("index").Int(); isNumber {
		return index
	}
	return position
}

func (d *decoder) readChoice(c *assemble.Choice, entry payload.Value) {
	message := entry.Get("message")
	c.SetRole(message.Get("role"))
	c.AddText(stream.PartReasoning, "reasoning_content", message.Get("reasoning_content"))
	readContent(c, message.Get("content"))
	if list := message.Get("tool_calls"); list.NonEmpty() {
		if d.calls[c] == nil {
			d.calls[c] = &chat.Calls{Snapshots: true}
		}
		d.calls[c].Add(d.Reply, c, list)
	}
	for m := range message.Children() {
		switch string(m.Key()) {
		case "role", "reasoning_content", "content", "tool_calls":
		default:
			c.Vendor.Add(m, assemble.AsPieces)
		}
	}
	c.Vendor.Add(entry.Get("logprobs"), assemble.AsTokens)
	setFinish(c, entry.Get("finish_reason"))
}

func readContent(c *assemble.Choice, content payload.Value) {
	if content.Kind() != payload.Array {
		c.AddText(stream.PartText, plainText, content)
		return
	}
	for entry := range content.Children() {
		if entry.Get("text").Exists() {
			c.AddText(stream.PartText, entryText, entry.Get("text"))
		} else if entry.NonEmpty() {
			c.AddOther(entry.First().Name(), entry)
		}
	}
}

// setFinish reads a finish reason. Until there is one, DashScope sends the word "null".
func setFinish(c *assemble.Choice, v payload.Value) {
	if !v.Is("null") {
		c.SetFinish(v, chat.Outcomes)
	}
}

// readUsage reads a report. With several choices each event counts only its own, and DashScope's SDK adds them up.
func (d *decoder) readUsage(v, choices payload.Value) {
	u := usageOf(v)
	if choices.Len() == 1 && u.Output.Sent {
		index := indexOf(choices.First(), 0)
		d.outputSum += u.Output.Value - d.outputTokens[index]
		d.outputTokens[index] = u.Output.Value
		if len(d.outputTokens) > 1 {
			u = withOutput(u, d.outputSum, v)
		}
	}
	d.SetUsage(u, v)
}

func usageOf(report payload.Value) stream.Usage {
	u := stream.Usage{
		Input:  assemble.Count(report.Get("input_tokens")),
		Output: assemble.Count(report.Get("output_tokens")),
		Total:  assemble.Count(report.Get("total_tokens")),
	}
	openai.SetInputDetails(&u, report.Get("input_tokens_details"))
	openai.SetInputDetails(&u, report.Get("prompt_tokens_details"))
	openai.SetOutputDetails(&u, report.Get("output_tokens_details"))
	if models := report.Get("models"); !u.Input.Sent && !u.Output.Sent { // An application counts for each model.
		u.Input = assemble.SumCounts(models, "input_tokens")
		u.Output = assemble.SumCounts(models, "output_tokens")
	}
	return u
}

func withOutput(u stream.Usage, output float64, report payload.Value) stream.Usage {
	raw := payload.MembersOf(report)
	if u.Total.Sent {
		u.Total.Value += output - u.Output.Value
		raw.Set("total_tokens", payload.JSON(u.Total.String()))
	}
	u.Output.Value = output
	u.Raw = raw.Set("output_tokens", payload.JSON(u.Output.String())).JSON()
	return u
}

func (d *decoder) Close() {
	if d.startsLate {
		d.RequireOpening(eventNumber, "event with the id 1")
	}
	incremental := payload.JSON(d.Exchange.RequestBody).Value().Dig("parameters.incremental_output")
	for _, c := range d.OpenChoices() {
		if calls := d.calls[c]; calls != nil {
			calls.ReportIndexFault(d.Reply)
		}
		switch {
		case incremental.True():
			c.RepairText()
		case incremental.NonNull():
			d.expectSnapshots(c)
		default:
			d.inferSnapshots(c)
		}
	}
}

// expectSnapshots is for a request that asks for all the text so far in each event.
func (d *decoder) expectSnapshots(c *assemble.Choice) {
	if against := c.Snapshots().Against; against.Line > 0 {
		d.FlagAt(modeWrong, against, "the text does not extend the one before")
		return
	}
	c.KeepAdditions()
}

// inferSnapshots is for a stream whose request does not say which way its text comes.
func (d *decoder) inferSnapshots(c *assemble.Choice) {
	evidence := c.Snapshots()
	if !evidence.Convincing {
		return
	}
	f := cumulative.At(evidence.For, "each text extends the one before, so the stream is taken for cumulative")
	f.Repair = "kept only what each event adds"
	d.Report(f)
	c.KeepAdditions()
}
