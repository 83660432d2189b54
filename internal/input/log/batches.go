package log

import (
	"bytes"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

// A batchFilter finds the copies that a log prints some way behind their chunks, as a buffered handler does.
// They show themselves when the first chunk of a running stream comes again.
//
// Under another label, the copies follow the chunks in order and are dropped. Under the same label they cannot be
// told from true repeats, so all is kept and the stream is not complete.
type batchFilter struct {
	first, second []byte // the stream's first two different payloads
	label         string // of the first
	hasFirst      bool   // the first has been passed on
	followsFirst  bool   // the latest payload was the first again, so that the second would be a copy too

	// sizes has the length of each payload that was passed on, which shows whether a copier keeps in step.
	sizes   []int32
	copiers map[string]*copier // by label
}

// A copier is a logging statement that prints the chunks again.
type copier struct {
	next int  // the index in sizes of the payload that it should print next
	lags bool // it began some way behind, and not with a copy right after its chunk
}

// maxLag bounds how many payloads a copier may be behind.
const maxLag = 1 << 16

// begin takes the first payload of a stream, before it is remembered.
func (b *batchFilter) begin(data []byte, label string) {
	b.first = append(b.first[:0], data[:min(len(data), maxEchoBytes)]...)
	b.second = b.second[:0]
	b.label = label
	b.hasFirst = false
	b.followsFirst = false
	for _, c := range b.copiers {
		if c.lags && c.next < len(b.sizes) { // It has yet to finish the stream before.
			return
		}
	}
	const usualPayloads = 32
	b.sizes = slices.Grow(b.sizes[:0], usualPayloads)
	clear(b.copiers)
}

// remember records a payload that was passed on, and reports whether the stream's start has now come twice.
func (b *batchFilter) remember(data []byte, label string) (startsAgain bool) {
	if len(b.first) == 0 {
		return false
	}
	if len(b.sizes) == maxLag {
		b.forgetCopied()
	}
	if len(b.copiers) > 0 && b.copiers[label] != nil {
		b.copiers[label].next = len(b.sizes) + 1
	}
	b.sizes = append(b.sizes, int32(len(data)))

	isFirst := bytes.Equal(data, b.first)
	if len(b.second) == 0 {
		switch {
		case isFirst: // Where every chunk comes twice, the second follows its own first printing.
			b.followsFirst = b.hasFirst
			b.hasFirst = true
		case len(data) <= maxEchoBytes:
			b.second = append(b.second, data...)
		}
		return false
	}
	startsAgain = b.followsFirst && bytes.Equal(data, b.second) && b.hasDistinctStart()
	b.followsFirst = isFirst
	return startsAgain
}

// forgetCopied drops the older half of the sizes.
func (b *batchFilter) forgetCopied() {
	const half = maxLag / 2
	b.sizes = append(b.sizes[:0], b.sizes[half:]...)
	for _, c := range b.copiers {
		c.next = max(c.next-half, 0)
	}
}

// hasDistinctStart reports whether the first two payloads are more than two tokens, which a model may well repeat.
// They are if only the first could open a stream, or if the dialect's chunks carry times or running counts.
func (b *batchFilter) hasDistinctStart() bool {
	second := payload.JSON(b.second).Value()
	d := dialect.Of(second)
	if d == nil {
		return false
	}
	mayBeBareTokens := d.Terminator == assemble.DoneMarker || d.Application
	return d.Place(second) == assemble.Continues || !mayBeBareTokens
}

// isCopyInBatch reports whether a payload is the next that a copier had to print.
func (e *Echoes) isCopyInBatch(f *frame.Frame, isMidStream bool) bool {
	b := &e.batches
	c := b.copiers[e.label]
	if c == nil && isMidStream {
		c = b.newCopier(f, e.label)
	}
	if c == nil || c.next == len(b.sizes) {
		return false
	}
	isInStep := int(b.sizes[c.next]) == len(f.Data)
	isRightBehind := c.next == len(b.sizes)-1
	c.next++
	switch {
	case !c.lags && (isRightBehind || !isInStep): // The whole of the latest payload is there to compare it with.
		c.next = len(b.sizes)
		return false
	case isInStep:
		e.noteEcho(f, stream.SeverityNote, "the log prints the chunks again, in batches, after "+quoteLabel(e.label))
	default:
		e.noteEcho(f, stream.SeverityError,
			"the log prints chunks again in batches after "+quoteLabel(e.label)+", and they do not match the others")
	}
	return true
}

// newCopier returns a copier if a payload is the first of the running stream, under another label. Otherwise it is nil.
func (b *batchFilter) newCopier(f *frame.Frame, label string) *copier {
	if label == b.label || len(b.first) == 0 || len(b.copiers) == maxLabels {
		return nil
	}
	if !bytes.Equal(b.first, f.Data) {
		return nil
	}
	if b.copiers == nil {
		b.copiers = map[string]*copier{}
	}
	b.copiers[label] = &copier{lags: len(b.sizes) > 1}
	return b.copiers[label]
}

// noteStartAgain reports that a stream's first chunks have come a second time, and have been read.
func (e *Echoes) noteStartAgain(f *frame.Frame) {
	const message = "the stream's first chunks come again, from the logger or the server, so text may be doubled"
	fault := frame.Echoed(f.Position, stream.SeverityError, message)
	fault.Repair = ""
	e.Report(fault)
}
