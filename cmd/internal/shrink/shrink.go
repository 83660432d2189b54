// Package shrink makes the smallest input that shows a finding, with nothing private in it.
//
// It knows no dialect and no rule. It tries a change, reads the result as validate would, and keeps the change if the
// finding is still there and no new error is. It leaves out exchanges, calls, events, and parts of requests and heads.
// Then it cuts long texts short, and replaces by a placeholder each word that is not the protocol's declared structure.
// docs/shrink.md has the details.
package shrink

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/redact"
)

// Options say how to shrink.
type Options struct {
	// KeepText turns scrubbing off.
	KeepText bool
	// Pasteable asks for a result that survives a code block, which keeps neither odd bytes nor blank lines at its end.
	Pasteable bool
	// File, if set, returns the input that holds the finding. It is needed for a finding about how that was saved.
	File func() ([]byte, error)
}

// A Result is a small input that shows the finding.
type Result struct {
	Text      []byte
	IsCapture bool // otherwise it is a response's body, or a request

	// Finding is the finding as it is in Text, so it quotes nothing private. Others are the rest of Text's.
	Finding stream.Finding
	Others  stream.Findings
	Dialect stream.Dialect

	// IsPair says that the text is a non-streaming response and a stream, which the finding compares.
	IsPair bool
	// Hop is nil unless there were two inputs, and both carry the reply.
	Hop *Hop
	// IsUnpaired says that there were two inputs, and only one carries the reply.
	IsUnpaired bool

	Before, After Size
	// IsReduced says that something was left out, if only of an event.
	IsReduced bool
	// GaveUp says that the search was cut short, so there may be a smaller result.
	GaveUp     bool
	IsScrubbed bool
	// Stayed lists the text that could not be scrubbed, because the finding rests on it.
	Stayed []Remnant
}

// A Size counts the parts of an input.
type Size struct {
	Exchanges, Events, RequestBytes int
}

// ErrNotShown says that the finding cannot be made to appear outside its input.
var ErrNotShown = errors.New("the finding does not appear when its stream is read alone")

// A shrinker holds the smallest test case so far.
type shrinker struct {
	oracle
	options Options

	best    testCase
	verdict verdict // on best

	// workLimit bounds the search for what can be left out. It does not bound scrubbing.
	workLimit int
	gaveUp    bool
}

// The search may read this much, and then this many times the input. An input of which little can be left out would
// otherwise take time in the square of its size.
const (
	minWork      = 32 << 20
	workPerInput = 100
)

// Shrink returns the smallest input that shows the collector's finding, of which there must be one.
func (c *Collector) Shrink(ctx context.Context, options Options) (*Result, error) {
	s := &shrinker{options: options, oracle: oracle{
		ctx:             ctx,
		checker:         c.checker,
		target:          c.target,
		allowed:         severities{},
		allowedUpstream: severities{},
		anchor:          anyEvent,
	}}
	if err := s.begin(); err != nil {
		return nil, err
	}

	hop := c.target.hop()
	if hop != nil && !hop.FromHasIt {
		s.addUpstream(c.target.partner)
	}
	s.workLimit = minWork + workPerInput*s.work

	before := s.best.size()
	bodyBytes := s.best.last().bodyBytes()
	s.reduce()
	isReduced := s.best.size() != before || s.best.last().bodyBytes() < bodyBytes
	var stayed []Remnant
	if s.options.KeepText {
		s.best = s.best.withEach(removeKeys)
		s.verdict = s.judge(s.best)
	} else {
		s.shortenTexts()
		stayed = s.scrub()
	}
	after := s.best.size()
	if s.best.hasUpstream {
		if err := s.writeSides(hop); err != nil {
			return nil, err
		}
	}
	text, err := s.written()
	if err := errors.Join(err, s.err); err != nil {
		return nil, err
	}
	if !s.verdict.isShown {
		return nil, ErrNotShown
	}
	finding := s.verdict.finding
	return &Result{
		Text:       text,
		IsCapture:  !s.best.isBare && !s.best.last().isRequestOnly(),
		Finding:    finding,
		Others:     slices.DeleteFunc(s.verdict.all, func(f stream.Finding) bool { return f.Rule == finding.Rule }),
		Dialect:    c.target.dialect,
		Before:     before,
		After:      after,
		IsUnpaired: hop == nil && c.upstream != nil,
		Hop:        hop,
		IsReduced:  isReduced,
		IsPair:     c.target.compare != nil,
		GaveUp:     s.gaveUp,
		IsScrubbed: !s.options.KeepText,
		Stayed:     stayed,
	}, nil
}

