package diffcmd

import (
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/diffcmd/pairing"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// An Input is one argument of the command.
type Input struct {
	Letter string
	Name   string
}

// letter names the argument at an index: a to z, then aa, ab and so on.
func letter(index int) string {
	const letters = 26
	last := string(rune('a' + index%letters))
	if index < letters {
		return last
	}
	return letter(index/letters-1) + last
}

// A Comparison is one stream of the first input against its partner in each further input.
type Comparison struct {
	number int    // from 1, which keeps the anchors of a page apart
	sides  []side // one for each input
	method pairing.Method
}

// A side is one input's part in a comparison.
type side struct {
	Input
	name   string       // of its server, for headings and sentences
	track  *diff.Track  // nil if the input has no partner
	result *diff.Result // against the first side; nil for that side, and where neither has a stream
}

// compare compares the first stream of a group with each of the others.
func compare(number int, inputs []Input, group pairing.Group, options diff.Options) Comparison {
	tracks := group.Tracks
	c := Comparison{number: number, sides: make([]side, len(inputs)), method: group.Method}
	names := distinctNames(inputs, serversOf(tracks))
	for i, input := range inputs {
		c.sides[i] = side{Input: input, name: names[i], track: tracks[i]}
		if i > 0 && (tracks[0] != nil || tracks[i] != nil) {
			options.Names = [2]string{inputs[0].Letter, input.Letter}
			c.sides[i].result = diff.Compare(diff.Pair{A: tracks[0], B: tracks[i]}, options)
		}
	}
	return c
}

// maxNameBytes bounds the name of a server, which heads a column.
const maxNameBytes = 24

// serversOf names each track by its provider, model or dialect.
// Tracks of one model are all named by that, unless the provider of each is known.
func serversOf(tracks []*diff.Track) []string {
	servers := make([]string, len(tracks))
	for i, t := range tracks {
		if t == nil {
			continue
		}
		provider := t.Provider
		lacksProvider := func(o *diff.Track) bool { return o != nil && o.Provider == "" && o.Model == t.Model }
		if t.Model != "" && slices.ContainsFunc(tracks, lacksProvider) {
			provider = ""
		}
		servers[i] = cmp.Or(provider, excerpt.Shorten(t.Model, maxNameBytes), string(t.Dialect))
	}
	return servers
}

// distinctNames adds the input's letter to each name that another input has too.
func distinctNames(inputs []Input, names []string) []string {
	distinct := slices.Clone(names)
	for i, name := range names {
		if slices.Contains(names[:i], name) || slices.Contains(names[i+1:], name) {
			distinct[i] = name + " (" + inputs[i].Letter + ")"
		}
	}
	return distinct
}

// compared returns the sides that have a result.
func (c Comparison) compared() []side {
	return slices.DeleteFunc(slices.Clone(c.sides), func(s side) bool { return s.result == nil })
}

// present returns the sides that have a stream.
func (c Comparison) present() []side {
	return slices.DeleteFunc(slices.Clone(c.sides), func(s side) bool { return s.track == nil })
}

func (c Comparison) isPaired() bool { return len(c.present()) == len(c.sides) }

// Differs reports whether any verdict is that the streams differ.
func (c Comparison) Differs() bool { return c.tone() == view.Bad }

// tone judges the comparison by its worst result.
func (c Comparison) tone() view.Tone {
	tone := view.Good
	for _, s := range c.compared() {
		if toneOf(s.result) != view.Good && tone != view.Bad {
			tone = toneOf(s.result)
		}
	}
	return tone
}

// toneOf gives a tick only where the sides are the same and there is nothing else to say.
func toneOf(r *diff.Result) view.Tone {
	switch {
	case r.Verdict == diff.Different:
		return view.Bad
	case len(r.Caveats) > 0:
		return view.Warning
	}
	return view.Good
}

// showsProviders reports whether the sides are best shown in one table, and not pair by pair.
func (c Comparison) showsProviders() bool {
	isOfProviders := func(s side) bool { return s.result.View == diff.ViewProviders }
	return c.isPaired() && slices.ContainsFunc(c.compared(), isOfProviders)
}

// profiles returns a profile of each side's stream, or nothing if a side has none.
func (c Comparison) profiles() []*diff.Profile {
	if !c.isPaired() {
		return nil
	}
	profiles := make([]*diff.Profile, len(c.sides))
	for i, s := range c.sides {
		profiles[i] = &diff.Profile{Name: s.name}
		profiles[i].Add(s.track)
	}
	return profiles
}
