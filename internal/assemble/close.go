package assemble

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/redact"
)

// Close makes the stream final, given what survived of its connection. The builder must not be used again.
func (b *Builder) Close(evidence stream.Evidence) *stream.Stream {
	b.event = nil
	b.Timing = b.times.timing(b.Exchange, evidence.Has(stream.HasFraming))
	b.NonStreaming = b.NonStreaming || b.isNonStreamingByHTTP()
	b.Evidence = b.completeEvidence(evidence)
	b.sortChoices()
	b.detectProvider()
	if b.Timing != nil {
		b.Timing.TokensPerSecond = tokensPerSecond(b.Timing.Ticks, b.Usage)
	}

	b.setStatus(b.checkEnd())
	for _, c := range b.choices {
		c.endHalfCharacters()
	}
	if b.decoder != nil && b.Events > 0 {
		if opening := b.dialect.Opening; opening.Missing != nil && !b.Resumed {
			b.RequireOpening(opening.Missing, opening.Name)
		}
		b.decoder.Close()
	}
	for _, c := range b.choices {
		b.closeChoice(c)
	}
	b.checkOnlyEnd()
	b.checkEmptyRun()
	b.reportDuplicates()
	b.excuseFallingCount()
	b.Vendor.CopyNonEmpty(&b.Extensions)
	b.hideCredentials()
	b.checkKeyEchoed()
	b.settleFindings()
	b.Cause = b.cause()
	return b.Stream
}

// isNonStreamingByHTTP reports whether HTTP shows a non-streaming response, in a dialect whose chunks look the same.
func (b *Builder) isNonStreamingByHTTP() bool {
	if b.Events != 1 || b.Framed || b.dialect == nil {
		return false
	}
	address, _, _ := strings.Cut(b.Exchange.URL, "?")
	method := address[strings.LastIndexByte(address, '/')+1:]
	if named := b.dialect.NonStreamingMethod; named != "" && strings.HasSuffix(method, named) {
		return !b.lastEventTruncated
	}
	isJSON := strings.HasPrefix(b.Exchange.Header["content-type"], "application/json")
	return isJSON && b.ModelStopped() && !strings.Contains(method, "stream")
}

// completeEvidence adds what the stream itself shows to the evidence of its connection.
func (b *Builder) completeEvidence(evidence stream.Evidence) stream.Evidence {
	add := func(kind stream.Evidence, has bool) {
		if has {
			evidence |= kind
		}
	}
	if !b.Framed && b.Events > 0 {
		evidence &^= stream.HasFraming | stream.HasTerminator
	}
	add(stream.HasStart, b.opened || b.NonStreaming)
	add(stream.HasEnd, b.Terminated())
	add(stream.HasHead, b.Exchange.Status != 0)
	add(stream.HasRequest|stream.HasTools, len(b.Exchange.RequestBody) > 0)
	add(stream.HasTimes, b.Timing != nil)
	// A log's times show the first token, but not whether events came in bursts: its writer may be what held them back.
	add(stream.HasSendTime, b.Timing != nil && b.Timing.FromRequest && !b.LoggedRequest)

	const unlessLacking = stream.HasAllEvents | stream.HasWireJSON | stream.HasMetadata | stream.HasFinish |
		stream.HasRole
	return (evidence | unlessLacking) &^ b.lacks
}

func (b *Builder) sortChoices() {
	slices.SortFunc(b.choices, func(x, y *Choice) int { return cmp.Compare(x.Index, y.Index) })
	for i, c := range b.choices {
		b.Choices[i] = c.Choice
	}
}

func (b *Builder) detectProvider() {
	if b.settings.Provider != "" {
		b.Provider = b.settings.Provider
		b.ProviderSign = "the name given"
	} else {
		b.Provider, b.ProviderSign = provider.OfFields(b.Dialect, b.Fields)
	}
	if b.Provider == "" {
		b.markFields()
		b.Provider, b.ProviderSign = provider.Detect(b.Dialect, b.Exchange, b.marks)
	}
	b.KnownProvider, _ = provider.Named(b.Provider)
	// The same provider may count in another way in another dialect, as xAI does.
	if b.Usage != nil && b.KnownProvider.ReasoningAddsToSum && b.KnownProvider.Dialect == b.Dialect {
		b.Usage.ReasoningOutsideOutput = true
	}
}

