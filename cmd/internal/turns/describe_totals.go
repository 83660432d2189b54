package turns

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/usage"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// Limits on what the profile of a run shows, unless all is asked for.
const (
	minProfiledBytes = 4 << 10 // of a request whose parts a terminal lists
	maxShares        = 12
	maxUnusedNamed   = 5
	maxWaitsNamed    = 4
	maxMissesNamed   = 5
)

// profile says where the tokens, the money and the time went. A single short turn has said it all already.
func (r *Run) profile() []view.Block {
	var blocks []view.Block
	totals := view.Rows{LabelWidth: labelWidth}
	if len(r.shown) > 1 {
		totals.Rows = append(r.totalRows(), r.causeRows()...)
	} else if r.totals.Unpriced != "" {
		totals.Add("cost", figure(r.totals.DescribeCost()))
	}
	if r.last.bytes >= minProfiledBytes || (r.options.Full && r.last.bytes > 0) {
		blocks = append([]view.Block{view.Gap{}}, r.contextBlocks()...)
	}
	if len(totals.Rows) > 0 {
		blocks = append(blocks, view.Gap{}, totals)
	}
	return blocks
}

// figure gives a headline figure, and the details that are not empty.
func figure(value string, details ...string) view.Text {
	return view.Join(" ", view.Words(value).In(view.Strong), view.Words(words.Join(", ", details...)))
}

func countIfSome(count stream.Count, what string) string {
	if count.Value == 0 {
		return ""
	}
	return number(count.Value) + " " + what
}

func (r *Run) totalRows() []view.Row {
	var rows view.Rows
	totals := r.totals
	if totals.Input.Sent {
		cached := ""
		if totals.Cached.Sent && totals.Input.Value > 0 {
			cached = percent(totals.Cached.Value, totals.Input.Value) + " cached"
		}
		input := usage.AtLeast(number(totals.Input.Value), totals.WithoutUsage)
		rows.Add("input", figure(input, "tokens", cached,
			countIfSome(totals.CacheWritten, "written to the cache"),
			countIfAny(totals.WithoutUsage, "turn", " without usage")))
	} else {
		rows.Add("input", figure(words.Unknown, "as no reply reports its usage"))
	}
	if totals.Output.Sent {
		output := usage.AtLeast(number(totals.Output.Value), totals.WithoutUsage)
		rows.Add("output", figure(output, "tokens", countIfSome(totals.Reasoning, "of them reasoning")))
	}
	if totals.Input.Sent {
		rows.Add("cost", figure(r.totals.DescribeCost()))
	}

	untimed := 0
	beforeOutput := stream.Unknown
	for _, t := range r.shown {
		if t.duration < 0 {
			untimed++
		} else if t.isStreamed {
			beforeOutput = addKnown(beforeOutput, t.firstToken)
		}
	}
	if r.modelTime >= 0 {
		detail := ""
		if beforeOutput >= 0 {
			detail = words.Duration(beforeOutput) + " of it before the first token"
		}
		rows.Add("model", figure(usage.AtLeast(words.Duration(r.modelTime), untimed), "in replies", detail))
	}
	if r.clientTime >= 0 {
		rows.Add("client", figure(usage.AtLeast(words.Duration(r.clientTime), untimed), "between turns"))
	}
	return rows.Rows
}

// causeRows say what the client's time followed, and what the cache missed.
func (r *Run) causeRows() []view.Row {
	var rows view.Rows
	rows.Add("waits", r.waits())

	var misses []view.Text
	tokens := 0.0
	cost := stream.Count{Sent: true}
	for _, t := range r.shown {
		if t.cacheMissed > 0 {
			misses = append(misses, r.name(t))
			tokens += t.cacheMissed
			cost.Value += t.missCost().Value
			cost.Sent = cost.Sent && t.missCost().Sent
		}
	}
	if len(misses) > 0 {
		text := view.Concat(view.Words("missed "+number(tokens)+" tokens in "), r.someOf(misses, maxMissesNamed))
		if cost.Sent {
			text = view.Concat(text, view.Words(", which cost "+words.Dollars(cost.Value)+" more"))
		}
		rows.Add("cache", text)
	}
	return rows.Rows
}

// someOf lists the first few items, and counts the others.
func (r *Run) someOf(items []view.Text, limit int) view.Text {
	if len(items) <= limit || r.options.Full {
		return view.Join(", ", items...)
	}
	return view.Concat(view.Join(", ", items[:limit]...), view.Wordsf(" and %d more", len(items)-limit))
}

// waitCause says what the client's time before a turn followed.
func (t *turn) waitCause() string {
	switch {
	case t.retries != nil:
		return "a failure"
	case t.after.isWarmUp:
		return "a warm-up"
	case len(t.after.calls) == 0:
		return "an answer"
	default:
		tools := slices.Compact(slices.Sorted(slices.Values(t.after.calls)))
		return excerpt.Shorten(strings.Join(tools, " + "), maxHeading)
	}
}

// waits divides the client's time by what it followed, the longest first.
func (r *Run) waits() view.Text {
	type cause struct {
		name    string
		total   time.Duration
		count   int
		longest *turn
	}
	byName := map[string]*cause{}
	for _, t := range r.shown {
		if t.waited <= 0 {
			continue
		}
		name := t.waitCause()
		c := cmp.Or(byName[name], &cause{name: name, longest: t})
		byName[name] = c
		c.total += t.waited
		c.count++
		if t.waited > c.longest.waited {
			c.longest = t
		}
	}
	causes := slices.SortedFunc(maps.Values(byName), func(a, b *cause) int {
		return cmp.Or(cmp.Compare(b.total, a.total), a.longest.number-b.longest.number)
	})
	var lines []view.Text
	for i, c := range causes {
		if i == maxWaitsNamed && len(causes) > i+1 && !r.options.Full && !r.options.page {
			lines = append(lines, view.Wordsf("and %d shorter ones; --full lists them", len(causes)-i).In(view.Faint))
			break
		}
		when := view.Concat(view.Words(", before "), r.name(c.longest))
		if c.count > 1 {
			when = view.Concat(view.Wordsf(", %d times, the longest before ", c.count), r.name(c.longest))
		}
		line := view.Words(words.Duration(c.total) + " after " + c.name)
		lines = append(lines, view.Concat(line, when.In(view.Faint)))
	}
	return view.Join("\n", lines...)
}
