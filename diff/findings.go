package diff

import (
	"fmt"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// outsideEvidence is what a recording may hold besides the stream itself.
const outsideEvidence = stream.HasHead | stream.HasRequest | stream.HasTools | stream.HasTimes | stream.HasSendTime

// compareFindings reports the rules that only one side breaks. A gateway can keep every word and still break clients.
func (c *comparison) compareFindings() {
	c.reportFindingsOf(c.A, c.B)
	c.reportFindingsOf(c.B, c.A)

	var shared []string
	for _, f := range c.A.findings {
		if f.Severity == stream.SeverityError && c.B.findings.Of(f.Rule) != nil {
			shared = append(shared, f.Rule.ID)
		}
	}
	if len(shared) > 0 {
		c.Caveats = append(c.Caveats, "both have the same errors: "+strings.Join(shared, ", "))
	}
}

func (c *comparison) reportFindingsOf(owner, other *Track) {
	for _, f := range owner.findings {
		if isMatchedIn(other, f) || c.ignoresFinding(f) {
			continue
		}
		d := c.findingDifference(owner, f)
		wasChecked := other.Evidence.Has(f.Rule.Needs)
		isError := f.Severity == stream.SeverityError
		switch {
		case c.application == other:
			// A fault of the provider's that the application does not pass on is no loss.
		case c.application == owner && !other.Complete:
			// Nor is one that follows from the provider's failure.
		case isError && other.Evidence.Has(f.Rule.Needs&outsideEvidence):
			c.add(d)
		case isError:
			d.Summary += "; " + c.nameOf(other) + " was not recorded in a way that could show it"
			c.note(d)
			c.Caveats = append(c.Caveats, fmt.Sprintf("%s has an error, %s", c.nameOf(owner), f.Rule.ID))
		case !wasChecked:
		case f.Severity == stream.SeverityWarning && f.Rule.Blame == stream.Proxy:
			// Such as buffering, which leaves every payload as it was. A non-streaming response cannot be buffered.
			c.report(d, !other.NonStreaming)
		case c.View == ViewChunks:
			breaksClients := len(f.Breaks) > 0
			c.report(d, breaksClients && f.Severity == stream.SeverityWarning)
		}
	}
}

// isMatchedIn reports whether a track breaks a finding's rule too, and with an error if the finding is one.
func isMatchedIn(t *Track, f stream.Finding) bool {
	partner := t.findings.Of(f.Rule)
	return partner != nil && (partner.Severity == stream.SeverityError || f.Severity != stream.SeverityError)
}

// ignoresFinding reports whether a finding is about something that is ignored, as usage-zero is about usage.
func (c *comparison) ignoresFinding(f stream.Finding) bool {
	family, _, _ := strings.Cut(f.Rule.ID, "-")
	return c.options.ignores(family) || (f.Repair != "" && c.options.ignores("repairs"))
}

func (c *comparison) findingDifference(owner *Track, f stream.Finding) Difference {
	value := new(payload.Members).
		SetText("severity", f.Severity.String()).
		Set("line", payload.Integer(f.Line)).
		SetText("message", f.Message).
		JSON()
	d := c.ownedBy(owner, f.Position, "findings."+f.Rule.ID, string(value))
	message := excerpt.Shorten(f.Message, 2*summaryBytes)
	d.Summary = fmt.Sprintf("%s only in %s, %s: %s", f.Severity, c.nameOf(owner), describePosition(f.Position), message)

	var broken []string
	for _, client := range f.Breaks.Clients() {
		broken = append(broken, string(client))
	}
	if len(broken) > 0 {
		d.Summary += "; it breaks " + strings.Join(broken, ", ")
	}
	return d
}
