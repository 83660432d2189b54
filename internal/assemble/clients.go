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
func (d *Dialect) BrokenClients(f stream.Finding) stream.Breaks { return maps.Clone(d.effectsOf(&f)) }

// effectsOf is like BrokenClients, but its result may be a rule's own map.
func (d *Dialect) effectsOf(f *stream.Finding) stream.Breaks {
	if d == nil || f.Blame == stream.Capture {
		return nil
	}
	if breaks, isListed := d.Clients.Effects[f.Rule]; isListed {
		return breaks
	}
	if d.Clients.Default || slices.Contains(d.Rules, f.Rule) {
		return f.Breaks
	}
	return nil
}

// brokenClients returns the clients of the stream's own dialect that a finding breaks.
func (b *Builder) brokenClients(f *stream.Finding) stream.Breaks {
	wasReadByClient := !b.Evidence.Has(stream.HasWireJSON) // It printed what it had read.
	switch {
	case b.NonStreaming, wasReadByClient:
		return nil
	case f.Rule == StreamCut && b.Exchange.Ending == stream.ServerHangUp && b.dialect != nil:
		// Only a body that ends cleanly can pass for a complete answer. A dropped connection fails the read.
		return Each("throws", b.dialect.Clients.Known...)
	case b.lean: // No user of the library gets the finding, so nothing can change a rule's map through it.
		return b.dialect.effectsOf(f)
	}
	return b.dialect.BrokenClients(*f)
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
