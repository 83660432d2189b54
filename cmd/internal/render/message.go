package render

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/pretty"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

const (
	labelWidth = 11
	// widestBlock bounds a vendor's block where there is no terminal to fit.
	widestBlock = 160
)

var margin = strings.Repeat(" ", labelWidth)

// A MessageView shows rebuilt messages. While a stream is open it can show its text as it arrives.
type MessageView struct {
	*term.Screen
	Follows bool // something has been written before

	following *stream.Stream // whose title is out
	shown     map[*stream.Text]int
	lane      *stream.Text // whose row is open
	flow      term.Flow
	lineOpen  bool
}

// Event shows what an open stream has added. It follows one stream at a time.
func (v *MessageView) Event(s *stream.Stream, _ *stream.Event) {
	if len(s.Choices) != 1 || v.following != nil && v.following != s {
		return
	}
	c := s.Choices[0]
	if v.following == nil {
		if c.Reasoning.Len()+c.Content.Len() == 0 {
			return
		}
		v.title(s)
	}
	v.texts(c, (*stream.Text).Bytes)
}

// Stream shows a final stream, or the rest of it.
func (v *MessageView) Stream(s *stream.Stream) {
	if v.following != s {
		v.endRow()
		v.title(s)
	}
	for _, c := range s.Choices {
		if len(s.Choices) > 1 {
			v.endRow()
			v.Println(v.Paint(term.Bold, fmt.Sprintf("choice %d", c.Index)))
		}
		v.texts(c, (*stream.Text).Bytes)
		v.endRow()
		for i, call := range c.Calls {
			v.call(i, call)
		}
		v.row("output", term.Cyan, strings.Join(c.Others, ", "))
		v.row("finish", term.Plain, Finish(c))
		if len(c.Signatures) > 0 {
			v.row("signed", term.Plain, term.Count(len(c.Signatures), "signature")+" to send back; --format message keeps them")
		}
		v.blocks(&c.Extensions)
	}
	if dialect.Named(s.Dialect) != nil {
		v.row("usage", term.Plain, Usage(s.Usage))
	} else if s.Dialect == stream.SSE && s.Events > 0 {
		v.row("events", term.Plain, "the dialect is not one that ssescope rebuilds; --events lists them")
	}
	if s.Provider != "" {
		v.row("provider", term.Plain, s.Provider+", going by "+s.ProviderSign)
	}
	v.blocks(&s.Extensions)
	v.timing(s)
	v.Println()
	status(v.Screen, s)
	v.following = nil
}

func (v *MessageView) title(s *stream.Stream) {
	if v.Follows {
		v.Println()
	}
	v.Follows, v.following, v.shown = true, s, map[*stream.Text]int{}
	title(v.Screen, s)
	v.Println()
}

func title(screen *term.Screen, s *stream.Stream) {
	name, about := term.Line(Title(s)), term.Line(joinFilled("  ", excerpt.Shorten(s.Model, 80), excerpt.Shorten(s.ID, 80)))
	separator := "  "
	if screen.Width > 0 && term.Width(name+separator+about) > screen.Width {
		separator = "\n"
	}
	screen.Println(joinFilled(separator, screen.Paint(term.Bold, name), screen.Paint(term.Dim, about)))
}

func status(screen *term.Screen, s *stream.Stream) {
	style := term.Green
	if !s.Complete {
		style = term.Red
	} else if !s.Sound() {
		style = term.Yellow
	}
	screen.Conclude(style, term.Line(Status(s)))
}

func (v *MessageView) texts(c *stream.Choice, ready func(*stream.Text) []byte) {
	for _, lane := range [...]struct {
		*stream.Text
		label string
		style term.Style
	}{{&c.Reasoning, "reasoning", term.Dim}, {&c.Content, "text", term.Plain}, {&c.Refusal, "refusal", term.Red}} {
		text := ready(lane.Text)
		if len(text) <= v.shown[lane.Text] {
			continue
		}
		if v.lane != lane.Text {
			v.endRow()
			v.openRow(lane.label, lane.style)
			v.lane = lane.Text
		}
		v.flow.Write(term.Block(string(text[v.shown[lane.Text]:])))
		v.shown[lane.Text] = len(text)
	}
}

