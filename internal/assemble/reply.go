package assemble

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// A Reply is an open stream as its decoder sees it. The decoder tells it what each payload holds,
// and reaches the output through [Reply.Choice].
type Reply struct {
	*stream.Stream
	Reporter
	Progress

	// Vendor holds the top-level members that the dialect does not define. They become the stream's extensions.
	Vendor Vendor

	// KnownProvider is the row of the provider, and is empty if none is recognised. It is set when the stream closes.
	KnownProvider *provider.Provider

	dialect  *Dialect // nil until a payload shows it
	choices  []*Choice
	byIndex  map[int]*Choice // made for a second choice
	run      Template        // that the decoder has offered for the current event
	lastPart *Part           // that had output last

	deltas   []stream.Delta // of the current event
	unquoted []byte
	marks    []provider.Mark
	repeat   repeater
	times    arrivals

	latestID string
	lean     bool
}

// Lean reports whether the reader has no use for bulk such as logprobs and audio, or for raw forms.
func (r *Reply) Lean() bool { return r.lean }

// NewVendor returns a place for members that the decoder must keep apart from those in Vendor.
func (r *Reply) NewVendor() Vendor { return Vendor{lean: r.lean} }

// Choice returns the choice with a wire index, which is a key and never a size.
func (r *Reply) Choice(index int) *Choice {
	if len(r.choices) > 0 && r.choices[0].Index == index {
		return r.choices[0]
	}
	if c := r.byIndex[index]; c != nil {
		return c
	}
	c := newChoice(r, index)
	r.choices = append(r.choices, c)
	r.Choices = append(r.Choices, c.Choice)
	r.Progress.choices++
	r.unfinished++
	if len(r.choices) > 1 {
		if r.byIndex == nil {
			r.byIndex = map[int]*Choice{}
		}
		r.byIndex[index] = c
	}
	return c
}

// OpenChoices returns the choices so far. While the stream closes they are in the order of their indexes.
func (r *Reply) OpenChoices() []*Choice { return r.choices }

// SawOpening records the event that a stream of the dialect begins with.
func (r *Reply) SawOpening() { r.opened = true }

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

// Count reads a number of tokens. A number in quotes is taken for that number.
func Count(v payload.Value) stream.Count {
	if v.Kind() == payload.String {
		v = payload.JSON(v.Bytes()).Value()
	}
	value, isNumber := v.Float()
	if !isNumber {
		return stream.Count{}
	}
	return stream.Count{Value: value, Sent: true}
}

// SetUsage records a report of usage that was read from v. It replaces any earlier one.
func (r *Reply) SetUsage(u stream.Usage, v payload.Value) {
	if !u.Input.Sent && !u.Output.Sent && !u.Total.Sent {
		return
	}
	if r.Usage == nil {
		r.Usage = new(stream.Usage)
	} else if r.outputFalls(u) {
		was := r.Usage
		message := "output tokens fall from " + was.Output.String() + OnLine(was.Position) + " to " + u.Output.String()
		r.FlagConflict(usageFalls, v, message, Earlier(was.Position, "the earlier usage"))
	}
	u.Position = r.Locate(v)
	if u.Raw == nil {
		u.Raw = append(r.Usage.Raw[:0], v.Raw()...)
	}
	*r.Usage = u
	r.emit(stream.Delta{Kind: stream.UsageReport, Source: v})
}

// outputFalls reports whether a report counts fewer output tokens than the one before, where it must not.
func (r *Reply) outputFalls(next stream.Usage) bool {
	if !next.Output.Sent || next.Output.Value >= r.Usage.Output.Value {
		return false
	}
	traits := r.dialect.Usage
	mayBeOneChoices := len(r.choices) > 1
	wasProvisional := traits.FirstIsProvisional && r.Usage.Line <= r.first.Line
	return !mayBeOneChoices && !wasProvisional && !traits.MayStartAgain
}

// Mark records a sign of the provider that is not kept as an extension.
func (r *Reply) Mark(m provider.Mark) {
	if !slices.Contains(r.marks, m) {
		r.marks = append(r.marks, m)
	}
}

// UnknownEvent notes an event that the dialect does not define, and keeps it among the extensions.
func (r *Reply) UnknownEvent(v payload.Value, what string) {
	if r.event.Broken {
		return
	}
	r.Flag(EventUnknown, v, what+" is not one that "+string(r.Dialect)+" defines")
	r.Vendor.AddItem("unknown_events", r.event.JSON)
}

func (r *Reply) emit(d stream.Delta) {
	r.deltas = append(r.deltas, d)
	if d.Kind.IsOutput() {
		r.hasOutput = true
	}
}
