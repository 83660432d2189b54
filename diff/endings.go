package diff

import (
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
)

// compareEndings compares how the streams ended: their status, and what the server said was wrong.
func (c *comparison) compareEndings() {
	a, b := c.A, c.B
	switch {
	case a.Complete && b.Complete, isRequestOnly(a) && isRequestOnly(b):
	case a.Status == b.Status:
		c.Caveats = append(c.Caveats, "each side "+describeStatus(a))
	case c.application != nil && !a.Complete && !b.Complete: // it has passed the failure on, in its own way
		c.Caveats = append(c.Caveats, c.nameA+" "+describeStatus(a)+", and "+c.nameB+" "+describeStatus(b))
		return
	case a.Complete && b.Status == stream.StatusUnknown:
		c.Caveats = append(c.Caveats, c.nameB+" "+describeStatus(b))
	case b.Complete && a.Status == stream.StatusUnknown:
		c.Caveats = append(c.Caveats, c.nameA+" "+describeStatus(a))
	default:
		c.add(Difference{
			Field:   "complete",
			A:       strconv.FormatBool(a.Complete),
			B:       strconv.FormatBool(b.Complete),
			Summary: c.nameA + " " + describeStatus(a) + ", and " + c.nameB + " " + describeStatus(b),
		})
	}
	if a.Exchange.Status != 0 && b.Exchange.Status != 0 && c.application == nil {
		c.add(changed("http_status", strconv.Itoa(a.Exchange.Status), strconv.Itoa(b.Exchange.Status)))
	}
	c.compareErrors(a.Error, b.Error)
}

func describeStatus(t *Track) string {
	switch {
	case t.Status == stream.StatusFailed:
		return "failed"
	case t.Status == stream.StatusRefused:
		return "was refused"
	case t.Status == "":
		return "has no status"
	case t.Status != stream.StatusUnknown:
		return "is " + string(t.Status)
	case isRequestOnly(t):
		return "is a request with no reply"
	case t.Dialect == stream.SSE:
		return "is of no known dialect"
	}
	return "is in a form that cannot show its end"
}

func (c *comparison) compareErrors(a, b *stream.Error) {
	switch {
	case a == nil && b == nil:
	case a == nil:
		c.add(changed("error", null, quote(b.Message)))
	case b == nil:
		c.add(changed("error", quote(a.Message), null))
	default:
		// An application is right to keep a provider's words from its users.
		c.report(changed("error", quote(a.Message), quote(b.Message)), c.application == nil)
		if c.sameDialect { // clients decide by these whether to try again
			c.add(changed("error.type", quoteOrNull(a.Type), quoteOrNull(b.Type)))
			c.add(changed("error.code", quoteOrNull(a.Code), quoteOrNull(b.Code)))
		}
	}
}