func (v *MessageView) openRow(label string, style term.Style) {
	v.WriteString(v.label(label))
	v.lineOpen = true
	v.flow = term.Flow{Width: max(0, v.Width-labelWidth),
		Text: func(text string) {
			if !v.lineOpen {
				v.WriteString(margin)
			}
			v.WriteString(v.Paint(style, text))
			v.lineOpen = true
		},
		Break: func() { v.Println(); v.lineOpen = false }}
}

func (v *MessageView) endRow() {
	if v.lineOpen {
		v.Println()
	}
	v.lane, v.lineOpen = nil, false
}

func (v *MessageView) label(text string) string {
	return v.Paint(term.Bold, text) + strings.Repeat(" ", max(1, labelWidth-term.Width(text)))
}

func (v *MessageView) row(label string, style term.Style, text string) {
	if text != "" {
		v.Hang(v.label(label), labelWidth, style, term.Line(text))
	}
}

func (v *MessageView) call(i int, call *stream.Call) {
	v.Println(v.label(fmt.Sprintf("call %d", i+1)), v.Paint(term.Cyan, term.Line(cmp.Or(call.Name, "(no name)"))), "  ",
		v.Paint(term.Dim, term.Line(cmp.Or(call.ID, "(no id)"))))
	arguments := call.Arguments.Bytes()
	_, syntax := payload.Parse(arguments)
	switch {
	case len(arguments) == 0:
		v.Println(margin, v.Paint(term.Dim, "(no arguments)"))
	case syntax == nil && !call.FreeText:
		for line := range strings.SplitSeq(v.IndentJSON(arguments), "\n") {
			v.Println(margin, line)
		}
	default:
		v.Hang(margin, labelWidth, term.Plain, term.Block(string(arguments)))
		if !call.FreeText {
			v.Hang(margin, labelWidth, term.Red, term.Line("not JSON: "+syntax.Error()))
		}
	}
	v.blocks(&call.Extensions)
}

// blocks shows a vendor's members: the plain ones together, and each object or array on a line.
func (v *MessageView) blocks(m *payload.Members) {
	const mostShown = 12
	var plain []string
	n, width := 0, cmp.Or(v.Width, widestBlock)-labelWidth
	for name, value := range m.All() {
		if n++; n > mostShown {
			plain = append(plain, fmt.Sprintf("and %d more in --format json", m.Len()-mostShown))
			break
		}
		text := name + ": " + string(bytes.TrimSpace(pretty.Ugly(value[:min(len(value), 8*width)])))
		if value[0] != '{' && value[0] != '[' {
			plain = append(plain, excerpt.Shorten(text, width))
			continue
		}
		lines := term.Wrap(term.Line(text), width)
		if len(lines) > 2 {
			lines = []string{lines[0], term.Fit(lines[1]+lines[2], width-1)}
		}
		v.Hang(v.label("vendor"), labelWidth, term.Dim, strings.Join(lines, "\n"))
	}
	v.row("vendor", term.Dim, strings.Join(plain, ", "))
}

func (v *MessageView) timing(s *stream.Stream) {
	if s.Timing == nil {
		return
	}
	var words []string
	for _, m := range Measures(s) {
		words = append(words, m.Name+" "+m.Value)
	}
	v.row("timing", term.Plain, strings.Join(words[:4], ", "))
	v.row("", term.Plain, strings.Join(words[4:], ", "))
	total := " " + Duration(s.Timing.Total)
	v.Println(margin, Timeline(v.Display, s.Timing, min(60, cmp.Or(v.Width, 80)-labelWidth-len(total))), v.Paint(term.Dim, total))
}

// Timeline draws a stream's time in one line: a dot where nothing came, and a bar as high as the events that did.
func Timeline(d term.Display, t *stream.Timing, width int) string {
	counts, kinds, most := make([]int, width), make([]stream.DeltaKind, width), 1
	for _, tick := range t.Ticks {
		cell := int(float64(tick.At) / float64(t.Total+1) * float64(width))
		cell = min(max(cell, 0), width-1)
		counts[cell]++
		kinds[cell], most = cmp.Or(tick.Kind, kinds[cell]), max(most, counts[cell])
	}
	var line strings.Builder
	for cell, n := range counts {
		if n == 0 {
			line.WriteString(d.Paint(term.Dim, "·"))
		} else {
			line.WriteString(d.Paint(styleOf(kinds[cell]), bar(n, most)))
		}
	}
	return line.String()
}

func bar(n, most int) string { return string([]rune(" ▁▂▃▄▅▆▇█")[(8*n+most-1)/most]) }
