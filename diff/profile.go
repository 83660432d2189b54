package diff

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Profile totals the habits and the findings of one server's streams. It keeps no track, so its memory does not grow
// with their number. The zero value is ready to use.
type Profile struct {
	Name    string // for the caller's own use, such as the heading of a column
	Streams int

	habits   map[*habitKind]*tally
	fields   map[string]*fieldTally // by path
	phases   phaseSet
	findings findingCounts
	clients  map[stream.Client]*clientTally
}

// An Example is the place of a chunk. Where no one chunk shows something, it is the place of a stream.
type Example struct {
	Source  string // the input's name
	Line    int
	Payload string // the start of the chunk's data; "" for a stream
	// FieldStart and FieldEnd are the bytes of Payload that show the habit. They are 0 where none do.
	FieldStart, FieldEnd int
}

// A FindingCount says how many streams break a rule.
type FindingCount struct {
	Rule     *stream.Rule
	Severity stream.Severity // the most severe
	Streams  int
	Example  Example
}

// String gives the profile's name and size.
func (p *Profile) String() string { return p.Name + ": " + counted(p.Streams, "stream") }

// Add counts a track, unless it has no stream.
func (p *Profile) Add(t *Track) {
	t = t.normalized()
	if t == nil {
		return
	}
	if p.habits == nil {
		p.habits = map[*habitKind]*tally{}
		p.fields = map[string]*fieldTally{}
		p.findings = findingCounts{}
		p.clients = map[stream.Client]*clientTally{}
	}
	p.Streams++
	p.addClients(t)
	for _, seen := range t.habits.observations {
		if p.habits[seen.habit] == nil {
			p.habits[seen.habit] = new(tally)
		}
		p.habits[seen.habit].add(p.Streams, seen.value, t, seen.evidence)
	}
	p.addFields(t)
	for _, f := range t.findings {
		if f.Severity > stream.SeverityNote {
			p.findings.add(t, f)
		}
	}
}

// ShowsHabits reports whether any of the streams can show habits, which takes a streamed response in a known dialect.
func (p *Profile) ShowsHabits() bool {
	isKnown := func(value HabitValue) bool { return value.Text != string(stream.SSE) }
	return slices.ContainsFunc(p.habits[dialectUsed].column().Values, isKnown)
}

// Findings lists the errors and warnings, commonest first.
func (p *Profile) Findings() []FindingCount { return p.findings.sorted() }

type findingCounts map[*stream.Rule]*FindingCount

func (byRule findingCounts) sorted() []FindingCount {
	var counts []FindingCount
	for _, count := range byRule {
		counts = append(counts, *count)
	}
	slices.SortFunc(counts, func(a, b FindingCount) int {
		return cmp.Or(cmp.Compare(b.Streams, a.Streams), cmp.Compare(a.Rule.ID, b.Rule.ID))
	})
	return counts
}

func (byRule findingCounts) add(t *Track, f stream.Finding) {
	count := byRule[f.Rule]
	if count == nil {
		count = &FindingCount{Rule: f.Rule, Example: evidence{chunk: t.chunkAt(f.Position)}.example(t)}
		count.Example.Line = f.Line
		byRule[f.Rule] = count
	}
	count.Streams++
	count.Severity = max(count.Severity, f.Severity)
}

// exampleBytes is how much of a payload an example keeps.
const exampleBytes = 4 << 10

func (e evidence) example(t *Track) Example {
	if e.chunk == nil {
		return Example{Source: t.Source, Line: t.Line}
	}
	example := Example{Source: t.Source, Line: e.chunk.Line, Payload: excerpt.Shorten(e.chunk.Payload(), exampleBytes)}
	// The offsets hold only as far as no credential was removed.
	isInExample := 0 < e.end && e.end <= len(example.Payload)
	if isInExample && bytes.HasPrefix(e.chunk.event.payload(), []byte(example.Payload[:e.end])) {
		example.FieldStart = e.start
		example.FieldEnd = e.end
	}
	return example
}

// A tally counts streams by the values of one habit. One stream may show several.
type tally struct {
	streams    int // that show any value
	lastStream int
	values     []valueTally
}

type valueTally struct {
	HabitValue
	lastStream int
}

// maxValues bounds the values of one habit.
const maxValues = 16

// add counts a value, once for each stream. Streams are numbered from 1, and are added in order.
func (t *tally) add(streamNumber int, value string, track *Track, shownBy evidence) {
	if t.lastStream != streamNumber {
		t.lastStream = streamNumber
		t.streams++
	}
	i := slices.IndexFunc(t.values, func(v valueTally) bool { return v.Text == value })
	switch {
	case i < 0 && len(t.values) < maxValues:
		first := HabitValue{Text: value, Streams: 1, Example: shownBy.example(track)}
		t.values = append(t.values, valueTally{HabitValue: first, lastStream: streamNumber})
	case i >= 0 && t.values[i].lastStream != streamNumber:
		t.values[i].lastStream = streamNumber
		t.values[i].Streams++
	}
}

// column returns the values, commonest first. A nil tally has none.
func (t *tally) column() HabitColumn {
	if t == nil {
		return HabitColumn{}
	}
	column := HabitColumn{Streams: t.streams}
	for _, value := range t.values {
		column.Values = append(column.Values, value.HabitValue)
	}
	slices.SortFunc(column.Values, func(a, b HabitValue) int {
		return cmp.Or(cmp.Compare(b.Streams, a.Streams), cmp.Compare(a.Text, b.Text))
	})
	return column
}

// A fieldTally counts the streams in which a JSON field is sent, or is only ever null.
type fieldTally struct {
	tally
	phases phaseSet // in which it came
}

func (p *Profile) addFields(t *Track) {
	p.phases |= t.habits.phases
	// A field that ever has a value counts as sent, so nulls wait until all values have been seen.
	type nullField struct {
		counts *fieldTally
		evidence
	}
	var nulls []nullField
	for _, chunk := range t.habits.firstOfLayout {
		event := payload.JSON(chunk.event.payload()).Value()
		visitFields(event, t.fields().Root().Of(event), "", 0, func(path string, field payload.Value) {
			if p.fields[path] == nil && len(p.fields) < maxFields {
				p.fields[path] = new(fieldTally)
			}
			counts := p.fields[path]
			if counts == nil {
				return
			}
			counts.phases.add(chunk.Phase())
			if field.Kind() == payload.Null {
				nulls = append(nulls, nullField{counts, evidenceAt(chunk, field)})
			} else {
				counts.add(p.Streams, "sent", t, evidenceAt(chunk, field))
			}
		})
	}
	for _, field := range nulls {
		if field.counts.lastStream != p.Streams {
			field.counts.add(p.Streams, "null", t, field.evidence)
		}
	}
}
