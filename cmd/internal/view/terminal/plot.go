package terminal

import (
	"slices"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
)

const maxTimelineWidth = 60

// plot writes a timeline for each series, all to one scale.
func (p printer) plot(plot view.Plot) {
	if !plot.Timed {
		return
	}
	var longest time.Duration
	nameWidth := 0
	for _, series := range plot.Series {
		longest = max(longest, series.End)
		if series.Name != "" {
			nameWidth = max(nameWidth, len(series.Name)+gutter)
		}
	}
	width := min(maxTimelineWidth, p.boundedWidth()-nameWidth-len(" 000.00 s"))
	width = max(width, 1)

	for _, series := range plot.Series {
		share := float64(series.End+1) / float64(longest+1)
		bars := timeline(series, max(1, int(share*float64(width))))
		text := view.Join(" ", bars, view.Words(words.Duration(series.End)).In(view.Faint))
		if nameWidth == 0 {
			p.paragraph(text)
		} else {
			p.hang(view.Span{Text: series.Name, Tone: view.Strong}, nameWidth, text, 0)
		}
	}
}

// timeline shows a stream's time in one line: a dot where nothing came, and a bar as high as the events that did.
func timeline(series view.Series, width int) view.Text {
	counts := make([]int, width)
	tones := make([]view.Tone, width)
	for _, point := range series.Points {
		cell := int(float64(point.At) / float64(series.End+1) * float64(width))
		cell = min(max(cell, 0), width-1)
		counts[cell]++
		if counts[cell] == 1 || point.Tone != view.Protocol {
			tones[cell] = point.Tone
		}
	}

	highest := slices.Max(counts)
	bars := make(view.Text, width)
	for cell, count := range counts {
		if count == 0 {
			bars[cell] = view.Span{Text: "·", Tone: view.Faint}
		} else {
			bars[cell] = view.Span{Text: words.Bar(count, highest), Tone: tones[cell]}
		}
	}
	return bars
}
