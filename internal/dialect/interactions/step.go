package interactions

import (
	"cmp"
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// The types of step that the neutral model knows. Any other, such as a search that the server runs, is kept whole.
const (
	outputStep  = "model_output"
	thoughtStep = "thought"
	callStep    = "function_call"
	resultStep  = "function_result"
	inputStep   = "user_input"
)

// isContent reports whether a type is that of an entry of a model's output, and not of a step of its own.
func isContent(kind string) bool {
	switch kind {
	case "text", "image", "audio", "video", "document":
		return true
	}
	return false
}

type stepIndex int

func (i stepIndex) String() string { return "step " + strconv.Itoa(int(i)) }

// A step has one part. A model's output has one for each run of text and each image, of which this is the latest.
type step struct {
	assemble.Block
	kind string

	startArguments payload.JSON    // of a call, which stand if no delta replaces them
	fields         payload.Members // of a step that is kept whole
}

func (d *decoder) stepStart(event payload.Value) {
	indexValue := event.Get("index")
	index, _ := indexValue.Int()
	if earlier := d.steps.Find(stepIndex(index)); earlier != nil && earlier.IsOpen() {
		message := stepIndex(index).String() + " starts again while it is open"
		d.FlagConflict(stepNotOpen, indexValue, message, assemble.Earlier(earlier.StartedAt, "its start"))
		earlier.Implicit = true
	}
	d.open(stepIndex(index), event.Get("step").Or(event.Get("content")))
}

// open begins a step with what its start holds, which may be all of it.
func (d *decoder) open(index stepIndex, v payload.Value) *step {
	s := d.begin(index, v.Get("type").Str(), v)
	switch {
	case s.kind == thoughtStep:
		for entry := range v.Get("summary").Children() {
			s.Append(entry.Get("text"))
		}
	case s.kind == callStep:
		s.startArguments = v.Get("arguments").Copy()
	case isContent(v.Get("type").Str()):
		d.addContent(s, v)
	case s.kind == outputStep:
		for entry := range v.Get("content").Children() {
			d.addContent(s, entry)
		}
		if failure := v.Get("error"); failure.NonEmpty() {
			d.Fail(failure)
		}
	default:
		d.addFields(s, v)
	}
	s.Sign(v.Get("signature"))
	return s
}

func (d *decoder) begin(index stepIndex, kind string, v payload.Value) *step {
	c := d.Choice(0)
	s := &step{kind: kind}
	switch {
	case kind == outputStep || isContent(kind):
		s.kind = outputStep
	case kind == thoughtStep:
		s.Part = c.Open(stream.PartReasoning, kind, v)
	case kind == callStep:
		s.Part = c.OpenCall(kind, v, v.Get("id").Str(), v.Get("name").Str())
	case kind == inputStep: // A stored interaction repeats what the user said, which is no output.
	default:
		s.Part = c.Open(stream.PartOther, kind, v)
	}
	// A step with no part still has the fields of one, so that they can be read without a test.
	if s.Part == nil {
		s.Part = new(assemble.Part)
	}
	return d.steps.Start(d.Reply, index, s)
}

// namedStep returns the step that an event names, and flags one that is not open. It is nil if none was started.
func (d *decoder) namedStep(event payload.Value) *step {
	indexValue := event.Get("index")
	index, isNumber := indexValue.Int()
	switch {
	case !isNumber:
		return d.steps.Last()
	case d.Resumed:
		return d.steps.Find(stepIndex(index))
	}
	return d.steps.Require(d.Reply, stepNotOpen, stepIndex(index), indexValue)
}

// stepTypeOf names the type of step that a type of delta belongs in.
func stepTypeOf(deltaType string) string {
	switch deltaType {
	case "thought_summary", "thought_signature":
		return thoughtStep
	case "arguments_delta":
		return callStep
	case "text_annotation_delta", "text_annotation":
		return outputStep
	}
	if isContent(deltaType) {
		return outputStep
	}
	return deltaType
}

func (d *decoder) stepDelta(event payload.Value) {
	delta := event.Get("delta")
	kind := delta.Get("type")
	text := delta.Get("text")
	stepType := stepTypeOf(kind.Str())
	switch {
	case fields.HasVariant(kind.Str()):
	case text.Kind() == payload.String && text.NonEmpty():
		message := "a delta holds text, but its type is " + excerpt.Quote(kind.Bytes()) + ", which clients skip"
		d.FlagRepaired(deltaMisfit, kind.Or(delta), message, "went by its field")
		stepType = outputStep
	default:
		d.UnknownEvent(kind, "the delta type "+excerpt.Quote(kind.Bytes()))
		return
	}
	s := d.stepFor(event, stepType)
	switch {
	case s.kind == outputStep:
		d.addContent(s, delta)
	case s.kind == thoughtStep:
		text = delta.Dig("content.text")
		s.Append(text)
	case kind.Is("arguments_delta") && s.Call != nil:
		text = delta.Get("arguments")
		s.AppendFrom(text, delta)
	case s.Call != nil: // The first revision sends the whole call in one delta.
		s.Call.ID = cmp.Or(s.Call.ID, delta.Get("id").Str())
		s.Call.Name = cmp.Or(s.Call.Name, delta.Get("name").Str())
		s.takeArguments(delta.Get("arguments"), delta)
	default:
		d.addFields(s, delta)
	}
	s.Sign(delta.Get("signature"))

	d.setUsage(event.Dig("metadata.total_usage"))
	if delta.Len() == 2 { // It has only its type and its text.
		d.SetTemplate(assemble.Template{Text: text, Varying: [3]payload.Value{event.Get("event_id")}})
	}
}

// stepFor returns the step that a delta adds to. If that is missing or of another type, it begins one.
func (d *decoder) stepFor(event payload.Value, kind string) *step {
	s := d.namedStep(event)
	if s != nil && s.kind == kind {
		return s
	}
	index, _ := event.Get("index").Int()
	delta := event.Get("delta")
	if s != nil {
		message := "a delta of the type " + excerpt.Quote(delta.Get("type").Bytes()) + " is sent to a step of the " +
			"type " + excerpt.Quote(s.kind)
		d.FlagRepairedConflict(deltaMisfit, delta.Get("type"), message, "went by the delta's type",
			assemble.Earlier(s.StartedAt, "the step"))
		d.steps.End(d.Reply, s)
	}
	s = d.begin(stepIndex(index), kind, delta)
	s.Implicit = true
	return s
}

// addContent adds text, its annotations, or an image or other medium to a model's output.
func (d *decoder) addContent(s *step, v payload.Value) {
	c := d.Choice(0)
	for annotation := range v.Get("annotations").Children() {
		c.Vendor.AddItem("annotations", annotation)
	}
	text := v.Get("text")
	switch {
	case text.NonEmpty():
		if s.Kind != stream.PartText {
			s.Part = c.Open(stream.PartText, "text", v)
		}
		s.Append(text)
	case v.Get("data").NonEmpty() || v.Get("uri").NonEmpty():
		s.Part = c.AddOther(v.Get("type").Str(), v)
	}
}

func (d *decoder) addFields(s *step, v payload.Value) {
	if s.kind == inputStep {
		return
	}
	s.Name = cmp.Or(s.Name, v.Get("name").Str())
	s.CallID = cmp.Or(s.CallID, v.Get("call_id").Or(v.Get("id")).Str())
	s.Touch(v)
	for m := range v.Children() {
		if !d.Lean() && (m.NonEmpty() || s.fields.Get(m.Name()) == nil) {
			s.fields.Keep(m)
		}
	}
}

func (s *step) takeArguments(arguments, source payload.Value) {
	s.AppendBytes(arguments.Raw(), arguments, source)
}

func (d *decoder) closeStep(s *step) {
	if s.Call != nil && s.SentLen() == 0 && (!s.IsOpen() || d.Complete) {
		s.AppendLate(s.startArguments, s.Position)
	}
	if s.fields.Len() > 0 {
		s.Raw = s.fields.JSON()
	}
}
