// Package shrink makes the smallest input that shows a finding, with nothing private in it.
//
// It knows no dialect and no rule. It tries a change, reads the result as validate would, and keeps the change if the
// finding is still there and no new error is. It leaves out exchanges, events, and parts of requests and heads. Then it
// cuts long texts short, and replaces each private word by a placeholder. docs/shrink.md has the details.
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
	IsCapture bool // otherwise it is a body

	// Finding is the finding as it is in Text, so it quotes nothing private. Others are the rest of Text's.
	Finding stream.Finding
	Others  stream.Findings
	Dialect stream.Dialect

	Before, After Size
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

// A shrinker holds the smallest specimen so far.
type shrinker struct {
	oracle
	options Options

	best    specimen
	verdict verdict // on best

	// workLimit bounds the search for what can be left out. It does not bound scrubbing.
	workLimit int
	gaveUp    bool
}

// The search may read this much, and then this many times the input. An input of which little can be left out would
// otherwise take time in the square of its size.
const (
	leastWork    = 256 << 20
	workPerInput = 30
)

// Shrink returns the smallest input that shows the collector's finding, of which there must be one.
func (c *Collector) Shrink(ctx context.Context, options Options) (*Result, error) {
	s := &shrinker{options: options, oracle: oracle{
		ctx:     ctx,
		checker: c.checker,
		target:  c.target,
		allowed: map[*stream.Rule]stream.Severity{},
		anchor:  anyEvent,
	}}
	before, err := s.begin()
	if err != nil {
		return nil, err
	}

	s.reduce()
	var stayed []Remnant
	if s.options.KeepText {
		s.try(s.best.withTexts(withoutKeys), func(verdict) bool { return true })
	} else {
		s.shortenTexts()
		stayed = s.scrub()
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
		IsCapture:  !s.best.isBare,
		Finding:    finding,
		Others:     slices.DeleteFunc(s.verdict.all, func(f stream.Finding) bool { return f.Rule == finding.Rule }),
		Dialect:    c.target.dialect,
		Before:     before,
		After:      s.best.size(),
		GaveUp:     s.gaveUp,
		IsScrubbed: !s.options.KeepText,
		Stayed:     stayed,
	}, nil
}

// try keeps a specimen if it passes a test, and reports whether it did.
func (s *shrinker) try(candidate specimen, passes test) bool {
	v := s.judge(candidate)
	if !passes(v) {
		return false
	}
	s.best = candidate
	s.verdict = v
	return true
}

// begin finds the simplest form that shows the finding, and returns the size of the input.
func (s *shrinker) begin() (Size, error) {
	s.allow(s.target.others)
	whole := specimen{exchanges: s.target.exchanges}
	alone := specimen{exchanges: []exchange{whole.last()}}
	bare := specimen{exchanges: alone.exchanges, isBare: true}
	forms := []specimen{alone, alone.withEach(moveToProvider)}
	if !whole.last().isBinary && whole.last().status < http.StatusBadRequest {
		forms = slices.Insert(forms, 0, bare)
	}
	before := alone.size()
	isShown := slices.ContainsFunc(forms, func(form specimen) bool { return s.try(form, shown) })

	if !isShown && len(whole.exchanges) > 1 {
		s.allow(s.judge(whole).all) // the faults of earlier turns are not new
		before = whole.size()
		isShown = s.try(whole, shown)
	}
	if !isShown && s.options.File != nil {
		file, err := s.options.File()
		if err != nil {
			return Size{}, err
		}
		lines := linesOf(file)
		s.options.KeepText = false // as nothing has taken the credentials out of these lines
		s.allow(s.judge(lines).all)
		before = lines.size()
		isShown = s.try(lines, shown)
	}
	switch {
	case s.err != nil:
		return Size{}, s.err
	case !isShown:
		return Size{}, ErrNotShown
	}

	s.anchor = s.verdict.event
	s.workLimit = leastWork + workPerInput*s.work
	return before, nil
}

// reduce leaves out all that the finding does not need, the largest parts first.
func (s *shrinker) reduce() {
	s.dropExchanges()
	if !s.best.isBare {
		s.try(s.best.withEach(func(e *exchange) { e.request = nil }), noNoisier(s.verdict))
	}
	for i := range s.best.exchanges {
		s.dropEvents(i)
	}
	if !s.best.isBare {
		s.reduceRequests()
		s.dropExchanges() // which the requests may have been all that needed
		s.reduceHeads()
	}
}

// written returns the best specimen in the form that the options ask for.
func (s *shrinker) written() ([]byte, error) {
	text, err := s.best.bytes()
	if err != nil || !s.options.Pasteable || !s.best.isBare {
		return text, err
	}
	pasted := slices.Concat(bytes.TrimRight(text, "\n"), []byte("\n"))
	isPlain := utf8.Valid(text) && !bytes.ContainsFunc(text, isHardToPaste)
	v := s.judgeText(s.best, pasted)
	if isPlain && noNoisier(s.verdict)(v) {
		s.verdict = v
		return pasted, nil
	}

	// A capture escapes every byte. Its head is made up, since that of the input has not been scrubbed.
	made := s.best.last().withPublicHead()
	if s.try(specimen{exchanges: []exchange{made}}, shown) {
		return s.best.bytes()
	}
	return text, nil
}

// withoutKeys removes the credentials in an event's errors and vendor members, as a capture's recorder does.
func withoutKeys(text []byte) []byte {
	filter := redact.NewFilter(new(stream.Exchange), dialect.Protocols)
	var cleaned []byte
	for _, read := range append(filter.Write(0, text), filter.Close()...) {
		cleaned = append(cleaned, read.Data...)
	}
	return cleaned
}

func isHardToPaste(r rune) bool {
	const byteOrderMark = '\ufeff'
	return (r < ' ' && r != '\n') || r == byteOrderMark
}
