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

	groups     map[string]*Group
	other      *Group // the streams of all further groups; nil if there are none
	fieldNames Tally  // the log fields of the streams that lack one that they are grouped by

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
	switch {
	case t.groups[id] != nil:
	case len(t.groups) >= MaxGroups:
		return t.otherGroup()
	default:
		t.groups[id] = NewGroup(values...)
	}
	return t.groups[id]
}

func (t *Totals) otherGroup() *Group {
	if t.other == nil {
		t.other = NewGroup(slices.Repeat([]string{Other}, len(t.By))...)
	}
	return t.other
}

// Add counts a stream, if it is in the window.
func (t *Totals) Add(s Sample) {
	if t.Window.IsSet() {
		start := startOf(s.Stream)
		if start.IsZero() {
			t.undated++
			return
		}
		if !t.Window.holds(start) {
			t.addOutside(1, start, start)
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

func (t *Totals) addOutside(streams int, earliest, latest time.Time) {
	if streams == 0 {
		return
	}
	if t.outside == 0 || earliest.Before(t.earliest) {
		t.earliest = earliest
	}
	if t.outside == 0 || latest.After(t.latest) {
		t.latest = latest
	}
	t.outside += streams
}

// Merge adds the totals of a later input. The numbers of its streams are raised by streamsBefore.
func (t *Totals) Merge(later *Totals, streamsBefore int) {
	for _, g := range later.Groups() {
		if g == later.other {
			t.otherGroup().merge(g, streamsBefore)
		} else {
			t.group(g.Values).merge(g, streamsBefore)
		}
	}
	t.fieldNames.Merge(later.fieldNames)
	t.undated += later.undated
	t.addOutside(later.outside, later.earliest, later.latest)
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
	groups := slices.SortedFunc(maps.Values(t.groups), byValues)
	if t.other != nil {
		groups = append(groups, t.other)
	}
	if !t.By.hasTime() {
		slices.SortFunc(groups, worstFirst)
	}
	return groups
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
