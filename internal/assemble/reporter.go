package assemble

import (
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Reporter places findings in the input and adds them to a stream.
//
// Its methods that take a value place the finding at that value of the current event, or at the event itself if
// the value is absent. They add nothing for an event that is not JSON: it has its finding, and what it lacks is
// no second fault.
type Reporter struct {
	findings *stream.Findings
	event    *stream.Event // nil once the stream is closing
	oneLine  bool          // the event's data is known to hold no newline
	// flagged holds the values of the event that have a finding, so that none gets a second for its type.
	flagged []payload.Value

	// The last value that was located. Counting lines goes on from it, or one long event would take quadratic time.
	locatedAt     stream.Position
	locatedOffset int
}

func (r *Reporter) begin(f *frame.Frame) {
	r.event = &f.Event
	r.oneLine = f.OneLine
	r.flagged = r.flagged[:0]
	r.locatedOffset = 0
}

// Event returns the event that is being decoded.
func (r *Reporter) Event() *stream.Event { return r.event }

// Flag reports a fault at a value.
func (r *Reporter) Flag(rule *stream.Rule, v payload.Value, message string) {
	r.FlagRepaired(rule, v, message, "")
}

// FlagOften is like Flag, for a fault that may come with every chunk. It builds the message only if that is kept.
func (r *Reporter) FlagOften(rule *stream.Rule, v payload.Value, message func() string) {
	r.flag(rule, v, message, "")
}

// FlagRepaired reports a fault at a value, and how reading went on.
func (r *Reporter) FlagRepaired(rule *stream.Rule, v payload.Value, message, repair string) {
	r.flag(rule, v, func() string { return message }, repair)
}

func (r *Reporter) flag(rule *stream.Rule, v payload.Value, message func() string, repair string) {
	if !r.canJudge(v) {
		return
	}
	// Some notes come with every chunk, so a repeat must cost next to nothing.
	first := r.findings.Of(rule)
	addsNothing := first != nil && first.Severity >= rule.Severity && len(first.Breaks) == len(rule.Breaks)
	if addsNothing {
		first.Count++
		r.noteFlagged(v)
		return
	}
	f := r.Finding(rule, v, message())
	f.Repair = repair
	r.findings.Add(f)
}

// canJudge reports whether a finding at v can be trusted. Of broken JSON only the outermost fields that were whole are
// parsed, so what stands inside one of those is as it was sent.
func (r *Reporter) canJudge(v payload.Value) bool {
	return !r.event.Broken || strings.Contains(v.Path(), ".")
}

// FlagConflict reports a fault at a value that conflicts with what came at an earlier place.
func (r *Reporter) FlagConflict(rule *stream.Rule, v payload.Value, message string, earlier stream.Related) {
	r.FlagRepairedConflict(rule, v, message, "", earlier)
}

// FlagRepairedConflict is like FlagConflict, and says how reading went on.
func (r *Reporter) FlagRepairedConflict(rule *stream.Rule, v payload.Value, message, repair string,
	earlier stream.Related) {
	f := r.Finding(rule, v, message)
	f.Repair = repair
	f.Related = []stream.Related{earlier}
	r.Report(f)
}

// FlagAt reports a fault at a place that need not be in the current event.
func (r *Reporter) FlagAt(rule *stream.Rule, where stream.Position, message string) {
	r.findings.Add(FindingAt(rule, where, message))
}

// Finding returns a finding at a value, for the caller to complete and pass to [Reporter.Report].
func (r *Reporter) Finding(rule *stream.Rule, v payload.Value, message string) stream.Finding {
	r.noteFlagged(v)
	f := FindingAt(rule, r.Locate(v), message)
	if r.event.HasPayload() {
		f.Excerpt = excerpt.Around(r.event.Data, v.Offset())
	}
	return f
}

// FindingAt is [stream.Rule.At] for a finding of an open stream, which gets its own map of clients when that closes.
func FindingAt(rule *stream.Rule, where stream.Position, message string) stream.Finding {
	return stream.Finding{
		Position: where, Rule: rule, Severity: rule.Severity, Blame: rule.Blame, Breaks: rule.Breaks,
		Count: 1, Message: message,
	}
}

func (r *Reporter) noteFlagged(v payload.Value) {
	const maxFlagged = 64 // The list is searched for each misfit.
	if len(r.flagged) < maxFlagged {
		r.flagged = append(r.flagged, v)
	}
}

// Report adds a finding that is whole.
func (r *Reporter) Report(f stream.Finding) {
	if r.event == nil || !r.event.Broken {
		r.findings.Add(f)
	}
}

// Has reports whether a rule has a finding.
func (r *Reporter) Has(rule *stream.Rule) bool { return r.findings.Of(rule) != nil }

// Locate returns the position of a value of the current event.
func (r *Reporter) Locate(v payload.Value) stream.Position { return r.locate(v.Offset()) }

func (r *Reporter) locate(offset int) stream.Position {
	e := r.event
	switch {
	case e.NoColumns:
		return e.Position
	case r.oneLine:
		at := e.Position
		at.Column += offset
		return at
	case r.locatedOffset == 0 || offset < r.locatedOffset:
		r.locatedAt = e.Locate(offset)
	default:
		rest := stream.Event{Position: r.locatedAt, Data: e.Data[min(r.locatedOffset, len(e.Data)):]}
		r.locatedAt = rest.Locate(offset - r.locatedOffset)
	}
	r.locatedOffset = offset
	return r.locatedAt
}

// WrongKind returns the message for a value that should be of another kind.
func WrongKind(v payload.Value, wanted payload.Kind) string {
	return v.Path() + " is " + v.Kind().String() + ", not " + wanted.String()
}

// OnLine returns the words " on line N" for a message, or " in event N" where lines cannot tell events apart.
func OnLine(at stream.Position) string {
	if at.Binary {
		return " in frame " + strconv.Itoa(at.Line)
	}
	if at.Event > 0 {
		return " in event " + strconv.Itoa(at.Event)
	}
	return " on line " + strconv.Itoa(at.Line)
}

// Earlier returns a related place of a finding.
func Earlier(at stream.Position, what string) stream.Related {
	return stream.Related{Position: at, Message: what}
}
