package source

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/provider"
)

// A selection stands between the reader of one input and its visitor.
// It numbers the streams within the run, and passes on those that --stream picks.
type selection struct {
	visitor      Visitor
	wanted       string // the value of --stream
	numbersLater bool

	// satisfied says that the wanted stream has been passed on, and that there can be no other.
	satisfied bool
	numbered  map[*stream.Stream]bool // the open streams that have their number within the run

	// An input whose only stream is a failed exchange can end in an error instead. That is not known
	// until the input ends, so such a stream is held back if it is the first.
	holdsRefusal, holdsMissing bool
	held                       *stream.Stream
}

func (in *Input) newSelection(v Visitor) *selection {
	isNamed := in.Folder == ""
	keepsRefusal := v.KeepRefusal || (v.KeepRecordedRefusal && in.Request == nil)
	// To pick a stream, its number must be known.
	if v.NumbersLater && in.config.Stream == "" {
		in.lateNumbering = v.Numbering
	}
	return &selection{
		numbersLater: in.lateNumbering != nil,
		visitor:      v,
		wanted:       in.config.Stream,
		numbered:     map[*stream.Stream]bool{},
		holdsRefusal: isNamed && !keepsRefusal,
		holdsMissing: isNamed,
	}
}

func (p *selection) observer() stream.Observer {
	observer := stream.Observer{Stream: p.onStream}
	if p.visitor.Event != nil {
		observer.Event = p.onEvent
	}
	return observer
}

func (p *selection) number(s *stream.Stream) {
	p.visitor.Numbering.count(s)
	if !p.numbersLater {
		p.visitor.Numbering.assign(s)
	}
}

func (p *selection) onEvent(s *stream.Stream, e *stream.Event) {
	if !p.numbered[s] {
		p.numbered[s] = true
		p.number(s)
	}
	if p.wants(s) {
		p.visitor.Event(s, e)
	}
}

func (p *selection) onStream(s *stream.Stream) {
	if !p.numbered[s] {
		p.number(s)
	}
	delete(p.numbered, s)
	if !p.wants(s) {
		return
	}
	// In a log with fields, a later stream may have the number as its request id.
	p.satisfied = p.wanted == strconv.Itoa(s.Number) && len(s.Fields) == 0

	if p.held != nil {
		p.visitor.Stream(p.held)
		p.held = nil
	}
	if (p.holdsRefusal && s.Refused()) || (p.holdsMissing && assemble.IsMissing(s)) {
		p.held = s
	} else {
		p.visitor.Stream(s)
	}
	p.holdsRefusal = false
	p.holdsMissing = false
}

// addMissing reports that the input should have held a stream, and holds what the hint says instead.
func (p *selection) addMissing(source, hint string) {
	s := &stream.Stream{Source: source, Number: 1, Exchange: new(stream.Exchange)}
	assemble.MarkMissing(s, 1, hint)
	p.onStream(s)
}

// failure returns the error of an input that held nothing but one failed exchange.
func (p *selection) failure() error {
	if p.held == nil {
		return nil
	}
	message := p.held.Findings[0].Message
	if hint := provider.KeyHint(p.held); hint != "" {
		message += "; " + hint
	}
	return errors.New(message)
}

// wants reports whether --stream picks s: by its number, its id, its request id, or NAME=VALUE of a log field.
func (p *selection) wants(s *stream.Stream) bool {
	if p.wanted == "" || p.wanted == s.ID || p.wanted == strconv.Itoa(s.Number) {
		return true
	}
	_, err := strconv.Atoi(p.wanted)
	isNumber := err == nil
	for name, value := range s.Fields {
		// Many fields are small numbers, such as a status, and would be taken for the number of a stream.
		mayMatchAlone := !isNumber || NamesRequestID(name)
		if (mayMatchAlone && p.wanted == value) || p.wanted == name+"="+value {
			return true
		}
	}
	for name, value := range s.Exchange.Header {
		if p.wanted == value && NamesRequestID(name) {
			return true
		}
	}
	return false
}

// NamesRequestID reports whether a field or header is one such as request_id, reqId or x-trace-id.
func NamesRequestID(name string) bool {
	words := strings.NewReplacer("_", "", "-", "", ".", "").Replace(strings.ToLower(name))
	endings := []string{"requestid", "reqid", "traceid", "correlationid", "callid"}
	endsName := func(ending string) bool { return strings.HasSuffix(words, ending) }
	return slices.ContainsFunc(endings, endsName) || slices.Contains([]string{"rid", "req", "request"}, words)
}
