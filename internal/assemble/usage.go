package assemble

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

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

// SumCounts adds up one count of a list of reports.
func SumCounts(reports payload.Value, name string) stream.Count {
	var total stream.Count
	for report := range reports.Children() {
		count := Count(report.Get(name))
		total = stream.Count{Value: total.Value + count.Value, Sent: total.Sent || count.Sent}
	}
	return total
}

// A UsageTally counts reports of usage, and adds up their tokens as a client does that takes each for an increment.
type UsageTally struct {
	Count  int
	Tokens float64
	latest float64
}

// Add counts a report.
func (t *UsageTally) Add(u *stream.Usage) {
	t.latest = u.Input.Value + u.Output.Value
	t.addAgain()
}

func (t *UsageTally) addAgain() {
	t.Count++
	t.Tokens += t.latest
}

// SetUsage records a report of usage that was read from v. It replaces any earlier one.
func (r *Reply) SetUsage(u stream.Usage, v payload.Value) {
	if !u.Input.Sent && !u.Output.Sent && !u.Total.Sent {
		return
	}
	if r.countMisfit != nil {
		r.Findings.Add(*r.countMisfit)
		r.countMisfit = nil
	}
	if r.Usage == nil {
		r.Usage = new(stream.Usage)
	} else if r.outputFalls(u.Output) {
		was := r.Usage
		r.inputAtFall = was.Input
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
func (r *Reply) outputFalls(next stream.Count) bool {
	if !next.Sent || next.Value >= r.Usage.Output.Value {
		return false
	}
	mayBePerChoice := len(r.choices) > 1
	wasProvisional := r.dialect.Usage.FirstIsProvisional && r.Usage.Line <= r.first.Line
	return !mayBePerChoice && !wasProvisional
}

// excuseFallingCount takes back the finding of a count that fell, if the dialect counts afresh after a tool of the
// server, and one may have run. Only the last event need show that, with the tokens that the tool added to the input.
func (r *Reply) excuseFallingCount() {
	if !r.Has(usageFalls) || !r.dialect.Usage.MayStartAgain {
		return
	}
	ranTool := r.hasOtherOutput || r.Usage.ToolInput.Value > 0 || r.Usage.Input.Value > r.inputAtFall.Value
	if ranTool || !r.ModelStopped() {
		r.Findings = slices.DeleteFunc(r.Findings, func(f stream.Finding) bool { return f.Rule == usageFalls })
	}
}
