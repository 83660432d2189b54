package report

import (
	"cmp"
	"fmt"
	"sort"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/render"
	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

type streamView struct {
	Anchor, Title, Model, ID string
	Outcome, Status          string
	Facts                    []render.Measure
	Plot                     *plot
	Blocks                   []textBlock
	Findings                 []findingView
	Events                   []eventView
}

type textBlock struct {
	Kind, Label, Note string
	Pieces            []piece
}

type piece struct{ Text, Event string }

type findingView struct {
	Severity, Rule, Message, Event string
	Line                           int
	Details                        [][2]string
}

type eventView struct {
	Anchor, Kind, At, Added, Payload, Mark string
	Line                                   int
	Folded                                 int // events left out before this one
}

func kindClass(kind stream.DeltaKind) string {
	switch kind {
	case stream.Reasoning:
		return "reasoning"
	case stream.Content, stream.Refusal:
		return "text"
	case stream.CallOpen, stream.CallFragment, stream.Other:
		return "call"
	}
	return "frame"
}

// chunkAt returns the index of the chunk that holds a line.
func chunkAt(t *diff.Track, line int) int {
	i := sort.Search(len(t.Chunks), func(i int) bool { return t.Chunks[i].Line >= line })
	if i == len(t.Chunks) || i > 0 && t.Chunks[i].Line > line {
		i--
	}
	return i
}

func newStreamView(anchor string, t *diff.Track, findings stream.Findings, budget int) *streamView {
	v := &streamView{Anchor: anchor, Title: term.Line(render.Title(t.Stream)), Model: term.Line(t.Model), ID: term.Line(t.ID),
		Outcome: stats.Outcome(t.Stream), Status: term.Line(render.Status(t.Stream))}
	marks := map[int]stream.Severity{}
	for _, f := range findings {
		marks[chunkAt(t, f.Line)] = max(f.Severity, marks[chunkAt(t, f.Line)])
	}
	// A long stream keeps its start, its end, and the events that have findings.
	anchorOf := func(i int) string {
		if i < 0 || i >= budget*9/10 && i < len(t.Chunks)-budget/10 && marks[i] == 0 {
			return ""
		}
		return fmt.Sprintf("%se%d", anchor, i)
	}

	for _, f := range findings {
		v.Findings = append(v.Findings, findingView{f.Severity.String(), f.Rule.ID, term.Line(message(f)), anchorOf(chunkAt(t, f.Line)), f.Line, details(f)})
	}
	folded := 0
	for i, c := range t.Chunks {
		if anchorOf(i) == "" {
			folded++
			continue
		}
		event := eventView{anchorOf(i), kindClass(c.Phase()), "", render.Describe(c), payloadOf(c), marks[i].String(), c.Line, folded}
		if c.At >= 0 {
			event.At = render.Duration(c.At)
		}
		v.Events, folded = append(v.Events, event), 0
	}
	v.addMessage(t, anchorOf)
	v.Plot = newPlot([]*diff.Track{t}, marks, anchorOf)
	return v
}

func payloadOf(c *diff.Chunk) string {
	return term.Block(excerpt.Shorten(c.Data, mostPayloadBytes))
}

func (v *streamView) addMessage(t *diff.Track, anchorOf func(int) string) {
	add := func(kind, label, note string, text *stream.Text) {
		block := textBlock{Kind: kind, Label: term.Line(label), Note: term.Line(note)}
		var unlinked strings.Builder
		for p, carried := range text.Pieces() {
			if p.Start > mostTextBytes {
				fmt.Fprintf(&unlinked, " ⋯ %s more are not shown", term.Count(text.Len()-p.Start, "byte"))
				break
			}
			shown, event := term.Block(excerpt.Shorten(carried, mostTextBytes)), anchorOf(p.EventIndex)
			if event == "" {
				unlinked.WriteString(shown)
				continue
			}
			if unlinked.Len() > 0 {
				block.Pieces = append(block.Pieces, piece{Text: unlinked.String()})
				unlinked.Reset()
			}
			block.Pieces = append(block.Pieces, piece{shown, event})
		}
		if unlinked.Len() > 0 {
			block.Pieces = append(block.Pieces, piece{Text: unlinked.String()})
		}
		if text.Len() > 0 || kind == "call" {
			v.Blocks = append(v.Blocks, block)
		}
	}
	fact := func(name, value string) {
		v.Facts = append(v.Facts, render.Measure{Name: term.Line(name), Value: term.Line(value)})
	}
	vendor := func(m *payload.Members) {
		for name, value := range m.All() {
			if len(v.Facts) < 40 {
				fact(name, excerpt.Shorten(value, 300))
			}
		}
	}

	for _, c := range t.Choices {
		which := ""
		if len(t.Choices) > 1 {
			which = fmt.Sprintf("choice %d", c.Index)
		}
		add("reasoning", "reasoning", which, &c.Reasoning)
		add("text", "text", which, &c.Content)
		add("text", "refusal", which, &c.Refusal)
		for _, call := range c.Calls {
			add("call", cmp.Or(call.Name, "(no name)"), strings.TrimSpace(which+" "+call.ID), &call.Arguments)
		}
		fact(strings.TrimSpace("finish "+which), render.Finish(c))
	}
	fact("usage", render.Usage(t.Usage))
	if t.Provider != "" {
		fact("provider", t.Provider+", going by "+t.ProviderSign)
	}
	if t.Timing != nil {
		v.Facts = append(v.Facts, render.Measures(t.Stream)...)
	}
	vendor(&t.Extensions)
	for _, c := range t.Choices {
		vendor(&c.Extensions)
	}
}
