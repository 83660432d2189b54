package diff

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
)

// A ClientResult says how one client fares on the streams of a profile.
// A stream fails exactly if package validate, given that client, finds an error in it.
type ClientResult struct {
	// Checked counts the streams of the dialects on which the client's behaviour is known.
	Checked int
	Failed  int
	// Findings are the causes, commonest first: what breaks this client, and what is an error for any.
	Findings []FindingCount
}

type clientTally struct {
	checked, failed int
	findings        findingCounts
}

// Client says how a client fares on the profile's streams.
func (p *Profile) Client(client stream.Client) ClientResult {
	counts := p.clients[client]
	if counts == nil {
		return ClientResult{}
	}
	return ClientResult{Checked: counts.checked, Failed: counts.failed, Findings: counts.findings.sorted()}
}

func (p *Profile) addClients(t *Track) {
	d := dialect.Named(t.Dialect)
	if d == nil {
		return
	}
	for _, client := range d.Clients.Known {
		counts := p.clients[client]
		if counts == nil {
			counts = &clientTally{findings: findingCounts{}}
			p.clients[client] = counts
		}
		counts.checked++
		fails := func(f stream.Finding) bool { return f.Breaks[client] != "" || f.Severity == stream.SeverityError }
		if slices.ContainsFunc(t.findings, fails) {
			counts.failed++
		}
		for _, f := range t.findings {
			if fails(f) {
				counts.findings.add(t, f)
			}
		}
	}
}