// try keeps a test case if it passes a test, and reports whether it did.
func (s *shrinker) try(candidate testCase, passes test) bool {
	v := s.judge(candidate)
	if !passes(v) {
		return false
	}
	s.best = candidate
	s.verdict = v
	return true
}

// begin finds the simplest form that shows the finding.
func (s *shrinker) begin() error {
	s.allowed.add(s.target.others)
	// A form that has less evidence than the input may word the finding in another way, and is the second choice.
	isShown := s.tryForms(sameFault(verdict{finding: s.target.finding})) || s.tryForms(shown)
	if !isShown && s.options.File != nil {
		file, err := s.options.File()
		if err != nil {
			return err
		}
		lines := linesOf(file, dialect.Protocols.Named(s.target.dialect))
		s.options.KeepText = false // as nothing has taken the credentials out of these lines
		s.allowed.add(s.judge(lines).all)
		isShown = s.try(lines, shown)
	}
	switch {
	case s.err != nil:
		return s.err
	case !isShown:
		return ErrNotShown
	}

	s.anchor = s.verdict.event
	return nil
}

// tryForms tries the finding's own exchange in each form, and then with more and more of the turns before it.
func (s *shrinker) tryForms(passes test) bool {
	turns := s.target.conversation
	alone := turns.last(1)
	forms := []testCase{alone, alone.withEach(moveToProvider)}
	if !alone.last().isBinary && alone.last().status < http.StatusBadRequest {
		forms = slices.Insert(forms, 0, testCase{exchanges: alone.exchanges, isBare: true})
	}
	for _, form := range forms {
		if s.try(form, passes) {
			return true
		}
	}
	for n := 1; n < len(turns.turns); {
		n *= 2
		recent := turns.last(n)
		s.allowed.add(s.judge(recent).all) // the faults of earlier turns are not new
		if s.try(recent, passes) {
			return true
		}
	}
	return false
}

// reduce leaves out all that the finding does not need, the largest parts first.
func (s *shrinker) reduce() {
	s.dropExchanges()
	if !s.best.isBare {
		withoutRequests := s.best.withEach(func(e *exchange) { e.request = nil })
		s.try(withoutRequests, sameAndQuiet(s.verdict))
	}
	if s.best.size().RequestBytes > s.best.last().bodyBytes() { // each try of an event reads them all again
		s.reduceLists()
	}
	switch {
	case s.best.hasUpstream:
		s.dropRows()
	case s.target.compare != nil:
		if !s.options.KeepText {
			s.dropSharedOutput()
		}
	default:
		for i := range s.best.exchanges {
			s.dropEvents(i)
		}
	}
	if s.best.hasRequests() {
		s.reduceRequests()
		s.dropExchanges() // which the requests may have been all that needed
	}
	if !s.best.isBare {
		s.reduceHeads()
	}
}

// written returns the best test case in the form that the options ask for.
func (s *shrinker) written() ([]byte, error) {
	text, err := s.best.bytes()
	if err != nil || !s.options.Pasteable || !s.best.isBare {
		return text, err
	}
	pasted := withOneNewline(text)
	v := s.judgeText(s.best, pasted)
	if isEasyToPaste(text) && noNoisier(s.verdict)(v) {
		s.verdict = v
		return pasted, nil
	}

	// A capture escapes every byte. Its head is made up, since that of the input has not been scrubbed.
	made := s.best.last().withPublicHead()
	if s.try(testCase{exchanges: []exchange{made}}, shown) {
		return s.best.bytes()
	}
	return text, nil
}

// removeKeys removes the credentials in an exchange's errors and vendor fields, as a capture's recorder does.
func removeKeys(e *exchange) {
	e.events = slices.Clone(e.events)
	for i, each := range e.events {
		filter := redact.NewFilter(&stream.Exchange{Status: e.status}, dialect.Protocols)
		e.events[i].data = nil
		for _, read := range append(filter.Write(0, each.data), filter.Close()...) {
			e.events[i].data = append(e.events[i].data, read.Data...)
		}
	}
}

// withOneNewline ends a text as a code block does.
func withOneNewline(text []byte) []byte {
	return slices.Concat(bytes.TrimRight(text, "\n"), []byte("\n"))
}

func isEasyToPaste(text []byte) bool {
	const byteOrderMark = '\ufeff'
	isOdd := func(r rune) bool { return (r < ' ' && r != '\n') || r == byteOrderMark }
	return utf8.Valid(text) && !bytes.ContainsFunc(text, isOdd)
}
