package log

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/dialect/partial"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// Echoes finds the chunks that a log prints more than once, so that their text is not doubled.
//
// Mostly two statements print each chunk, and the words before it tell them apart. A chunk that comes again under
// the same words is a true repeat, unless every chunk so far has come twice, as it does with two log handlers.
type Echoes struct {
	// Report takes the finding for a copy, in place of its event.
	Report func(stream.Finding)

	label  string // of the line that is being read
	latest []byte // the latest payload that was passed on
	source string // the label that it came under

	echoedBy []string // the other labels that have printed it since
	copiers  []string // the labels that have ever printed a copy

	pairing  pairing
	latestAt time.Duration

	batches batchFilter
}

// pairing says how far a stream has had each of its chunks twice under one label.
type pairing uint8

const (
	unpaired     pairing = iota
	openingOnce          // only its opening has come
	openingTwice         // which a server may also send
	chunkOnce
	chunkTwice
)

// maxLabels bounds the labels that are remembered, and maxEchoBytes the payload.
const (
	maxLabels    = 16
	maxEchoBytes = 1 << 20
)

// MayDrop reports whether a payload under a label has to be parsed, to see if it is a copy.
func (e *Echoes) MayDrop(label string) bool {
	return label != e.source || e.pairing != unpaired || len(e.batches.copiers) > 0
}

// Remember records a payload that was passed on.
func (e *Echoes) Remember(f *frame.Frame, label string) {
	e.label = label
	data := f.Data
	if e.batches.remember(data, e.label) {
		e.noteStartAgain(f)
	}
	e.source = e.label
	e.echoedBy = e.echoedBy[:0]
	e.latest = e.latest[:0]
	if e.label != "" && len(data) <= maxEchoBytes {
		e.latest = append(e.latest, data...)
	}
}

// Filter takes the next payload, and reports whether it is a copy, and so is to be dropped.
func (e *Echoes) Filter(f *frame.Frame, label string, isMidStream bool) bool {
	e.label = label
	var isCopy bool
	switch {
	case f.Broken || e.label == "":
	case e.isCopyInBatch(f, isMidStream):
		isCopy = true
	case e.label == e.source:
		isCopy = e.isSecondOfPair(f)
	case !slices.Contains(e.echoedBy, e.label):
		isCopy = e.isCopyUnderOtherLabel(f)
	}
	if isCopy {
		return true
	}
	if !isMidStream {
		e.noteOpening(f)
	}
	e.latestAt = f.At
	e.Remember(f, label)
	return false
}

// noteOpening takes a payload that came while no stream was running.
func (e *Echoes) noteOpening(f *frame.Frame) {
	d := dialect.Of(f.JSON)
	if d == nil {
		return
	}
	place := d.Place(f.JSON)
	if place == assemble.Opens && e.label != "" && e.pairing == unpaired {
		e.pairing = openingOnce
	}
	if place == assemble.Opens || place == assemble.MayOpen {
		e.batches.begin(f.Data, e.label)
	}
}

func (e *Echoes) isSecondOfPair(f *frame.Frame) bool {
	if e.pairing == unpaired {
		return false
	}
	same := bytes.Equal(e.latest, f.Data)
	switch {
	case e.pairing == openingOnce && same:
		e.pairing = openingTwice
		if f.At != 0 && f.At == e.latestAt {
			e.noteEcho(f, stream.SeverityNote, "this line is in the log twice")
			return true
		}
	case e.pairing == chunkOnce && same:
		e.pairing = chunkTwice
		e.noteEcho(f, stream.SeverityWarning, "every chunk is in the log twice, by the logger's doing or the server's")
		return true
	case e.pairing == openingTwice || e.pairing == chunkTwice:
		e.pairing = chunkOnce
	default:
		e.pairing = unpaired
	}
	return false
}

func (e *Echoes) isCopyUnderOtherLabel(f *frame.Frame) bool {
	if e.pairing == openingTwice || e.pairing == chunkTwice { // Events of another class may have another label.
		e.pairing = chunkOnce
	} else {
		e.pairing = unpaired
	}
	if len(e.latest) == 0 || len(e.echoedBy) == maxLabels {
		return false
	}

	isCopier := slices.Contains(e.copiers, e.label)
	same := bytes.Equal(e.latest, f.Data)
	altered := false
	if !same && f.JSON.Exists() {
		earlier := fingerprintOf(payload.JSON(e.latest).Value())
		later := fingerprintOf(f.JSON)
		sameStream := earlier.id == later.id || earlier.id == "" || later.id == ""
		alike := sameStream && earlier.event == later.event
		same = alike && earlier.text == later.text && (later.text != "" || maps.Equal(earlier.structure, later.structure))
		altered = alike && isCopier && earlier.text != "" && later.text != ""
	}
	switch {
	case same:
		e.noteEcho(f, stream.SeverityNote, "the log prints each chunk again after "+quoteLabel(e.label))
	case altered:
		e.noteEcho(f, stream.SeverityWarning, "the log's copy of a chunk after "+quoteLabel(e.label)+" has other text")
	default:
		return false
	}
	e.echoedBy = append(e.echoedBy, e.label)
	if !isCopier && len(e.copiers) < maxLabels {
		e.copiers = append(e.copiers, e.label)
	}
	return true
}

func quoteLabel(label string) string { return excerpt.Quote(strings.TrimSpace(label)) }

func (e *Echoes) noteEcho(f *frame.Frame, severity stream.Severity, message string) {
	e.Report(frame.Echoed(f.Position, severity, message))
}

// A fingerprint is what two printings of one chunk share, even if they are of different classes.
type fingerprint struct {
	id        string
	event     string            // its type, in a dialect that has them
	text      string            // what it adds to the output
	structure map[string]string // its indexes, finish reason, counts and so on, by path
}

func fingerprintOf(v payload.Value) fingerprint {
	found := fingerprint{event: chunk.TypeOf(v), structure: map[string]string{}}
	d := dialect.Of(v)
	if d == nil {
		found.text = string(v.Raw())
		return found
	}
	found.id = string(d.ID(v))
	var texts []string
	for place, field := range d.Fields.Walk(v) {
		role := place.Role(field.Kind())
		switch {
		case field.Kind() >= payload.Array || !field.NonEmpty() || place.Varies():
		case role == shape.Content && field.Kind() == payload.String:
			texts = append(texts, field.Str())
		case role == shape.Structure && !partial.IsDefault(field):
			found.structure[field.Path()] = string(field.Raw())
		}
	}
	slices.Sort(texts)
	found.text = strings.Join(slices.Compact(texts), "\x00")
	return found
}
