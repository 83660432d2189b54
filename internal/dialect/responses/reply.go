package responses

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect/openai"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/shape"
)

var outcomes = assemble.Outcomes{
	"completed":   stream.Stopped,
	"incomplete":  stream.HitLimit,
	"failed":      stream.Aborted,
	"cancelled":   stream.Aborted,
	"queued":      stream.Unclear,
	"in_progress": stream.Unclear,
}

type decoder struct {
	*assemble.Reply
	output
	response payload.JSON // the latest

	sequence int // the number that is due
	numbered bool

	// lacking names the required fields that some event lacked. They make one finding, which is added at the end.
	lacking        []string
	lackingFinding stream.Finding
}

func (d *decoder) Decode(event payload.Value) {
	if d.NonStreaming {
		d.conclude(event)
		return
	}
	if provider.IsError(event) && !event.Get("object").Is("response") {
		d.Fail(event)
		d.sequence++
		return
	}
	name, isOfficial := bytes.CutPrefix(d.ReadType(), []byte(eventPrefix))
	if !isOfficial {
		d.vendorEvent(event)
		return
	}
	d.checkSequence(event, name)

	response := event.Get("response").Or(event) // A payload with no type is the response itself.
	switch string(name) {
	case "created":
		d.create(response)
	case "queued", "in_progress":
		d.readLifecycle(response)
	case "completed", "incomplete", "failed":
		d.conclude(response)
		d.Terminate(event.Get("type"))
	case "output_item.added":
		d.addItem(event)
	case "output_item.done":
		d.finishItem(event)
	case "keepalive", "ping":
	default:
		d.itemEvent(name, event)
	}
}

// vendorEvent takes an event that OpenAI's schema does not have, and that need not be numbered.
func (d *decoder) vendorEvent(event payload.Value) {
	if event.Get("sequence_number").NonNull() {
		d.checkSequence(event, nil)
	}
	if kind := event.Get("type"); !kind.Is("keepalive") && !kind.Is("ping") {
		d.OtherEvent()
	}
}

func (d *decoder) checkSequence(event payload.Value, name []byte) {
	v := event.Get("sequence_number")
	number, isNumber := v.Int()
	opens := string(name) == "created"
	if !d.numbered && !d.Opened() && !opens && !d.Resumed {
		d.watchResumption(v, number)
	}
	if opens && d.HasOutput() { // A second attempt counts from its own start.
		d.numbered = false
	}
	if isNumber && d.numbered && number != d.sequence {
		d.Flag(sequenceBroken, v,
			"sequence_number is "+strconv.Itoa(number)+", where "+strconv.Itoa(d.sequence)+" is due")
	}
	// One stray number is one fault, so the count goes on from where it was.
	d.sequence++
	if isNumber && (!d.numbered || number >= d.sequence) {
		d.sequence = number + 1
		d.numbered = true
	}
}

// watchResumption looks at the first event of a stream with no opening. The URL says whether a client asked to go on
// from an earlier stream. With no URL, a number past the usual opening events is the only sign.
func (d *decoder) watchResumption(v payload.Value, number int) {
	const openingEvents = 2 // response.created and response.in_progress
	x := d.Exchange
	asked := strings.Contains(x.URL, "starting_after=") || bytes.Contains(x.RequestBody, []byte(`"starting_after"`))
	requestIsKnown := x.URL != "" || len(x.RequestBody) > 0
	if asked || (!requestIsKnown && number > openingEvents) {
		d.Resumed = true
		d.Flag(resumed, v,
			"the stream begins at event "+strconv.Itoa(number)+", so it is taken for one that was resumed")
	}
}

// Missing implements [assemble.MissingReader].
func (d *decoder) Missing(m shape.Misfit) bool {
	if d.NonStreaming || (m.Minor && m.Name() != "sequence_number") {
		return false
	}
	d.noteLacking(m.Parent, strings.TrimPrefix(m.Parent.Path()+"."+m.Name(), "."))
	return true
}

