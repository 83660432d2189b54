package shrink

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/align"
)

// Two inputs may be the two sides of a gateway. If only the second has the finding, the result shows both. They lose
// the same output, and share their placeholders, so what still differs is the gateway's doing.

// A Hop is the step between two inputs that carry the same reply.
type Hop struct {
	From, To string // the inputs' names
	// FromHasIt and ToHasIt say which of them has the finding.
	FromHasIt, ToHasIt bool
	// Upstream is the first input's side, if the result shows it apart from its text.
	Upstream        []byte
	UpstreamDialect stream.Dialect
	// IsShown says that the result holds both sides.
	IsShown bool
}

// A side is a stream of one of two inputs.
type side struct {
	source, id string
	dialect    stream.Dialect
	exchange   exchange
	findings   stream.Findings
}

// maxUpstreamBytes bounds what is kept of the first of two inputs.
const maxUpstreamBytes = 64 << 20

// upstreamSides holds the streams of the first of two inputs.
type upstreamSides struct {
	inOrder []*side
	byID    map[string]*side
	bytes   int
}

func (u *upstreamSides) add(s *side) {
	u.bytes += s.exchange.bodyBytes() + len(s.exchange.request)
	if u.bytes > maxUpstreamBytes {
		return
	}
	u.inOrder = append(u.inOrder, s)
	if u.byID[s.id] == nil && s.id != "" {
		u.byID[s.id] = s
	}
}

// minShared is the least share of the shorter output that two streams have in common if they are one reply.
// A gateway may leave out all of the reasoning.
const minShared = 0.7

// partnerOf returns the stream that carries the same reply as one of the second input, or nil. It has the same id,
// or else stands at the same place and says nearly the same.
func (u *upstreamSides) partnerOf(s *side, place int) *side {
	if partner := u.byID[s.id]; partner != nil {
		return partner
	}
	if place >= len(u.inOrder) {
		return nil
	}
	a := u.inOrder[place].exchange.output()
	b := s.exchange.output()
	shared := align.SharedBytes(a, b)
	if shared == 0 || float64(shared) < minShared*float64(min(len(a), len(b))) {
		return nil
	}
	return u.inOrder[place]
}

func (e exchange) output() []byte {
	var output []byte
	for _, each := range e.events {
		output = append(output, each.output...)
	}
	return output
}

// addUpstream puts the first input's side before the one with the finding, unless that needs earlier turns.
func (s *shrinker) addUpstream(upstream *side) {
	if len(s.best.exchanges) > 1 || s.best.isFile {
		return
	}
	s.allowedUpstream.add(upstream.findings)
	sides := testCase{exchanges: []exchange{upstream.exchange, s.best.last()}, hasUpstream: true}
	findRequestFields(&sides.exchanges[0])
	sides.isBare = s.best.isBare && !upstream.exchange.isBinary
	s.try(sides, shown)
}

// side returns one exchange as a test case of its own.
func (t testCase) side(index int) testCase {
	return testCase{exchanges: t.exchanges[index : index+1], isBare: t.isBare}
}

// dropRows leaves out the events that stand for each other on the two sides.
func (s *shrinker) dropRows() {
	passes := sameAndQuiet(s.verdict)
	s.briefly(func() { s.dropGroups(byJSONField(s.best.rows()), passes) })
	s.dropGroups(s.best.rows(), passes)
}

// rows groups the events of the two sides as diff aligns them. Each comment is a group of its own.
func (t testCase) rows() []group {
	var tracks [2]*diff.Track
	var payloads [2][]group
	var comments []group
	for i := range tracks {
		text, _ := t.side(i).bytes() // it has been written once already
		read, _ := diff.Read(bytes.NewReader(text), inspect.Options{})
		if len(read) != 1 {
			return nil
		}
		tracks[i] = read[0]
		for n, single := range t.singleEvents(i) {
			if t.exchanges[i].events[n].isComment {
				comments = append(comments, single)
			} else {
				payloads[i] = append(payloads[i], single)
			}
		}
	}
	var rows []group
	for _, row := range diff.Compare(diff.Pair{A: tracks[0], B: tracks[1]}, diff.Options{}).Rows {
		var joined group
		for i, chunks := range [][]*diff.Chunk{row.A, row.B} {
			for _, chunk := range chunks {
				if 0 < chunk.Number && chunk.Number <= len(payloads[i]) {
					single := payloads[i][chunk.Number-1]
					joined = group{append(joined.events, single.events...), cmp.Or(joined.output, single.output)}
				}
			}
		}
		rows = append(rows, joined)
	}
	return append(rows, comments...)
}

// writeSides completes the hop, and leaves as the best test case the one that is to be the result's text: for a
// report to paste, the side with the finding, and otherwise one capture of both.
func (s *shrinker) writeSides(hop *Hop) error {
	sides := s.best
	captured := testCase{exchanges: slices.Clone(sides.exchanges)}
	if sides.isBare {
		captured = captured.withEach(func(e *exchange) { *e = e.withPublicHead() })
	}
	if !s.options.Pasteable {
		s.allowed.add(s.judge(captured.side(0)).all)
		hop.IsShown = s.try(captured, shown)
		if !hop.IsShown {
			s.try(sides.side(1), shown)
		}
		return nil
	}
	s.try(sides.side(1), shown)
	text, err := sides.side(0).bytes()
	if !isEasyToPaste(text) {
		text, err = captured.side(0).bytes()
	}
	hop.Upstream = withOneNewline(text)
	hop.IsShown = true
	return err
}
