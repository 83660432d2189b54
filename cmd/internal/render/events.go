package render

import (
	"fmt"
	"strings"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/redact"
)

// An EventsView lists each event with its line and what it added.
type EventsView struct {
	*term.Screen
	AsJSON  bool
	Raw     bool // also the payload
	Follows bool // something has been written before

	current *stream.Stream
	lastAt  map[*stream.Stream]time.Duration
}

// Event writes one event.
func (v *EventsView) Event(s *stream.Stream, e *stream.Event) {
	gap := v.gap(s, e)
	if v.AsJSON {
		JSON(v.Screen, eventObject(s, e, gap))
		return
	}
	v.switchTo(s)
	lead := fmt.Sprintf("%5d  ", e.Line)
	if gap > 0 {
		lead += fmt.Sprintf("%9s  ", "+"+Duration(gap))
	} else if e.At > 0 {
		lead += strings.Repeat(" ", 11)
	}
	indent := strings.Repeat(" ", len(lead))
	v.Println(v.Paint(term.Dim, lead), v.describe(s, e))
	if v.Raw && e.JSON.Exists() && !e.Broken && v.Terminal {
		v.Println(indent, strings.ReplaceAll(v.IndentJSON([]byte(redact.Data(s, e))), "\n", "\n"+indent))
	} else if v.Raw && e.HasPayload() {
		v.Println(indent, term.Line(redact.Data(s, e)))
	}
}

// gap returns the wait before an event: since the one before, or for the first since the request.
func (v *EventsView) gap(s *stream.Stream, e *stream.Event) time.Duration {
	last, seen := v.lastAt[s]
	if !seen {
		last = s.Exchange.Sent
	}
	if v.lastAt == nil {
		v.lastAt = map[*stream.Stream]time.Duration{}
	}
	if e.HasPayload() {
		v.lastAt[s] = e.At
	}
	if last == 0 || e.At == 0 {
		return stream.Unknown
	}
	return e.At - last
}

func (v *EventsView) switchTo(s *stream.Stream) {
	if v.current != s {
		if v.Follows {
			v.Println()
		}
		v.current, v.Follows = s, true
		title(v.Screen, s)
	}
}

func (v *EventsView) describe(s *stream.Stream, e *stream.Event) string {
	const longest = 200
	data := func() string { return term.Line(excerpt.Shorten(dataOf(s, e), longest)) } // most events need none
	var words []string
	for _, d := range e.Deltas {
		text := redact.Of(s, string(d.Text))
		if d.Kind == stream.UsageReport {
			text = Usage(s.Usage)
		}
		if len(s.Choices) > 1 && d.Kind <= stream.Finish && len(words) == 0 {
			words = append(words, v.Paint(term.Dim, fmt.Sprintf("choice %d", d.Choice)))
		}
		words = append(words, v.Paint(styleOf(d.Kind), Added(d.Kind, d.Call, text)))
	}
	switch {
	case e.Broken:
		words = append(words, v.Paint(term.Red, "not JSON: "+data()))
	case len(words) > 0:
	case e.Form == stream.Comment:
		return v.Paint(term.Dim, "comment "+data())
	case e.Form == stream.Field:
		return v.Paint(term.Yellow, "ignored line "+term.Line(excerpt.Shorten(redact.Secrets(nil).Text(e.Name), longest))+": "+data())
	case dialect.Named(s.Dialect) == nil:
		return joinFilled(" ", v.Paint(term.Cyan, term.Line(e.Name)), data())
	case e.JSON.Get("type").NonEmpty():
		inner := e.JSON.Get("delta").Or(e.JSON.Get("content_block")).Or(e.JSON.Get("item"))
		return v.Paint(term.Dim, term.Line(excerpt.Shorten(joinFilled(" ", e.JSON.Get("type").Str(), inner.Get("type").Str()), longest)))
	default:
		return v.Paint(term.Dim, "nothing new")
	}
	return strings.Join(words, "  ")
}

// Stream writes how a stream ended.
func (v *EventsView) Stream(s *stream.Stream) {
	if delete(v.lastAt, s); !v.AsJSON {
		v.switchTo(s)
		status(v.Screen, s)
	}
}
