// Package pairing finds which streams of several inputs stand for each other, while the inputs are still being read.
//
// It takes a batch of streams from each input, hands on those that have found their partners, and keeps the rest for
// the next batch. So two logs of the same traffic are compared in memory that does not grow with their length.
package pairing

import (
	"cmp"
	"iter"
	"slices"

	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/internal/align"
)

// A Method is the way in which two streams were paired.
type Method string

// The methods, surest first.
const (
	ByID    Method = "by id"
	ByText  Method = "by text"
	InOrder Method = "in order"
)

// A Group is a stream of the first input with its partners.
type Group struct {
	Tracks []*diff.Track // one for each input; nil where an input has no partner
	Method Method        // the least sure that was used; "" if no stream has a partner
}

// An Input is the streams of one argument, as they are read.
type Input struct {
	source  <-chan *diff.Track
	waiting []*diff.Track // read, and not yet in a group
	ended   bool
}

// Small batches keep the heap small, which saves the collector more time than pairing takes.
const (
	batchStreams  = 50
	maxBatchBytes = 16 << 20 // as [sizeOf] counts them
	minBatch      = 20       // streams, however large they are
)

// sizeOf returns about how much memory some tracks hold.
func sizeOf(tracks ...*diff.Track) int {
	const chunkBytes = 160
	size := 0
	for _, t := range tracks {
		size += chunkBytes*len(t.Chunks) + len(t.Exchange.RequestBody)
	}
	return size
}

// NewInput reads the first batch of an input. The channel must be closed at the input's end.
// onSecond is called as soon as the input shows a second stream.
func NewInput(source <-chan *diff.Track, onSecond func()) *Input {
	in := &Input{source: source}
	in.read(2, maxBatchBytes)
	if in.HasSeveral() {
		onSecond()
		in.read(batchStreams-2, maxBatchBytes)
		sortByAppearance(in.waiting)
	}
	return in
}

// IsEmpty reports whether the input has no stream at all.
func (in *Input) IsEmpty() bool { return in.ended && len(in.waiting) == 0 }

// HasSeveral reports whether the input has more than one stream.
func (in *Input) HasSeveral() bool { return len(in.waiting) > 1 }

// All yields the input's streams, for a caller that does not pair them.
func (in *Input) All() iter.Seq[*diff.Track] {
	return func(yield func(*diff.Track) bool) {
		for !in.IsEmpty() {
			batch := in.waiting
			in.waiting = nil
			for _, track := range batch {
				if !yield(track) {
					return
				}
			}
			in.read(1, maxBatchBytes)
		}
	}
}

func (in *Input) read(maxStreams, maxBytes int) {
	start := len(in.waiting)
	size := 0
	for streams := 0; streams < maxStreams && (size < maxBytes || streams < minBatch); streams++ {
		track, ok := <-in.source
		if !ok {
			in.ended = true
			break
		}
		in.waiting = append(in.waiting, track)
		size += sizeOf(track)
	}
	sortByAppearance(in.waiting[start:])
}

// sortByAppearance orders the streams of each file as they begin. They are read in the order in which they end.
func sortByAppearance(tracks []*diff.Track) {
	for len(tracks) > 0 {
		end := 1
		for end < len(tracks) && tracks[end].Source == tracks[0].Source {
			end++
		}
		slices.SortStableFunc(tracks[:end], func(a, b *diff.Track) int { return cmp.Compare(a.Number, b.Number) })
		tracks = tracks[end:]
	}
}

// Groups reads the inputs to their end, and yields every stream in exactly one group.
// Streams are paired by id, then by their text, and the rest in order.
func Groups(inputs []*Input) iter.Seq[Group] {
	return func(yield func(Group) bool) {
		p := pairer{inputs: inputs}
		for {
			hasEnded := !slices.ContainsFunc(inputs, func(in *Input) bool { return !in.ended })
			batch := p.pairBatch(hasEnded)
			for i, group := range batch {
				batch[i] = Group{} // so that its memory is free once it is compared
				if !yield(group) {
					return
				}
			}
			if hasEnded {
				return
			}
			p.readBatch()
		}
	}
}

type pairer struct {
	inputs []*Input
	open   []*Group // the streams of the first input that still lack a partner
	// overdue holds the streams that have waited for so long that no partner with their id is near.
	overdue map[*diff.Track]bool
}

func (p *pairer) readBatch() {
	var waiting []*diff.Track
	for _, group := range p.open {
		waiting = append(waiting, group.Tracks[0])
	}
	for _, in := range p.inputs {
		waiting = append(waiting, in.waiting...)
	}
	p.overdue = map[*diff.Track]bool{}
	if len(waiting) >= maxSample || sizeOf(waiting...) >= maxBatchBytes {
		for _, track := range waiting {
			p.overdue[track] = true
		}
	}
	// Each batch looks at all that are waiting. It grows with them, so that the whole stays linear.
	streams := max(batchStreams, len(waiting)/4)
	for _, in := range p.inputs {
		in.read(streams, maxBatchBytes*streams/batchStreams)
	}
}

// pairBatch returns the groups that are whole. In the last batch, that is all of them.
func (p *pairer) pairBatch(isLast bool) []Group {
	for _, track := range p.inputs[0].waiting {
		p.open = append(p.open, p.newGroup(0, track))
	}
	p.inputs[0].waiting = nil

	byText := func(t *diff.Track) string {
		if !isLast && !p.overdue[t] {
			return ""
		}
		return textOf(t)
	}
	for column := 1; column < len(p.inputs); column++ {
		p.pair(column, ByID, idOf)
		p.pair(column, ByText, byText)
		if isLast {
			p.pair(column, InOrder, anyStream)
		}
	}
	if isLast {
		p.openLeftovers()
	}

	var whole []Group
	p.open = slices.DeleteFunc(p.open, func(group *Group) bool {
		isWhole := isLast || !slices.Contains(group.Tracks, nil)
		if isWhole {
			whole = append(whole, *group)
		}
		return isWhole
	})
	return whole
}

func (p *pairer) newGroup(column int, track *diff.Track) *Group {
	group := &Group{Tracks: make([]*diff.Track, len(p.inputs))}
	group.Tracks[column] = track
	return group
}

// pair gives the open groups their partners from one input, by one key.
func (p *pairer) pair(column int, method Method, key func(*diff.Track) string) {
	var groups []*Group
	var firsts []*diff.Track
	for _, group := range p.open {
		if group.Tracks[column] == nil {
			groups = append(groups, group)
			firsts = append(firsts, group.Tracks[0])
		}
	}
	in := p.inputs[column]
	var left []*diff.Track
	for _, match := range align.Items(firsts, in.waiting, key) {
		switch {
		case match.A == align.None:
			left = append(left, in.waiting[match.B])
		case match.B != align.None:
			group := groups[match.A]
			group.Tracks[column] = in.waiting[match.B]
			if group.Method == "" || group.Method == ByID || method == InOrder {
				group.Method = method
			}
		}
	}
	in.waiting = left
}

// openLeftovers makes a group of each stream for which the first input has no partner.
func (p *pairer) openLeftovers() {
	for column, in := range p.inputs {
		for _, track := range in.waiting {
			p.open = append(p.open, p.newGroup(column, track))
		}
		in.waiting = nil
	}
}