// markFields records the fields of the stream that are signs of a provider.
func (b *Builder) markFields() {
	known := provider.FieldMarksOf(b.Dialect)
	if known == nil {
		return
	}
	mark := func(m provider.Mark) {
		if m != "" {
			b.Mark(m)
		}
	}
	for _, kept := range b.Vendor.fields {
		mark(known.Chunk[kept.name])
	}
	if len(b.choices) > 0 {
		for _, kept := range b.choices[0].Vendor.fields {
			mark(known.Choice[kept.name])
		}
	}
	if b.Usage == nil || len(known.Usage) == 0 {
		return
	}
	for name := range b.Usage.Raw.Strings() {
		for _, field := range known.Usage {
			if field.Name == string(name) {
				b.Mark(field.Mark)
			}
		}
	}
}

func (b *Builder) closeChoice(c *Choice) {
	for _, p := range c.parts {
		if p.Call != nil && !p.withdrawn {
			p.checkArguments()
		}
	}
	c.checkAlternation()
	c.settle()
	if len(c.Calls) > 0 && c.Outcome == stream.Stopped && b.dialect.StopCoversCalls {
		c.Outcome = stream.CalledTools
	}
	c.publish()
}

// hideCredentials masks keys in the raw forms. A [Vendor] does so for its own fields.
func (b *Builder) hideCredentials() {
	fields := b.fields()
	secrets := secretsOf(b.Stream)
	secrets.Fields(&b.Raw, fields)
	if b.Usage != nil && !b.lean {
		b.Usage.Raw = secrets.Object(b.Usage.Raw, nil)
	}
	for _, c := range b.Choices {
		secrets.Fields(&c.Raw, fields)
		for _, call := range c.Calls {
			secrets.Fields(&call.Extensions, nil)
		}
		for i := range c.Parts {
			part := &c.Parts[i]
			isAllOutput := part.Kind == stream.PartOther || part.Kind == stream.PartResult
			if !isAllOutput {
				part.Raw = secrets.Object(part.Raw, fields)
			}
		}
	}
}

func (b *Builder) checkKeyEchoed() {
	if line := redact.EchoLine(b.Exchange); line > 0 {
		f := keyEchoed.At(stream.Position{Line: line, Column: 1}, "the response repeats a credential of the request")
		f.Repair = "replaced it by " + redact.Mask
		b.Report(f)
	}
}

// settleFindings drops the findings whose rules lack their evidence, and completes the rest.
func (b *Builder) settleFindings() {
	secrets := secretsOf(b.Stream)
	kept := b.Findings[:0]
	for i := range b.Findings {
		f := &b.Findings[i]
		missing := f.Rule.Needs &^ b.Evidence
		switch {
		case missing == stream.HasFraming && f.Repair != "": // A repair is never hidden: it becomes a note.
			f.Severity = stream.SeverityNote
			f.Blame = stream.Capture
		case missing != 0, b.concernsNoClient(f):
			continue
		case f.Blame == stream.ServerOrCapture && b.Evidence.Has(stream.HasExactBytes):
			f.Blame = stream.Server
		}
		f.Breaks = b.brokenClients(f)
		// In a stream that is not complete, a note may be shown as the cause.
		isOnlyCounted := b.settings.CountsNotes && f.Severity == stream.SeverityNote && b.Complete
		if isOnlyCounted {
			dropQuotations(f)
		} else {
			*f = secrets.Finding(*f)
		}
		kept = append(kept, *f)
	}
	b.Findings = kept
	b.Findings.SetOrigin(b.Stream)
	b.Findings.Sort()
}

// dropQuotations leaves a finding with no text of its stream, which is faster than searching that for credentials.
func dropQuotations(f *stream.Finding) {
	f.Message = f.Rule.Summary
	f.Excerpt = stream.Excerpt{}
	f.Related = nil
	f.Comparison = nil
}

// concernsNoClient reports whether a finding is about legal SSE that breaks no known client of the stream's dialect.
func (b *Builder) concernsNoClient(f *stream.Finding) bool {
	if f.Rule != comment && f.Rule != noSpace {
		return false
	}
	return b.dialect == nil || !slices.Contains(b.dialect.Clients.Known, stream.LoopEveryLine)
}
