package assemble

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/redact"
)

// Close makes the stream final, given what survived of its connection.
// A provider's name, if not empty, overrides detection.
func (b *Builder) Close(evidence stream.Evidence, providerName string) *stream.Stream {
	b.event = nil
	b.Timing = b.times.timing(b.Exchange, evidence.Has(stream.HasFraming))
	b.weigh(evidence)
	slices.SortFunc(b.Choices, func(x, y *stream.Choice) int { return cmp.Compare(x.Index, y.Index) })

	if b.Provider, b.ProviderSign = providerName, "the name given"; providerName == "" {
		b.Provider, b.ProviderSign = provider.Detect(b.Dialect, b.Exchange, b.shows)
	}
	known, _ := provider.Named(b.Provider)
	if b.Usage != nil && known.ReasoningAddsToSum {
		b.Usage.ReasoningOutsideOutput = true
	}

	b.checkEnd(known)
	b.flushHalves()
	if b.decoder != nil {
		b.decoder.Close()
	}
	for _, c := range b.Choices {
		if len(c.Calls) > 0 && c.Outcome == stream.Stopped && b.dialect.StopCoversCalls {
			c.Outcome = stream.CalledTools
		}
		for _, call := range c.Calls {
			b.checkArguments(c, call)
		}
		c.Extensions.DropEmpty()
	}
	b.Extensions.DropEmpty()
	b.Status = b.status()
	b.Complete = b.Status == stream.StatusComplete
	b.settleFindings()
	return b.Stream
}

func (b *Builder) status() stream.Status {
	aborted := slices.ContainsFunc(b.Choices, func(c *stream.Choice) bool { return c.Outcome == stream.Aborted })
	switch {
	case b.Error != nil, aborted:
		return stream.StatusFailed
	case !b.Complete:
		return stream.StatusIncomplete
	case b.dialect == nil:
		return stream.StatusUnknown
	}
	return stream.StatusComplete
}

// GiveUp records that the stream is closed only because it waited too long, or too many are open.
func (b *Builder) GiveUp(tooMany bool) {
	b.givenUp = "given up after the limit of " + strconv.Itoa(limit.IdleEvents) + " events of other streams"
	if tooMany {
		b.givenUp = "given up at the limit of " + strconv.Itoa(limit.OpenStreams) + " open streams"
	}
}

func (b *Builder) weigh(evidence stream.Evidence) {
	set := func(kind stream.Evidence, has bool) {
		if has {
			evidence |= kind
		}
	}
	if !b.Framed && b.Events > 0 {
		evidence &^= stream.HasFraming | stream.HasTerminator
	}
	set(stream.HasStart, b.opened || b.Whole)
	set(stream.HasEnd, b.Ended())
	set(stream.HasAllEvents, !b.lost)
	set(stream.HasHead, b.Exchange.Status != 0)
	set(stream.HasRequest|stream.HasTools, len(b.Exchange.RequestBody) > 0)
	set(stream.HasTimes, b.Timing != nil)
	set(stream.HasSendTime, b.Timing != nil && b.Timing.FromRequest)
	b.Evidence = evidence
}

func (b *Builder) shows(m provider.Mark) bool {
	if name, ok := strings.CutPrefix(string(m), "choices[]."); ok && len(b.Choices) > 0 && b.Choices[0].Extensions.Get(name) != nil {
		return true
	}
	if name, ok := strings.CutPrefix(string(m), "usage."); ok && b.Usage != nil {
		return strings.Contains(string(b.Usage.Raw), `"`+name+`"`)
	}
	return slices.Contains(b.marks, m) || b.Extensions.Get(string(m)) != nil
}

// NeverOpened reports a stream that lacks its dialect's opening event: by the
// rule, unless the capture may have begun after the stream did.
func (b *Builder) NeverOpened(rule *stream.Rule, what string) {
	switch {
	case b.opened || b.Whole || b.Error != nil && !b.hasOutput:
	case b.Evidence.Has(stream.HasStart):
		b.FlagAt(rule, b.first, "the stream has no "+what)
	default:
		b.FlagAt(startsLate, b.first, "the capture is partial: it has no "+what+", so it seems to begin after the stream did")
		b.Complete = false
	}
}

