// Package stats totals many streams, in memory that does not grow with their number.
package stats

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
)

// MaxGroups bounds the groups, and is more than the hours of a year. Further keys are counted together as [Other].
const MaxGroups = 10_000

// Totals are groups by key. The zero value has one group for all streams.
type Totals struct {
	By By
	// FieldNames counts the log fields of the streams that lack the one they are grouped by.
	FieldNames Tally

	groups map[string]*Group
}

func (t *Totals) group(key string) *Group {
	if t.groups == nil {
		t.groups = map[string]*Group{}
		t.FieldNames = Tally{}
	}
	key = boundedKey(t.groups, key, MaxGroups)
	if t.groups[key] == nil {
		t.groups[key] = newGroup(key)
	}
	return t.groups[key]
}

// Add counts a final stream and its findings.
func (t *Totals) Add(s *stream.Stream, findings stream.Findings) {
	key := t.By.keyOf(s)
	t.group(key).add(s, findings)
	if _, isField := t.By.Field(); isField && key == Unknown {
		for name := range s.Fields {
			t.FieldNames.Add(name, 1)
		}
	}
}

// Merge adds the totals of a later input. The numbers of its streams are raised by streamsBefore.
func (t *Totals) Merge(later *Totals, streamsBefore int) {
	for _, g := range later.Groups() {
		t.group(g.Key).merge(g, streamsBefore)
	}
	t.FieldNames.Merge(later.FieldNames)
}

// Groups lists the groups worst first, but hours in order of time.
func (t *Totals) Groups() []*Group {
	if t.By == ByHour {
		return slices.SortedFunc(maps.Values(t.groups), func(a, b *Group) int { return cmp.Compare(a.Key, b.Key) })
	}
	return slices.SortedFunc(maps.Values(t.groups), WorstFirst)
}

// WorstFirst orders groups by the share of their streams that failed, then by the share with errors, then by size.
func WorstFirst(a, b *Group) int {
	return cmp.Or(
		cmp.Compare(b.Share(b.Failed()), a.Share(a.Failed())),
		cmp.Compare(b.Share(b.WithErrors), a.Share(a.WithErrors)),
		cmp.Compare(b.Streams, a.Streams),
		cmp.Compare(a.Key, b.Key))
}

// Share returns a number of streams as a part of the group, from 0 to 1.
func (g *Group) Share(streams int) float64 { return float64(streams) / float64(g.Streams) }