func (d *decoder) noteLacking(where payload.Value, name string) {
	if d.Event().Broken {
		return
	}
	if len(d.lacking) == 0 {
		d.lackingFinding = d.Finding(fieldMissing, where, "")
	} else {
		d.lackingFinding.Count++
	}
	eventType := strings.TrimPrefix(d.EventType(), eventPrefix)
	d.lackingFinding.Breaks = d.lackingFinding.Breaks.And(breaksWithout(eventType, name))
	if !slices.Contains(d.lacking, name) {
		d.lacking = append(d.lacking, name)
	}
}

func (d *decoder) reportLacking() {
	if len(d.lacking) == 0 {
		return
	}
	f := d.lackingFinding
	f.Message = "the stream lacks " + strings.Join(d.lacking, ", ")
	if slices.Equal(d.lacking, []string{"sequence_number"}) {
		f.Severity = stream.SeverityNote
	}
	d.Report(f)
}

func (d *decoder) create(response payload.Value) {
	if !d.Opened() && d.Events > 0 && !d.HasOutput() {
		d.Flag(createdLate, response, "another event comes before response.created")
	}
	if d.Begin(response, response.Get("id")) {
		d.output = output{}
	}
	d.readLifecycle(response)
}

func (d *decoder) readLifecycle(response payload.Value) {
	d.SetID(response.Get("id"))
	d.SetModel(response.Get("model"))
	d.SetCreated(response.Get("created_at"))
	if response.Kind() == payload.Object && !d.Lean() {
		d.response = append(d.response[:0], response.Raw()...)
	}
}

// conclude reads the final response.
func (d *decoder) conclude(response payload.Value) {
	d.readLifecycle(response)
	if d.Resumed && response.Get("output").NonEmpty() { // It holds what came before the stream was resumed, too.
		d.Choice(0).WithdrawAll()
		d.output = output{}
	}
	d.checkOutput(response)
	d.readStatus(response)

	usage := response.Get("usage")
	d.SetUsage(usageOf(usage), usage)
	if failure := response.Get("error"); failure.NonEmpty() {
		d.Fail(failure)
	}
}

func usageOf(report payload.Value) stream.Usage {
	u := stream.Usage{
		Input:  assemble.Count(report.Get("input_tokens")),
		Output: assemble.Count(report.Get("output_tokens")),
		Total:  assemble.Count(report.Get("total_tokens")),
		Cost:   openai.Cost(report),
	}
	openai.SetInputDetails(&u, report.Get("input_tokens_details"))
	openai.SetOutputDetails(&u, report.Get("output_tokens_details"))
	return u
}

func (d *decoder) readStatus(response payload.Value) {
	c := d.Choice(0)
	c.SetFinish(response.Get("status"), outcomes)
	details := response.Get("incomplete_details")
	reason := details.Get("reason")
	if !reason.NonEmpty() {
		return
	}
	d.Vendor.Add(details, assemble.AsLatest)
	switch {
	case reason.Is("max_output_tokens"), reason.Is("max_tokens"):
	case reason.Is("content_filter"):
		c.Outcome = stream.Filtered
	default:
		c.Outcome = stream.Unclear
		d.Flag(incomplete, reason, "the response is incomplete, for the reason "+excerpt.Quote(reason.Bytes()))
	}
}

func (d *decoder) Close() {
	d.reportLacking()
	d.closeAudio()
	finish := ""
	if len(d.Choices) > 0 {
		finish = d.Choices[0].Finish
	}
	if finish == "queued" || finish == "in_progress" {
		d.Pending()
	}
	if d.Complete && finish == "completed" {
		for _, it := range d.items.Unended() {
			d.FlagAt(itemNotDone, it.Position, "the "+it.kind+" item has no response.output_item.done")
		}
	}
	for _, it := range d.items.All() {
		d.closeItem(it)
	}
	if !d.Lean() {
		d.keepResponse()
	}
}

// keepResponse keeps the latest response. Where that lacks what was streamed, the items take the place of its output.
func (d *decoder) keepResponse() {
	d.Raw = *payload.MembersOf(d.response.Value())
	if !d.Complete || d.Has(outputMismatch) {
		var items []payload.JSON
		for _, it := range d.items.All() {
			items = append(items, it.raw)
		}
		d.Raw.Set("output", payload.List(items...))
	}
}
