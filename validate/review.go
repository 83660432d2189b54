package validate

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/conversation"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/redact"
)

// A review is the checking of one stream. Each check raises all that it finds, whatever else has been found.
// Only conclude leaves findings out, as only then is it known which ones the user will see.
type review struct {
	*stream.Stream
	checker *Checker
	dialect *assemble.Dialect // never nil; an unknown dialect has no traits
	found   stream.Findings

	request *stream.Request     // with the tools of Options.Tools; nil if neither it nor they are known
	sent    *stream.Request     // as the client sent it; nil if it is not known
	turn    *conversation.Turn  // nil if the stream is checked on its own
	stored  *storedConversation // likewise
}

var unknownDialect = &assemble.Dialect{}

func newReview(c *Checker, s *stream.Stream) review {
	s = usable(s)
	d := dialect.Named(s.Dialect)
	if d == nil {
		d = unknownDialect
	}
	r := review{Stream: s, checker: c, dialect: d}
	if len(s.Findings) > 0 {
		const spare = 1 // most streams get no more than one further finding, which then needs no second copy
		r.found = append(make(stream.Findings, 0, len(s.Findings)+spare), s.Findings...)
	}
	return r
}

// run makes every check, and returns the findings that the user is to see.
func (r *review) run() stream.Findings {
	r.checkStatus()
	if r.Exchange.Omitted != "" {
		r.flag(assemble.Omitted, startOfLine(r.Exchange.RequestLine), r.Exchange.Omitted)
	}
	r.readRequest()
	r.checkRequest()
	if r.Status == stream.StatusRefused || assemble.IsMissing(r.Stream) {
		return r.conclude()
	}
	for _, choice := range r.Choices {
		r.checkText(choice)
		r.checkCalls(choice)
		r.checkFinish(choice)
	}
	r.checkUsage()
	r.checkAgainstRequest()
	r.checkHTTP()
	r.checkTiming()
	r.checkClient()
	return r.conclude()
}

func (r *review) readRequest() {
	if r.turn != nil {
		r.sent = r.turn.Request
	} else {
		r.sent = dialect.Request(r.Stream)
	}
	if r.sent != nil && r.sent.Resumes { // the demands were in the request that began the stream
		r.sent = nil
	}
	given := r.checker.tools
	switch {
	case given == nil:
		r.request = r.sent
	case r.sent == nil:
		r.request = given
	default:
		merged := *r.sent
		merged.Tools = given.Tools
		merged.OpenTools = given.OpenTools
		r.request = &merged
	}
}

// flag raises a finding with the rule's defaults.
func (r *review) flag(rule *stream.Rule, where stream.Position, message string) {
	r.add(rule.At(where, message))
}

// flagText raises a finding at an offset in a rebuilt text, with an excerpt of that text.
func (r *review) flagText(rule *stream.Rule, text *stream.Text, offset int, message string) {
	r.add(findingInText(rule, text, offset, message))
}

func findingInText(rule *stream.Rule, text *stream.Text, offset int, message string) stream.Finding {
	f := rule.At(text.Locate(offset), message)
	f.Excerpt = excerpt.Around(text.Bytes(), offset)
	return f
}

// add raises a finding, unless the evidence that its rule needs is missing.
func (r *review) add(f stream.Finding) {
	r.addBreaking(f, r.dialect.BrokenClients(f))
}

// addBreaking is like add, for a finding whose rule does not say which clients it breaks.
func (r *review) addBreaking(f stream.Finding, breaks stream.Breaks) {
	if !r.checker.Evidence(r.Stream).Has(f.Rule.Needs) {
		return
	}
	if f.Blame == stream.ServerOrCapture && r.Evidence.Has(stream.HasExactBytes) {
		f.Blame = stream.Server
	}
	f.Breaks = breaks
	if r.NonStreaming && f.Rule != notStreamed { // The clients read streams, and this one did not ask for a stream.
		f.Breaks = nil
	}
	r.found.Add(redact.SecretsOf(r.Exchange).Finding(f))
}

// end returns the stream's last line.
func (r *review) end() stream.Position {
	return startOfLine(r.LastLine)
}

func startOfLine(line int) stream.Position {
	return stream.Position{Line: max(1, line), Column: 1}
}

// conclude applies the options, and returns the findings that the user is to see.
func (r *review) conclude() stream.Findings {
	options := &r.checker.options
	chosen := slices.DeleteFunc(r.found, func(f stream.Finding) bool { return r.checker.disabled[f.Rule] })
	for i := range chosen {
		if options.Client != "" && chosen[i].Breaks[options.Client] != "" {
			chosen[i].Severity = stream.SeverityError
		}
	}

	// Strict comes after this, so that it changes how severe the findings are and not which there are.
	shown := r.withoutExplained(chosen)
	for i := range shown {
		if options.Strict && shown[i].Severity == stream.SeverityWarning {
			shown[i].Severity = stream.SeverityError
		}
	}
	shown.Sort()
	shown.SetOrigin(r.Stream)
	return shown
}

// withoutExplained leaves out each finding that only follows from another which is at least as severe.
// The clients that it breaks are then named by that other.
func (r *review) withoutExplained(findings stream.Findings) stream.Findings {
	var explained []*stream.Rule
	for _, f := range findings {
		for _, rule := range r.causesOf(f.Rule) {
			cause := findings.Of(rule)
			if cause != nil && cause.Severity >= f.Severity {
				cause.Breaks = cause.Breaks.And(f.Breaks)
				explained = append(explained, f.Rule)
			}
		}
	}
	return slices.DeleteFunc(findings, func(f stream.Finding) bool { return slices.Contains(explained, f.Rule) })
}

// causesOf lists the rules that can explain a rule's finding: those that it declares, and those of the dialect.
func (r *review) causesOf(rule *stream.Rule) []*stream.Rule {
	switch rule {
	case idMissing, idDuplicate, nameMissing:
		return slices.Concat(rule.ExplainedBy, r.dialect.LosesCallIdentity)
	case countMissing, usageZero, totalSmall, totalLarge, detailExceeds:
		return slices.Concat(rule.ExplainedBy, r.dialect.Usage.PartialAfter)
	}
	return rule.ExplainedBy
}
