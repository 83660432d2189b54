package turns

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// maxBars is more than a chart has room for. Each bar takes time in proportion to its history.
const maxBars = 1000

// A palette gives each group of parts a tone. The tools with the largest results get one of their own.
type palette struct {
	keys    []view.Key // in the order of a prompt
	results map[string]view.Tone
}

func (r *Run) tones(context []*share) palette {
	p := palette{results: map[string]view.Tone{}, keys: []view.Key{
		{Name: "tool definitions", Tone: view.ToolsPart},
		{Name: "system prompt", Tone: view.SystemPart},
		{Name: "user", Tone: view.UserPart},
		{Name: "assistant", Tone: view.Answer},
	}}
	for _, s := range context {
		if s.kind == kindResult && len(p.results) < view.ResultTones-1 {
			tone := view.ResultTone(len(p.results))
			p.results[s.name] = tone
			p.keys = append(p.keys, view.Key{Name: s.String(), Tone: tone})
		}
	}
	p.keys = append(p.keys,
		view.Key{Name: "other results", Tone: view.ResultTone(view.ResultTones)},
		view.Key{Name: "other", Tone: view.OtherPart})
	return p
}

func (p palette) of(g group) view.Tone {
	switch g.kind {
	case kindTool:
		return view.ToolsPart
	case kindSystem:
		return view.SystemPart
	case kindUser:
		return view.UserPart
	case kindAssistant:
		return view.Answer
	case kindResult:
		return cmp.Or(p.results[g.name], view.ResultTone(view.ResultTones))
	default:
		return view.OtherPart
	}
}

// flag returns the tone and the name of the worst that happened in a turn. The tone is plain if nothing did.
func (t *turn) flag() (tone view.Tone, reason string) {
	tone, worst := view.Plain, stream.SeverityNote
	if t.cacheMissed > 0 {
		tone, worst, reason = view.Warning, stream.SeverityWarning, "cache miss"
	}
	for _, f := range t.findings {
		if f.Severity > worst {
			tone, worst, reason = view.SeverityTone(f.Severity), f.Severity, f.Rule.ID
		}
	}
	return tone, reason
}

// detail is what a picture says of a turn under the pointer.
func (r *Run) detail(t *turn) string {
	exchange := excerpt.Shorten(t.news.String()+" → "+t.reply.String(), 2*maxHeading)
	return words.Join(" · ", fmt.Sprintf("turn %d", t.number), t.figures(), r.miss(t).String(), exchange)
}

// growth draws the context of each turn, stacked by part. Where no turn has usage, it draws bytes.
func (r *Run) growth() view.BarChart {
	tones := r.tones(r.contextOf(r.last))
	inTokens := r.last.isMeasured()
	chart := view.BarChart{Title: "Context of each turn, in bytes", LineName: "read from the cache"}
	if inTokens {
		chart.Title = "Context of each turn, in tokens"
	}

	step := 1 + (len(r.shown)-1)/maxBars
	if step > 1 {
		chart.Title += fmt.Sprintf(" (one turn in %d is drawn)", step)
	}
	var heights []map[view.Tone]int
	isUsed := map[view.Tone]bool{}
	for run := range slices.Chunk(r.shown, step) {
		t := run[len(run)-1]
		bar := view.Bar{Label: fmt.Sprint(t.number), Detail: r.detail(t), Target: r.anchor(t), Line: -1}
		bar.Tone, _ = t.flag()
		if cached := t.bill.Tokens.Cached; cached.Sent && inTokens {
			bar.Line = int(cached.Value)
		}
		var height map[view.Tone]int
		if t.isMeasured() == inTokens {
			height = map[view.Tone]int{}
			for _, s := range r.contextOf(t) {
				height[tones.of(s.group)] += int(s.amount())
				isUsed[tones.of(s.group)] = true
			}
		}
		heights = append(heights, height)
		chart.Bars = append(chart.Bars, bar)
	}
	chart.Keys = slices.DeleteFunc(tones.keys, func(key view.Key) bool { return !isUsed[key.Tone] })
	for i, height := range heights {
		for _, key := range chart.Keys {
			if height != nil {
				chart.Bars[i].Layers = append(chart.Bars[i].Layers, height[key.Tone])
			}
		}
	}
	return chart
}

// timeline draws when the model worked and when the client did. It has no spans if the times are unknown.
func (r *Run) timeline() view.Timeline {
	const modelLane, clientLane, sideLane = 0, 1, 2
	chart := view.Timeline{Title: "Timeline", Lanes: []string{"model", "client"}, Keys: []view.Key{
		{Name: "time to first token", Tone: view.Waiting},
		{Name: "output", Tone: view.Answer},
		{Name: "no complete reply", Tone: view.Bad},
		{Name: "after tool calls", Tone: view.Call},
		{Name: "after an answer or a failure", Tone: view.SystemPart},
	}}
	timed := slices.DeleteFunc(slices.Clone(r.shown), func(t *turn) bool { return t.ended().IsZero() })
	if len(timed) == 0 {
		return chart
	}
	origin := slices.MinFunc(timed, func(a, b *turn) int { return a.started.Compare(b.started) }).started
	for _, t := range timed {
		start := t.started.Sub(origin)
		add := func(span view.TimeSpan, from, to time.Duration) {
			span.Start, span.End, span.Target = start+from, start+to, r.anchor(t)
			chart.Spans = append(chart.Spans, span)
		}
		if t.waited > 0 && t.waited <= start {
			wait := view.TimeSpan{Lane: clientLane, Tone: view.SystemPart, Idle: true}
			wait.Label = words.Duration(t.waited) + " after " + t.waitCause()
			wait.Detail = fmt.Sprintf("before turn %d: %s", t.number, wait.Label)
			if t.retries == nil && len(t.after.calls) > 0 {
				wait.Tone = view.Call
			}
			add(wait, -t.waited, 0)
		}

		span := view.TimeSpan{Lane: modelLane, Tone: view.Waiting, Detail: r.detail(t)}
		if t.isAside {
			span.Lane = sideLane
			chart.Lanes = []string{"model", "client", "side"}
		}
		output := max(0, t.firstToken)
		if output > 0 {
			add(span, 0, output)
		}
		span.Tone, span.Label = view.Answer, fmt.Sprint(t.number)
		if t.tone == view.Bad {
			span.Tone = view.Bad
		}
		add(span, output, t.duration)
	}
	chart.Keys = slices.DeleteFunc(chart.Keys, func(key view.Key) bool {
		return !slices.ContainsFunc(chart.Spans, func(span view.TimeSpan) bool { return span.Tone == key.Tone })
	})
	return chart
}
