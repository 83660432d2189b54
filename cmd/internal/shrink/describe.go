package shrink

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
)

// Summary says what was done, for the one who ran the command.
func (r *Result) Summary() []view.Block {
	var rows view.Rows
	rows.Add("finding", view.Words(r.Finding.Rule.ID+": "+r.Finding.Message))
	rows.Add("hop", view.Words(r.Hop.describe()))
	if r.IsUnpaired {
		rows.Add("hop", view.Words("Not known: no reply in the other input has the same id or much of its output."))
	}
	sizes := r.sizes()
	if !r.IsReduced && !r.GaveUp {
		sizes += "; nothing could be left out"
	}
	rows.Add("shrunk", view.Words(sizes))
	if r.GaveUp {
		rows.Add("", view.Words("The search reached its limit, so a smaller result may exist."))
	}
	rows.Add("also has", view.Words(r.otherRules()))

	switch {
	case !r.IsScrubbed:
		rows.Add("private", view.Words("Nothing was scrubbed. Read the result before you share it."))
	case len(r.Stayed) == 0:
		rows.Add("private", view.Words("All text, names, ids and numbers are replaced by placeholders such as x1. "+
			"Only the protocol's structure stays, with its indexes, token counts and settings."))
	default:
		rows.Add("private", view.Words("The finding depends on this text, which had to stay:"))
		for _, remnant := range r.Stayed {
			rows.Add("", view.Words(words.Join(" in ", words.Quoted(remnant.Text), remnant.Field)))
		}
	}
	return []view.Block{rows}
}

// describe says where a finding comes in. It is "" for a nil hop.
func (h *Hop) describe() string {
	switch {
	case h == nil:
		return ""
	case h.FromHasIt && h.ToHasIt:
		return fmt.Sprintf("It is in %s already, and %s passes it on.", h.From, h.To)
	case h.FromHasIt:
		return fmt.Sprintf("It is in %s, and no longer in %s.", h.From, h.To)
	}
	text := fmt.Sprintf("It comes in between %s, which does not have it, and %s.", h.From, h.To)
	if h.IsShown {
		text += " The result shows both, in that order."
	}
	return text
}

// upstreamBlocks shows the reply as the gateway received it. The inputs' names may be private, and are left out.
func (r *Result) upstreamBlocks() []view.Block {
	if r.Hop == nil || r.Hop.Upstream == nil {
		return nil
	}
	text := fmt.Sprintf("The fault comes in at the hop from the upstream server (%s) to the gateway (%s). "+
		"This is the same reply as the upstream server sent it, which does not have the finding. "+
		"The same output is left out of both sides, and they share their placeholders.",
		r.Hop.UpstreamDialect, r.Dialect)
	return []view.Block{
		view.Heading{Text: view.Words("Before the gateway")},
		view.Paragraph{Text: view.Words(text)},
		view.Code{Text: string(r.Hop.Upstream)},
	}
}

func (r *Result) sizes() string {
	change := func(before, after int, noun string) string {
		return term.Count(before, noun) + " → " + term.Number(after)
	}
	var parts []string
	if r.Before.Events > 0 || r.Before.RequestBytes == 0 {
		parts = append(parts, change(r.Before.Events, r.After.Events, "event"))
	}
	if r.Before.Exchanges > 1 && (r.Hop == nil || !r.Hop.IsShown) {
		parts = append(parts, change(r.Before.Exchanges, r.After.Exchanges, "exchange"))
	}
	if r.Before.RequestBytes > 0 {
		parts = append(parts, change(r.Before.RequestBytes, r.After.RequestBytes, "request byte"))
	}
	return strings.Join(parts, ", ")
}

func (r *Result) otherRules() string {
	var ids []string
	for _, f := range r.Others {
		if f.Severity > stream.SeverityNote && !slices.Contains(ids, f.Rule.ID) {
			ids = append(ids, f.Rule.ID)
		}
	}
	return strings.Join(ids, ", ")
}

// Issue describes the result as a bug report for the maker of the server or client.
func (r *Result) Issue(version string) []view.Block {
	file := "repro.sse"
	isRequest := !r.IsCapture && r.After.RequestBytes > 0
	switch {
	case r.IsCapture:
		file = "repro.jsonl"
	case isRequest:
		file = "request.txt"
	}
	finding := r.Finding
	finding.Origin = stream.Origin{Source: file}

	check := "ssescope validate " + file
	if finding.Severity == stream.SeverityNote {
		check += " --notes"
	}
	if r.IsPair {
		check = "ssescope shrink " + file + " --rule " + finding.Rule.ID
	}
	commands := check + "\nssescope replay " + file
	use := "The first command shows the finding. The second serves the stream on a local port, to point a client at."
	if isRequest {
		commands = check
		use = "This command shows the finding."
	}
	made := fmt.Sprintf("It was shrunk by ssescope %s: %s.", version, r.sizes())
	if r.Dialect != "" {
		made = fmt.Sprintf("Its dialect is %s. %s", r.Dialect, made)
	}
	if r.IsPair {
		made += " It holds the non-streaming response, and then the stream."
	}
	if r.IsScrubbed {
		made += " Words such as x1 stand for private text."
	}
	if others := r.otherRules(); others != "" {
		made += " It also raises " + others + "."
	}
	heading := "To reproduce"
	upstream := r.upstreamBlocks()
	if upstream != nil {
		heading = "After the gateway, to reproduce"
	}
	return slices.Concat([]view.Block{describe.Finding(finding)}, upstream, []view.Block{
		view.Heading{Text: view.Words(heading)},
		view.Paragraph{Text: view.Concat(view.Words("Save this as "), view.Data(file), view.Words(". "+made))},
		view.Code{Text: string(r.Text)},
		view.Paragraph{Text: view.Words(use)},
		view.Code{Text: commands},
	})
}
