package input

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

// An echoFilter finds the chunks that a log prints more than once, so that their text is not doubled.
//
// Mostly two statements print each chunk, and the words before it tell them apart. A chunk that comes again under
// the same words is a true repeat, unless every chunk so far has come twice, as it does with two log handlers.
type echoFilter struct {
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

// mostLabels bounds the labels that are remembered, and longestEcho the payload.
const (
	mostLabels  = 16
	longestEcho = 1 << 20
)

// mayDrop reports whether the next payload has to be parsed, to see if it is a copy.
func (e *echoFilter) mayDrop() bool {
	return e.label != e.source || e.pairing != unpaired || len(e.batches.copiers) > 0
}

// remember records a payload that was passed on.
func (t *text) remember(f *frame.Frame) {
	e := &t.echoes
	data := f.Data
	if e.batches.remember(data, e.label) {
		t.noteStartAgain(f)
	}
	e.source = e.label
	e.echoedBy = e.echoedBy[:0]
	e.latest = e.latest[:0]
	if e.label != "" && len(data) <= longestEcho {
		e.latest = append(e.latest, data...)
	}
}

// isEcho reports whether a payload is a copy of the one before, and is to be dropped.
func (t *text) isEcho(f *frame.Frame) bool {
	e := &t.echoes
	var isCopy bool
	switch {
	case f.Broken || e.label == "":
	case t.isCopyInBatch(f):
		isCopy = true
	case e.label == e.source:
		isCopy = t.isSecondOfPair(f)
	case !slices.Contains(e.echoedBy, e.label):
		isCopy = t.isCopyUnderOtherLabel(f)
	}
	if isCopy {
		return true
	}
	if !t.link.conn.MidStream() {
		e.noteOpening(f)
	}
	e.latestAt = f.At
	t.remember(f)
	return false
}

// noteOpening takes a payload that came while no stream was running.
func (e *echoFilter) noteOpening(f *frame.Frame) {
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

func (t *text) isSecondOfPair(f *frame.Frame) bool {
	e := &t.echoes
	if e.pairing == unpaired {
		return false
	}
	same := bytes.Equal(e.latest, f.Data)
	switch {
	case e.pairing == openingOnce && same:
		e.pairing = openingTwice
		if f.At != 0 && f.At == e.latestAt {
			t.noteEcho(f, stream.SeverityNote, "this line is in the log twice")
			return true
		}
	case e.pairing == chunkOnce && same:
		e.pairing = chunkTwice
		t.noteEcho(f, stream.SeverityWarning, "every chunk is in the log twice, by the logger's doing or the server's")
		return true
	case e.pairing == openingTwice || e.pairing == chunkTwice:
		e.pairing = chunkOnce
	default:
		e.pairing = unpaired
	}
	return false
}

func (t *text) isCopyUnderOtherLabel(f *frame.Frame) bool {
	e := &t.echoes
	if e.pairing == openingTwice || e.pairing == chunkTwice { // Events of another class may have another label.
		e.pairing = chunkOnce
	} else {
		e.pairing = unpaired
	}
	if len(e.latest) == 0 || len(e.echoedBy) == mostLabels {
		return false
	}

	isCopier := slices.Contains(e.copiers, e.label)
	same := bytes.Equal(e.latest, f.Data)
	altered := false
	if !same && f.JSON.Exists() {
		earlier := gistOf(payload.JSON(e.latest).Value())
		later := gistOf(f.JSON)
		sameStream := earlier.id == later.id || earlier.id == "" || later.id == ""
		alike := sameStream && earlier.event == later.event
		same = alike && earlier.text == later.text && (earlier.place == later.place || later.text != "")
		altered = alike && isCopier && earlier.text != "" && later.text != ""
	}
	switch {
	case same:
		t.noteEcho(f, stream.SeverityNote, "the log prints each chunk again after "+quoteLabel(e.label))
	case altered:
		t.noteEcho(f, stream.SeverityWarning, "the log's copy of a chunk after "+quoteLabel(e.label)+" has other text")
	default:
		return false
	}
	e.echoedBy = append(e.echoedBy, e.label)
	if !isCopier && len(e.copiers) < mostLabels {
		e.copiers = append(e.copiers, e.label)
	}
	return true
}

func quoteLabel(label string) string { return excerpt.Quote(strings.TrimSpace(label)) }

// noteEcho reports a copy in place of its event.
func (t *text) noteEcho(f *frame.Frame, severity stream.Severity, message string) {
	t.addFault(frame.Echoed(f.Position, severity, message))
}

// addFault gives the current stream a finding. After an error, the stream cannot be complete.
func (t *text) addFault(fault stream.Finding) {
	f := &frame.Frame{
		Event:  stream.Event{Position: fault.Position, Form: stream.Blank},
		Faults: []stream.Finding{fault},
	}
	if fault.Severity == stream.SeverityError {
		f.Lacks = stream.HasAllEvents
	}
	t.link.conn.Add(f)
}

// A gist is what two printings of one chunk share, even if they are of different classes.
type gist struct {
	id    string
	event string // its type and its number, in a dialect that has them
	text  string // what it adds to the output
	place string // its indexes and finish reason
}

func gistOf(v payload.Value) gist {
	var text, place []string
	var collect func(payload.Value)
	collect = func(v payload.Value) {
		for member := range v.Children() {
			if member.Kind() >= payload.Array {
				collect(member)
				continue
			}
			switch string(member.Key()) {
			case "content", "text", "delta", "response", "refusal", "reasoning", "reasoning_content", "thinking",
				"name", "arguments", "partial_json":
				if len(member.Bytes()) > 0 {
					text = append(text, member.Str())
				}
			case "index", "finish_reason", "finishReason", "total_tokens":
				if member.NonEmpty() {
					place = append(place, string(member.Raw()))
				}
			}
		}
	}
	collect(v)
	slices.Sort(text)
	slices.Sort(place)
	return gist{
		id:    v.Get("id").Str(),
		event: v.Get("type").Str() + string(v.Get("sequence_number").Raw()),
		text:  strings.Join(slices.Compact(text), "\x00"),
		place: strings.Join(place, " "),
	}
}