func (b *Builder) checkEnd(known provider.Provider) {
	terminator := ""
	if b.dialect != nil && !known.NoTerminator && (b.dialect.Terminator != DoneMarker || b.Evidence.Has(stream.HasTerminator)) {
		terminator = b.dialect.Terminator
	}
	ending := b.Exchange.Ending
	clean := ending == "" || ending == stream.Closed
	reached := b.Ended() || b.Whole || !b.torn && (b.Finished() && terminator == "" || b.dialect == nil && b.Events > 0 && clean)
	b.Complete = reached && b.Error == nil && !b.lost

	switch {
	case b.Error != nil:
	case !reached:
		b.flagCut(terminator)
	case b.dialect != nil && len(b.Choices) == 0:
		b.FlagAt(finishMissing, b.last, "the stream ends with no answer and no finish reason")
	default:
		for _, c := range b.Choices {
			if c.Finish == "" && b.Dialect != stream.Ollama { // whose done_reason is optional
				b.FlagAt(finishMissing, b.last, b.nameOf(c)+" ends with no finish reason")
			}
		}
	}
}

func (b *Builder) nameOf(c *stream.Choice) string {
	if len(b.Choices) == 1 {
		return "the stream"
	}
	return "choice " + strconv.Itoa(c.Index)
}

func (b *Builder) flagCut(terminator string) {
	at, x := b.last, b.Exchange
	if at.Line == 0 {
		at = stream.Position{Line: max(1, b.LastLine, x.HeadLine), Column: 1}
	}
	lacks := "with no finish reason"
	switch {
	case b.Events == 0:
		lacks = "before any event"
	case b.torn:
		lacks = "in the middle of an event"
	case b.Finished():
		lacks = "after the finish reason, with no " + terminator
	case terminator != "":
		lacks += " and no " + terminator
	}
	if detail := cmp.Or(b.givenUp, x.EndingDetail); detail != "" {
		lacks += " (" + detail + ")"
	}

	var f *stream.Finding
	switch {
	case x.Ending == stream.ClientHangUp:
		b.FlagAt(abandoned, at, "the client hung up "+lacks)
	case x.Ending == stream.Interrupted:
		b.FlagAt(abandoned, at, "reading was interrupted "+lacks)
	case x.Ending == stream.Unrecorded || x.Ending == "" && !b.Evidence.Has(stream.HasEnd):
		b.FlagAt(endsEarly, at, "the capture is partial: it stops "+lacks)
	case x.Ending == stream.TimedOut:
		f = b.FlagAt(StreamCut, at, "the stream timed out "+lacks)
	case x.Ending == stream.ServerHangUp:
		f = b.FlagAt(StreamCut, at, "the server hung up "+lacks)
	case b.Finished() && !b.torn:
		b.FlagAt(TerminatorMissing, at, "the stream ends "+lacks)
	default:
		f = b.FlagAt(StreamCut, at, "the stream ends "+lacks)
	}
	if f != nil {
		if b.Evidence |= stream.HasEnd; x.Ending != "" {
			f.Blame = stream.Server
		}
	}
}

// settleFindings drops what the evidence does not support. A repair is never hidden: it becomes a note.
func (b *Builder) settleFindings() {
	secrets := redact.Secrets(b.Exchange.Secrets)
	kept := b.Findings[:0]
	for _, f := range b.Findings {
		switch missing := f.Rule.Needs &^ b.Evidence; {
		case missing == stream.HasFraming && f.Repair != "":
			f.Severity, f.Blame, f.Breaks = stream.SeverityNote, stream.Capture, nil
		case missing != 0 || b.Dialect != stream.OpenAIChat && (f.Rule == comment || f.Rule == noSpace):
			continue
		case f.Blame == stream.ServerOrCapture && b.Evidence.Has(stream.HasExactBytes):
			f.Blame = stream.Server
		}
		if b.Dialect != stream.OpenAIChat || b.Whole {
			f.Breaks = nil
		}
		kept = append(kept, secrets.Finding(f))
	}
	b.Findings = kept
	b.Findings.Sort()
}

// Withhold replaces what was rebuilt of a final stream, as its events were mixed with another's.
func Withhold(s *stream.Stream, line int) {
	s.Choices, s.Usage, s.Reply, s.Complete = nil, nil, nil, false
	s.Status = stream.StatusIncomplete
	s.Findings = stream.Findings{ambiguous.At(stream.Position{Line: line, Column: 1},
		"this stream overlaps another, and their events carry no id, so it was not rebuilt")}
}

// Refuse makes a stream of a response that is an error instead.
func Refuse(s *stream.Stream, failure stream.Error) {
	failure = redact.Secrets(s.Exchange.Secrets).Failure(failure)
	s.Error, s.Line, s.LastLine = &failure, failure.Line, failure.Line
	s.Status = stream.StatusRefused
	message := "the server answered with an error: "
	if failure.Status != 0 {
		message = "the server answered with status " + strconv.Itoa(failure.Status) + ": "
	}
	s.Findings.Add(Refused.At(stream.Position{Line: failure.Line, Column: 1}, message+excerpt.Shorten(failure.String(), 600)))
}
