package assemble

import (
	"bytes"
	"hash/maphash"
	"slices"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// EventDuplicated is the rule for an event that comes twice, with a value that is never the same in two events.
var EventDuplicated = &stream.Rule{
	ID:       "event-duplicated",
	Severity: stream.SeverityError,
	Blame:    stream.ServerOrCapture,
	Summary:  "An event comes twice, so its output does too",
	Advice: "Look for a proxy that writes a buffer again, or a logger with two handlers. The model did not repeat " +
		"itself: the random padding, or the time to the microsecond, is the same too.",
	Basis: "Two events are the same in every byte, though one of their fields differs in all the others",
}

// duplicateWindow is how many events back the first of two equal ones is looked for.
const duplicateWindow = 16

var duplicateSeed = maphash.MakeSeed()

// duplicates finds an event that has come before, in a stream whose events have a field that is declared as unique.
// Recorders blank such fields and some clocks are coarse, so it also watches whether the field is unique in fact.
type duplicates struct {
	hashes [duplicateWindow]uint64
	places [duplicateWindow]stream.Position
	events int

	value     []byte // of the unique field, in the latest event that was parsed
	valueHash uint64 // of that event
	varies    bool   // two events had different values
	collides  bool   // two different events had the same

	finding stream.Finding
}

// watchDuplicates is called for each event of a known dialect. On the fast path its JSON has not been parsed.
func (b *Builder) watchDuplicates(e *stream.Event, hasOutput bool) {
	name := b.dialect.Fields.Unique()
	if name == "" {
		return
	}
	value := e.JSON.Get(name).Bytes()
	if b.duplicates == nil {
		if len(value) == 0 {
			return
		}
		b.duplicates = new(duplicates)
	}
	d := b.duplicates
	if d.collides || e.Broken {
		return
	}
	hash := maphash.Bytes(duplicateSeed, e.Data)
	d.watchValue(value, hash)
	if i := slices.Index(d.hashes[:], hash); i >= 0 && hasOutput {
		d.noteRepeat(e, name, d.places[i])
	}
	d.hashes[d.events%duplicateWindow] = hash
	d.places[d.events%duplicateWindow] = e.Position
	d.events++
}

func (d *duplicates) watchValue(value []byte, hash uint64) {
	if len(value) == 0 {
		return
	}
	if !bytes.Equal(value, d.value) {
		d.varies = len(d.value) > 0
		d.value = append(d.value[:0], value...)
	} else if hash != d.valueHash && isUnlikelyTwice(value) {
		d.collides = true
	}
	d.valueHash = hash
}

func (d *duplicates) noteRepeat(e *stream.Event, name string, firstAt stream.Position) {
	value := payload.JSON(e.Data).Value().Get(name).Bytes()
	switch {
	case !isUnlikelyTwice(value):
	case d.finding.Rule != nil:
		d.finding.Count++
	default:
		message := "the event" + OnLine(firstAt) + " comes again, with the same " + name + ", " + excerpt.Quote(value)
		d.finding = EventDuplicated.At(e.Position, message)
		d.finding.Related = []stream.Related{Earlier(firstAt, "the first")}
	}
}

// isUnlikelyTwice reports whether a value is a time finer than a millisecond, or padding of enough different bytes.
func isUnlikelyTwice(value []byte) bool {
	const minDistinctBytes = 4
	if at, err := time.Parse(time.RFC3339Nano, string(value)); err == nil {
		return at.Nanosecond()%int(time.Millisecond) != 0
	}
	return len(slices.Compact(slices.Sorted(slices.Values(value)))) >= minDistinctBytes
}

func (b *Builder) reportDuplicates() {
	if d := b.duplicates; d != nil && d.finding.Rule != nil && d.varies && !d.collides {
		b.Report(d.finding)
	}
}
