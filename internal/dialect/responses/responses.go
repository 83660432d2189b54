// Package responses decodes OpenAI's Responses streams.
package responses

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/wire"
)

// Dialect is openai-responses.
var Dialect = &assemble.Dialect{
	Name: stream.OpenAIResponses, Terminator: "response.completed", Anonymous: true, StopCoversCalls: true, Rules: rules,
	Clients:           clients,
	Usage:             assemble.UsageTraits{RequiresCounts: true, RequiresTotal: true},
	LosesCallIdentity: []*stream.Rule{notAdded},
	ErrorEvent: func(message string) []byte {
		return fmt.Appendf(nil, "event: error\n"+`data: {"type":"error","code":"server_error","message":%s,"param":null}`+"\n\n", payload.Quote(message))
	},
	Requests: requests,
	Detect:   func(v payload.Value) bool { return place(v) != assemble.Trails },
	Place:    place,
	ID:       func(v payload.Value) []byte { return v.Get("response").Or(v).Get("id").Bytes() },
	New: func(b *assemble.Builder) assemble.Decoder {
		return &decoder{Builder: b, byIndex: map[int]*item{}, byID: map[string]*item{}}
	},
}

func place(v payload.Value) assemble.Place {
	switch kind := v.Get("type").Bytes(); {
	case string(kind) == "response.created":
		return assemble.Opens
	case bytes.HasPrefix(kind, []byte("response.")):
		return assemble.Continues
	case v.Get("object").Is("response"):
		return assemble.Alone
	}
	return assemble.Trails
}

var outcomes = map[string]stream.Outcome{
	"completed": stream.Stopped, "incomplete": stream.HitLimit, "failed": stream.Aborted, "cancelled": stream.Aborted,
	"queued": stream.Unclear, "in_progress": stream.Unclear,
}

type decoder struct {
	*assemble.Builder
	items    []*item
	byIndex  map[int]*item
	byID     map[string]*item
	response payload.JSON // the latest
	sequence int          // the number that is due
	numbered bool
	absent   []string // required members that some event lacked
}

func (d *decoder) Decode(event payload.Value) {
	if d.Whole {
		d.conclude(event)
		return
	}
	kind := event.Get("type")
	if wire.IsError(event) {
		d.Fail(event)
		d.sequence++
		return
	}
	d.CheckName(kind, false)
	d.checkSequence(event)

	name, _ := strings.CutPrefix(kind.Str(), "response.")
	switch name {
	case "created":
		d.Opened()
		if response := event.Get("response"); !response.Get("output").NonNull() {
			d.lacks(response, "the output of response.created")
		}
		fallthrough
	case "queued", "in_progress":
		d.lifecycle(event.Get("response"))
	case "completed", "incomplete", "failed":
		d.conclude(event.Get("response"))
		d.End(kind)
	case "output_item.added":
		d.addItem(event)
	case "output_item.done":
		d.itemDone(event)
	case "keepalive", "ping":
	default:
		d.itemEvent(name, event)
	}
}

func (d *decoder) checkSequence(event payload.Value) {
	v := d.require(event, "sequence_number")
	number, ok := v.Int()
	if ok && d.numbered && number != d.sequence {
		d.Flag(sequenceBroken, v, "sequence_number is "+strconv.Itoa(number)+", where "+strconv.Itoa(d.sequence)+" is due")
	}
	// One stray number is one fault, so the count goes on from where it was.
	if d.sequence++; ok && (!d.numbered || number >= d.sequence) {
		d.sequence, d.numbered = number+1, true
	}
}

// require returns a member that the schema requires. All that are missing make one finding.
func (d *decoder) require(object payload.Value, name string) payload.Value {
	v := object.Get(name)
	if !v.NonNull() {
		d.lacks(object, name)
	}
	return v
}

func (d *decoder) lacks(where payload.Value, name string) {
	d.Flag(memberMissing, where, "")
	if f := d.Findings.Of(memberMissing); f != nil && !slices.Contains(d.absent, name) {
		d.absent = append(d.absent, name)
		if f.Message, f.Severity = "the stream lacks "+strings.Join(d.absent, ", "), memberMissing.Severity; len(d.absent) == 1 && name == "sequence_number" {
			f.Severity = stream.SeverityNote
		}
	}
}

func (d *decoder) lifecycle(response payload.Value) {
	d.Identify(response.Get("id"))
	d.SetModel(response.Get("model"))
	d.SetCreated(response.Get("created_at"))
	if response.Kind() == payload.Object {
		d.response = append(d.response[:0], response.Raw()...)
	}
}

func (d *decoder) conclude(response payload.Value) {
	d.lifecycle(response)
	d.checkOutput(response)
	c := d.Choice(0)
	d.Finish(c, response.Get("status"), outcomes)
	if reason := response.Dig("incomplete_details.reason"); reason.NonEmpty() {
		d.Extensions.Keep(response.Get("incomplete_details"))
		if reason.Is("content_filter") {
			c.Outcome = stream.Filtered
		} else if !reason.Is("max_output_tokens") {
			c.Outcome = stream.Unclear
		}
	}
	usage := response.Get("usage")
	d.Report(stream.Usage{
		Input: wire.Count(usage.Get("input_tokens")), Output: wire.Count(usage.Get("output_tokens")),
		Total: wire.Count(usage.Get("total_tokens")), Cached: wire.Count(usage.Dig("input_tokens_details.cached_tokens")),
		Reasoning: wire.Count(usage.Dig("output_tokens_details.reasoning_tokens")),
	}, usage)
	if failure := response.Get("error"); failure.NonEmpty() {
		d.Fail(failure)
	}
}

func (d *decoder) Close() {
	d.NeverOpened(createdMissing, "response.created")
	for _, it := range d.items {
		if it.doneLine == 0 && it.addedAt.Line > 0 && d.Complete && d.Choice(0).Finish == "completed" {
			d.FlagAt(itemNotDone, it.addedAt, "the "+it.kind+" item has no response.output_item.done")
		}
		if it.call == nil && it.kind != "message" && it.kind != "reasoning" {
			d.Choice(0).Extensions.Add("items", it.json())
		}
	}
}

// Message returns the output items, which the next request's input takes as they are.
func (d *decoder) Message(*stream.Choice) payload.JSON {
	items := make([]payload.JSON, len(d.items))
	for i, it := range d.items {
		items[i] = it.json()
	}
	return payload.List(items...)
}

func (d *decoder) Completion() payload.JSON {
	m := payload.MembersOf(d.response.Value()).SetText("object", "response")
	if !d.Complete || d.Findings.Of(outputMismatch) != nil {
		m.Set("output", d.Message(nil))
	}
	return m.JSON()
}
