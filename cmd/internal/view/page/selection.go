package page

import (
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/view"
)

// MostSections is how many streams, conversations or comparisons one page holds.
const MostSections = 200

// A Selection keeps the items that get a section, out of any number. Past
// [MostSections], a worse item takes the place of the last of the least severe.
// The zero value is ready to use.
type Selection[Item any] struct {
	Unlimited bool // every item is kept

	items   []Item
	tones   []view.Tone
	omitted int
}

// Add offers an item, with the tone of its outcome or its worst finding.
func (s *Selection[Item]) Add(item Item, tone view.Tone) {
	s.items = append(s.items, item)
	s.tones = append(s.tones, tone)
	if len(s.items) <= MostSections || s.Unlimited {
		return
	}
	least := 0
	for i, tone := range s.tones {
		if severityRank(tone) <= severityRank(s.tones[least]) {
			least = i
		}
	}
	s.items = slices.Delete(s.items, least, least+1)
	s.tones = slices.Delete(s.tones, least, least+1)
	s.omitted++
}

// Merge offers the items of a later selection.
func (s *Selection[Item]) Merge(later *Selection[Item]) {
	for i, item := range later.items {
		s.Add(item, later.tones[i])
	}
	s.omitted += later.omitted
}

// Items returns what was kept, in the order in which it was offered.
func (s *Selection[Item]) Items() []Item { return s.items }

// Omitted returns how many items were not kept.
func (s *Selection[Item]) Omitted() int { return s.omitted }
