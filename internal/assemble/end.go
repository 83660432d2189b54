package assemble

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/limit"
)

// GiveUp records that the stream is closed only because it waited too long, or too many are open.
func (b *Builder) GiveUp(tooMany bool) {
	b.givenUp = "given up after the limit of " + strconv.Itoa(limit.IdleEvents) + " events of other streams"
	if tooMany {
		b.givenUp = "given up at the limit of " + strconv.Itoa(limit.OpenStreams) + " open streams"
	}
}

// CutInLog records that the log which holds the stream would show more of it, had more come. The sign says why.
func (b *Builder) CutInLog(sign string) {
	b.cutSign = sign + "; a client that left would look the same"
}

// IsPartial reports whether a final stream is incomplete only because its log or paste begins late or ends early.
// Nothing shows that such a stream failed.
func IsPartial(s *stream.Stream) bool {
	has := func(rule *stream.Rule) bool { return s.Findings.Of(rule) != nil }
	wasCut := has(StreamCut) || has(Abandoned) || has(TerminatorMissing)
	lostNothing := s.Evidence.Has(stream.HasAllEvents)
	return s.Status == stream.StatusIncomplete && (has(startsLate) || has(EndsEarly)) && !wasCut && lostNothing
}

func (r *Reply) setStatus(status stream.Status) {
	r.Status = status
	r.Complete = status == stream.StatusComplete
}

// Pending records, while the stream closes, that the server has not finished the reply and has said so.
func (r *Reply) Pending() {
	if r.Complete {
		r.setStatus(stream.StatusUnknown)
	}
}

// RequireOpening reports, while the stream closes, that it lacks its dialect's opening event:
// by the given rule, unless the capture may have begun after the stream did.
func (r *Reply) RequireOpening(rule *stream.Rule, what string) {
	failedAtOnce := r.Error != nil && !r.hasOutput
	if r.opened || r.NonStreaming || failedAtOnce || !r.Evidence.Has(stream.HasRole) {
		return
	}
	if r.Evidence.Has(stream.HasStart) {
		r.FlagAt(rule, r.first, "the stream has no "+what)
		return
	}
	r.FlagAt(startsLate, r.first,
		"the capture is partial: it has no "+what+", so it seems to begin after the stream did")
	if r.Status != stream.StatusFailed {
		r.setStatus(stream.StatusIncomplete)
	}
}

// checkOnlyEnd is for the dialects that need no opening event. A last event that is quoted by itself, as in an error
// message, says nothing of what came before it, unless it gives a reason why nothing did.
func (b *Builder) checkOnlyEnd() {
	explainsSilence := slices.ContainsFunc(b.choices, func(c *Choice) bool {
		return c.Outcome == stream.Filtered || c.Outcome == stream.Unclear
	})
	if b.Complete && !b.hasOutput && !explainsSilence && !b.Evidence.Has(stream.HasStart) {
		b.RequireOpening(startsLate, "output before its end")
	}
}

// checkEnd reports what is wrong with the way that the stream ends, and returns its status.
func (b *Builder) checkEnd() stream.Status {
	if b.dialect == nil && b.Events > 0 && !b.settings.Plain {
		b.FlagAt(DialectUnknown, b.first,
			"the events are of no dialect that ssescope knows, so only their framing was checked")
	}
	if b.Error != nil {
		return stream.StatusFailed
	}

	status := stream.StatusComplete
	switch {
	case b.reachedEnd():
		b.checkFinishReasons()
	case b.cannotShowEnd():
		status = stream.StatusUnknown
	default:
		b.flagCut()
		status = stream.StatusIncomplete
	}

	switch {
	case slices.ContainsFunc(b.Choices, func(c *stream.Choice) bool { return c.Outcome == stream.Aborted }):
		return stream.StatusFailed
	case !b.Evidence.Has(stream.HasAllEvents):
		return stream.StatusIncomplete
	case b.Dialect == stream.SSE && status == stream.StatusComplete:
		return stream.StatusUnknown
	}
	return status
}

// reachedEnd reports whether the stream ended as its dialect requires.
func (b *Builder) reachedEnd() bool {
	switch {
	case b.Terminated():
		return true
	case b.lastEventTruncated:
		return false
	}
	return b.NonStreaming || (b.ModelStopped() && b.awaitedTerminator() == "")
}

// cannotShowEnd reports whether nothing could tell if the stream is whole, and nothing says that it was cut.
func (b *Builder) cannotShowEnd() bool {
	ending := b.Exchange.Ending
	seemsWhole := b.Events > 0 && !b.lastEventTruncated && (ending == "" || ending == stream.Closed)
	return seemsWhole && (b.Dialect == stream.SSE || !b.Evidence.Has(stream.HasFinish))
}

// awaitedTerminator names what must end the stream, or is "" if a finish reason is enough.
func (b *Builder) awaitedTerminator() string {
	if b.dialect == nil || b.KnownProvider.NoTerminator {
		return ""
	}
	if b.dialect.Terminator == DoneMarker && !b.Evidence.Has(stream.HasTerminator) {
		return ""
	}
	return b.dialect.Terminator
}

