package assemble

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/shape"
)

// A Reply is an open stream as its decoder sees it. The decoder tells it what each payload holds,
// and reaches the output through [Reply.Choice].
type Reply struct {
	*stream.Stream
	Reporter
	Progress

	// Vendor holds the top-level fields that the dialect does not define. They become the stream's extensions.
	Vendor Vendor

	// Resumed says that the stream goes on from an earlier one, so that it needs no opening.
	Resumed bool

	// KnownProvider is the row of the provider, and is empty if none is recognised. It is set when the stream closes.
	KnownProvider *provider.Provider

	dialect  *Dialect // nil until a payload shows it
	choices  []*Choice
	byIndex  map[int]*Choice // made for a second choice, which few streams have
	lastPart *Part           // that had output last

	deltas   []stream.Delta // of the current event
	marks    []provider.Mark
	fastPath *fastPath // nil until the decoder sets a template
	times    arrivals

	countMisfit *stream.Finding // of the latest usage, which is reported only if another replaces that
	latestID    string
	inputAtFall stream.Count // of the report after which the count of output last fell
	lean        bool
}

// Lean reports whether the reader has no use for bulk such as logprobs and audio, or for raw forms.
func (r *Reply) Lean() bool { return r.lean }

// NewVendor returns a place for fields that the decoder must keep apart from those in Vendor.
func (r *Reply) NewVendor() Vendor { return Vendor{reply: r} }

// fields returns the declaration of the stream's dialect, or nil.
func (r *Reply) fields() *shape.Declaration {
	if r.dialect == nil {
		return nil
	}
	return r.dialect.Fields
}

// Choice returns the choice with a wire index, which is a key and never a size.
func (r *Reply) Choice(index int) *Choice {
	if len(r.choices) > 0 && r.choices[0].Index == index {
		return r.choices[0]
	}
	if c := r.byIndex[index]; c != nil {
		return c
	}
	c := newChoice(r, index)
	if len(r.choices) == 1 {
		r.byIndex = map[int]*Choice{r.choices[0].Index: r.choices[0]}
	}
	if r.byIndex != nil {
		r.byIndex[index] = c
	}
	r.choices = append(r.choices, c)
	r.Choices = append(r.Choices, c.Choice)
	r.Progress.choices++
	r.unfinished++
	return c
}

// OpenChoices returns the choices so far. While the stream closes they are in the order of their indexes.
func (r *Reply) OpenChoices() []*Choice { return r.choices }

// SawOpening records the event that a stream of the dialect begins with.
func (r *Reply) SawOpening() { r.opened = true }

// MissedOpening takes back [Reply.SawOpening], once a later event shows that the stream began before it.
func (r *Reply) MissedOpening() { r.opened = false }

// Terminate records the event that ends the stream.
func (r *Reply) Terminate(v payload.Value) {
	if r.Terminated() {
		message := r.dialect.Terminator + " comes a second time"
		r.FlagConflict(terminatorRepeated, v, message, Earlier(r.terminatorAt, "the first"))
	} else {
		r.terminatorAt = r.event.Position
	}
	r.emit(stream.Delta{Kind: stream.End, Source: v})
}

// MayStopAgain reports whether the stream may go on after its stop: its dialect has servers that put one on every
// chunk and send no id, and so it has been until now.
func (r *Reply) MayStopAgain() bool {
	if r.dialect == nil || !r.dialect.StopRepeats || len(r.choices) != 1 {
		return false
	}
	return r.Framed && r.ID == "" && r.finishes == r.Events && r.choices[0].Outcome == stream.Stopped && !r.failed
}

// Reopen takes back the terminator, for a dialect whose clients read on after it.
func (r *Reply) Reopen() { r.terminatorAt = stream.Position{} }

// Restart reports that the answer begins again at v, as after a gateway's retry, and withdraws the output so far.
func (r *Reply) Restart(v payload.Value, sign string) {
	r.FlagRepaired(Restarted, v, "the answer starts again: "+sign, keptLastAttempt)
	for _, c := range r.choices {
		c.withdrawAttempt(len(c.parts))
	}
}

// SetID records the stream's id. The first is kept.
func (r *Reply) SetID(v payload.Value) {
	if v.Is(r.latestID) {
		return
	}
	if r.ChangesID(v) {
		r.FlagOften(IDChanged, v, func() string {
			return "the id changes from " + excerpt.Quote(r.latestID) + " to " + excerpt.Quote(v.Bytes())
		})
	}
	r.AcceptID(v)
}

// AcceptID is like SetID, where a change of id is no fault or has been reported as another.
func (r *Reply) AcceptID(v payload.Value) {
	id := v.Bytes()
	if len(id) == 0 || r.latestID == string(id) {
		return
	}
	r.latestID = string(id)
	if r.ID == "" {
		r.ID = r.latestID
	}
}

// ChangesID reports whether v is another id than the latest.
func (r *Reply) ChangesID(v payload.Value) bool {
	id := v.Bytes()
	return len(id) > 0 && r.latestID != "" && r.latestID != string(id)
}

// SetModel records the model's name. The last is kept.
func (r *Reply) SetModel(v payload.Value) {
	name := v.Bytes()
	if len(name) == 0 || r.Model == string(name) {
		return
	}
	if r.Model != "" {
		r.Flag(modelChanged, v, "the model changes from "+excerpt.Quote(r.Model)+" to "+excerpt.Quote(name))
	}
	r.Model = string(name)
}

// SetCreated records the server's time of the stream. The first is kept.
func (r *Reply) SetCreated(v payload.Value) {
	if r.Created == nil && v.NonEmpty() && string(v.Raw()) != "0" {
		r.Created = v.Copy()
	}
}

// Mark records a sign of the provider that is not kept as an extension.
func (r *Reply) Mark(m provider.Mark) {
	if !slices.Contains(r.marks, m) {
		r.marks = append(r.marks, m)
	}
}

func (r *Reply) emit(d stream.Delta) {
	r.deltas = append(r.deltas, d)
	if d.Kind.IsOutput() {
		r.hasOutput = true
	}
	if d.Kind == stream.Other {
		r.hasOtherOutput = true
	}
}
