package assemble

import (
	"maps"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
)

// Clients says what is known of the client libraries of one dialect.
//
// One library can read several dialects, each with other code, so a claim holds for one dialect only.
// A dialect's own rule makes its claims in [stream.Rule.Breaks]. A rule that all dialects share has room there
// for the claims of one dialect, the default. The others make theirs in Effects.
type Clients struct {
	// Known lists the clients whose behaviour on the dialect's streams has been run or read.
	Known []stream.Client
	// Default says that the claims which shared rules carry are about this dialect.
	Default bool
	// Effects says what a rule's fault does to the clients, in place of what the rule itself says.
	Effects map[*stream.Rule]stream.Breaks
	// CutShort says, by finish reason, what it does to the clients that a token limit or a filter ended the answer.
	CutShort map[string]stream.Breaks
}

// BrokenClients returns, in a new map, the dialect's clients that a finding breaks. The dialect may be nil.
func (d *Dialect) BrokenClients(f stream.Finding) stream.Breaks {
	if d == nil || f.Blame == stream.Capture {
		return nil
	}
	breaks, listed := d.Clients.Effects[f.Rule]
	if listed {
		return maps.Clone(breaks)
	}
	if d.Clients.Default || slices.Contains(d.Rules, f.Rule) {
		return maps.Clone(f.Breaks)
	}
	return nil
}

// nameBrokenClients makes each finding of a final stream name the clients of its own dialect, which may be nil.
// The clients are readers of streams, so a reply that was not streamed names none.
func (d *Dialect) nameBrokenClients(s *stream.Stream) {
	for i := range s.Findings {
		f := &s.Findings[i]
		switch {
		case s.NonStreaming:
			f.Breaks = nil
		case f.Rule == StreamCut && s.Exchange.Ending == stream.ServerHangUp && d != nil:
			// Only a body that ends cleanly can pass for a complete answer. A dropped connection fails the read.
			f.Breaks = Each("throws", d.Clients.Known...)
		default:
			f.Breaks = d.BrokenClients(*f)
		}
	}
}

// Each says that some clients all go wrong in the same way.
func Each(effect string, clients ...stream.Client) stream.Breaks {
	breaks := stream.Breaks{}
	for _, client := range clients {
		breaks[client] = effect
	}
	return breaks
}

// WithFraming adds to a dialect's effects those of the faults in SSE and JSON,
// which are the same for any client that reads SSE by the standard and parses each payload.
func WithFraming(clients []stream.Client, own map[*stream.Rule]stream.Breaks) map[*stream.Rule]stream.Breaks {
	effects := map[*stream.Rule]stream.Breaks{}
	notJSON := []*stream.Rule{
		frame.InvalidJSON, NotObject, frame.BlankLineMissing, frame.BlankLineSpaces, frame.EventsGlued,
		frame.PrefixDoubled, frame.LineBroken, frame.PayloadIndented,
	}
	for _, rule := range notJSON {
		effects[rule] = Each("throws", clients...)
	}
	for _, rule := range []*stream.Rule{frame.DataPrefixMissing, frame.ErrorField, frame.LastEventOpen} {
		effects[rule] = Each("drops the event", clients...)
	}
	maps.Copy(effects, own)
	return effects
}