func (b *Builder) checkFinishReasons() {
	if b.Dialect == stream.SSE || !b.Evidence.Has(stream.HasFinish) {
		return
	}
	if !b.Evidence.Has(stream.HasStart) && !b.hasOutput { // The finish reason may have come before the capture began.
		return
	}
	if len(b.Choices) == 0 {
		b.FlagAt(FinishMissing, b.last, "the stream ends with no answer and no finish reason")
	}
	for _, c := range b.Choices {
		if c.Finish != "" || b.dialect.FinishOptional {
			continue
		}
		name := "the stream"
		if len(b.Choices) > 1 {
			name = "choice " + strconv.Itoa(c.Index)
		}
		b.FlagAt(FinishMissing, b.last, name+" ends with no finish reason")
	}
}

func (b *Builder) flagCut() {
	x := b.Exchange
	if b.Timing != nil {
		b.Timing.EndsInSilence = x.Ending != "" && x.Ending != stream.Closed
	}
	at := b.last
	if at.Line == 0 {
		at = stream.Position{Line: max(1, b.LastLine, x.HeadLine), Column: 1}
	}
	how := b.describeCut()
	if detail := cmp.Or(x.EndingDetail, b.cutSign, b.givenUp); detail != "" {
		how += " (" + detail + ")"
	}

	endIsUnknown := x.Ending == "" && !b.Evidence.Has(stream.HasEnd) && b.cutSign == ""
	switch {
	case x.Ending == stream.ServerHangUp && x.Status == 0 && b.Events == 0 && x.EndingDetail != "":
		b.flagServerCut(at, "no response came: "+strings.TrimPrefix(x.EndingDetail, "no response: "))
	case x.Ending == stream.ClientHangUp:
		b.FlagAt(Abandoned, at, "the client hung up "+how)
	case x.Ending == stream.Interrupted:
		b.FlagAt(Abandoned, at, "reading was interrupted "+how)
	case x.Ending == stream.Unrecorded, endIsUnknown:
		b.FlagAt(EndsEarly, at, "the capture is partial: it stops "+how)
	case x.Ending == stream.TimedOut && b.wasFlowing():
		b.FlagAt(Abandoned, at, "events were still coming when the client's time limit ended the stream "+how)
	case x.Ending == stream.TimedOut:
		b.flagServerCut(at, "the stream timed out "+how)
	case x.Ending == stream.ServerHangUp:
		b.flagServerCut(at, "the server hung up "+how)
	case b.ModelStopped() && !b.lastEventTruncated:
		b.FlagAt(TerminatorMissing, at, "the stream ends "+how)
	default:
		b.flagServerCut(at, "the stream ends "+how)
	}
}

// wasFlowing reports whether the wait after the last event was no longer than the stream's pace explains.
func (b *Builder) wasFlowing() bool {
	if b.Timing == nil || b.Exchange.EndedAt == 0 || len(b.Timing.Ticks) < 2 {
		return false
	}
	lastWait := b.Timing.Total - b.Timing.Ticks[len(b.Timing.Ticks)-1].At
	_, slowGap := b.Timing.GapPercentiles()
	return lastWait <= 2*slowGap
}

// describeCut says where in the stream the cut came.
func (b *Builder) describeCut() string {
	terminator := b.awaitedTerminator()
	switch {
	case b.Events == 0:
		return "before any event"
	case b.lastEventTruncated && b.NonStreaming:
		return "in the middle of a non-streaming response"
	case b.lastEventTruncated:
		return "in the middle of an event"
	case b.Dialect == stream.SSE:
		return "after an event"
	case b.ModelStopped():
		return "after the finish reason, with no " + terminator
	case terminator == "":
		return "with no finish reason"
	case b.dialect.FinishOptional:
		return "with no " + terminator
	}
	return "with no finish reason and no " + terminator
}

func (b *Builder) flagServerCut(at stream.Position, message string) {
	f := FindingAt(StreamCut, at, message)
	if b.Exchange.Ending != "" || b.cutSign != "" { // The recording saw the end, so the capture did not cut it.
		f.Blame = stream.Server
	}
	b.Evidence |= stream.HasEnd
	b.Report(f)
}

// cause says why a final stream is not complete.
func (b *Builder) cause() stream.Related {
	if b.Complete || b.Status == stream.StatusUnknown {
		return stream.Related{}
	}
	causes := []*stream.Rule{StreamError, StreamCut, Abandoned, EndsEarly, TerminatorMissing, startsLate}
	for _, rule := range causes {
		if f := b.Findings.Of(rule); f != nil {
			return causeOf(*f)
		}
	}
	for _, c := range b.Choices {
		if c.Outcome == stream.Aborted {
			return stream.Related{Position: c.FinishAt, Message: "the finish reason is " + excerpt.Quote(c.Finish)}
		}
	}
	if f := b.Findings.Of(cmp.Or(b.lostTo, InvalidUTF8)); f != nil {
		return causeOf(*f)
	}
	return stream.Related{}
}

func causeOf(f stream.Finding) stream.Related {
	return stream.Related{Position: f.Position, Message: f.Message}
}
