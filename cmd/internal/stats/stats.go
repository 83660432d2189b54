// Package stats totals many streams, in memory that does not grow with their number, and describes the totals.
package stats

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/usage"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// MaxGroups bounds the groups, and is more than the hours of a year. Further ones are counted together as [Other].
const MaxGroups = 10_000

// Options say which streams are totalled, and how.
type Options struct {
	By     By
	Window Window
	Prices *usage.Prices // may be nil
}

// Totals are the groups of some streams.
type Totals struct {
	Options

	streams    int
	groups     map[string]*Group
	fieldNames Tally // the log fields of the streams that lack one that they are grouped by

	// These describe the streams that the window leaves out.
	outside, undated int
	earliest, latest time.Time
}

// NewTotals returns totals of no streams.
func NewTotals(options Options) *Totals {
	return &Totals{Options: options, groups: map[string]*Group{}, fieldNames: Tally{}}
}

func (t *Totals) group(values []string) *Group {
	for i, value := range values {
		values[i] = excerpt.Shorten(value, maxNameBytes)
	}
	id := strings.Join(values, "\x00")
	if t.groups[id] == nil && len(t.groups) >= MaxGroups {
		id, values = Other, slices.Repeat([]string{Other}, len(values))
	}
	if t.groups[id] == nil {
		t.groups[id] = NewGroup(values...)
	}
	return t.groups[id]
}

// Add counts a stream, if it is in the window.
func (t *Totals) Add(s Sample) {
	t.streams++
	if t.Window.IsSet() {
		start := startOf(s.Stream)
		if start.IsZero() {
			t.undated++
			return
		}
		if !t.Window.holds(start) {
			t.addOutside(start)
			return
		}
	}
	values := t.By.valuesOf(s)
	t.group(values).Add(s, t.Prices)
	if slices.Contains(values, unknown) {
		for name := range s.Fields {
			t.fieldNames.Add(name, 1)
		}
	}
}

func (t *Totals) addOutside(start time.Time) {
	if t.outside == 0 || start.Before(t.earliest) {
		t.earliest = start
	}
	if start.After(t.latest) {
		t.latest = start
	}
	t.outside++
}

// Renumber makes the examples' numbers count through all inputs, given how many streams come before each.
func (t *Totals) Renumber(streamsBefore []int) {
	for _, g := range t.groups {
		g.renumber(streamsBefore)
	}
}

// CheckWindow returns an error if there were streams, and the window has left them all out.
func (t *Totals) CheckWindow() error {
	switch {
	case len(t.groups) > 0:
		return nil
	case t.outside > 0:
		return fmt.Errorf("no stream is within --since and --until; the streams run from %s to %s",
			t.earliest.UTC().Format(time.RFC3339), t.latest.UTC().Format(time.RFC3339))
	case t.undated > 0:
		return fmt.Errorf("--since and --until need dates, and the input has %s with none",
			term.Count(t.undated, "stream"))
	default:
		return nil
	}
}

// Groups lists the groups worst first or, if a key is a time, in the order of their values.
func (t *Totals) Groups() []*Group {
	if t.By.hasTime() {
		return slices.SortedFunc(maps.Values(t.groups), byValues)
	}
	return slices.SortedFunc(maps.Values(t.groups), worstFirst)
}

func byValues(a, b *Group) int { return slices.Compare(a.Values, b.Values) }

// worstFirst orders groups by the share of their streams that failed, then by the share with errors, then by size.
func worstFirst(a, b *Group) int {
	return cmp.Or(
		cmp.Compare(b.failures().Share(), a.failures().Share()),
		cmp.Compare(b.Errors.Share(), a.Errors.Share()),
		cmp.Compare(b.Streams, a.Streams),
		byValues(a, b))
}
