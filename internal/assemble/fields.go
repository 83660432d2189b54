package assemble

import (
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// This file holds each event that is decoded against its dialect's declaration.

// MemberMissing is the rule for a required field that is absent or null.
var MemberMissing = &stream.Rule{
	ID:       "member-missing",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Needs:    stream.HasWireJSON | stream.HasMetadata,
	Summary:  "A required field is missing, or a field has the wrong name",
	Advice: "Send the field, or leave out the whole object if there is nothing to say. Clients that check a schema " +
		"reject the event. If the answer can be rebuilt without the field, this is a note.",
	Basis: "The types in the protocol's official SDK",
}

var fieldNotInteger = &stream.Rule{
	ID:       "member-not-integer",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Needs:    stream.HasWireJSON,
	Summary:  "An integer is written with a fraction or an exponent",
	Advice: "Convert the value to an integer before writing it: in Python, int(time.time()). Clients and gateways " +
		"in Go or Rust that decode it into an integer reject the event, even for 1.0.",
	Basis: "Go's encoding/json does not read 1.0 into an integer",
}

var fieldStrayed = &stream.Rule{
	ID:       "member-strayed",
	Severity: stream.SeverityNote,
	Blame:    stream.Server,
	Summary:  "A field or a type belongs to another dialect",
	Advice: "Make the gateway translate it. Clients of this dialect do not read it, so what it holds is lost. " +
		"For the type of a block or an item, which holds output, this is a warning.",
	Basis: "The types in the two protocols' official SDKs",
}

// A FieldOwners finds the dialect that has a field or a type which the stream's own does not. Each may return "".
type FieldOwners interface {
	OfField(name []byte) stream.Dialect
	OfType(value string) stream.Dialect
}

// checkFields is called once the decoder has read the event, and leaves alone what that has reported.
func (b *Builder) checkFields(e *stream.Event) {
	if !b.dialect.ChecksFields {
		b.dialect.Fields.Check(e.JSON, b.flagMisfit)
	}
}

func (b *Builder) flagMisfit(m shape.Misfit) {
	if !b.canJudge(m.Place()) {
		return
	}
	switch m.Problem {
	case shape.Undeclared:
		b.checkStrayedField(m.Value)
		return
	case shape.UnknownVariant:
		b.checkStrayedType(m.Value)
		return
	}
	isMissing := m.Problem == shape.Missing || m.Problem == shape.Null
	if reader, hasOwnRule := b.decoder.(MissingReader); isMissing && hasOwnRule && reader.Missing(m) {
		return
	}
	if slices.Contains(b.flagged, m.Place()) {
		return
	}
	rule := MemberType
	if isMissing {
		rule = MemberMissing
	} else if m.Problem == shape.NotInteger {
		rule = fieldNotInteger
	}
	severity := rule.Severity
	if m.Minor {
		severity = max(severity-1, stream.SeverityNote)
	}
	isCount := b.isCountOfUsage(m)
	// Some come with every chunk, so a repeat must cost next to nothing.
	if first := b.Findings.Of(rule); first != nil && first.Severity >= severity && !isCount {
		first.Count++
		return
	}
	f := b.MisfitFinding(rule, m)
	f.Severity = severity
	if isCount {
		b.countMisfit = new(f)
	} else {
		b.Findings.Add(f)
	}
}

// MisfitFinding returns a finding for a misfit of the current event. A decoder that checks its own fields
// reads a misnamed one, so the finding then has that repair.
func (r *Reply) MisfitFinding(rule *stream.Rule, m shape.Misfit) stream.Finding {
	subject := m.Place().Path()
	eventType := r.TypeField().Str()
	switch {
	case subject == "":
		subject = r.EventType()
	case eventType != "":
		subject += " in " + eventType
	}
	f := r.Finding(rule, m.Place(), m.Message(subject))
	if m.Problem == shape.Missing && m.Value.Exists() && r.dialect.ChecksFields {
		f.Repair = "read it under that name"
	}
	return f
}

// isCountOfUsage reports whether a misfit is a wrong or missing count in a report of usage.
// The last report has rules of its own for those, which do not look into its lists.
func (b *Builder) isCountOfUsage(m shape.Misfit) bool {
	if _, isWhole := m.Value.Int(); isWhole || !m.WantsNumber() {
		return false
	}
	if !m.Value.NonNull() && b.hasMainCounts() { // It is a detail, or an earlier report has given it.
		return false
	}
	offset := m.Parent.Offset()
	return slices.ContainsFunc(b.deltas, func(d stream.Delta) bool {
		start := d.Source.Offset()
		isInReport := d.Kind == stream.UsageReport && start <= offset && offset < start+len(d.Source.Raw())
		return isInReport && !strings.Contains(strings.TrimPrefix(m.Parent.Path(), d.Source.Path()), "[]")
	})
}

func (b *Builder) hasMainCounts() bool {
	u := b.Usage
	return u != nil && u.Input.Sent && u.Output.Sent && (u.Total.Sent || !b.dialect.Usage.RequiresTotal)
}

func (b *Builder) checkStrayedField(field payload.Value) {
	if b.settings.Owners == nil || !field.NonEmpty() {
		return
	}
	owner := b.settings.Owners.OfField(field.Key())
	if owner != "" && !b.dialect.Fields.Declares(field.Name()) {
		b.FlagOften(fieldStrayed, field, func() string {
			return field.Path() + " is a field of " + string(owner) + ", not of " + string(b.Dialect)
		})
	}
}

func (b *Builder) checkStrayedType(tag payload.Value) {
	if b.settings.Owners == nil || slices.Contains(b.flagged, tag) || b.dialect.Fields.HasVariant(tag.Str()) {
		return
	}
	if owner := b.settings.Owners.OfType(tag.Str()); owner != "" {
		message := tag.Path() + " is " + excerpt.Quote(tag.Bytes()) + ", a type of " + string(owner) + ", not of " +
			string(b.Dialect)
		f := b.Finding(fieldStrayed, tag, message)
		f.Severity = stream.SeverityWarning
		b.Report(f)
	}
}
