package shrink

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"sync"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

// An oracle says whether a test case still shows the finding, by reading it as validate would read the result.
type oracle struct {
	ctx     context.Context
	checker *validate.Checker
	target  *target
	// The findings that the input had are allowed in the result.
	allowed, allowedUpstream severities
	// anchor is the event that the finding must stay on. Otherwise shrinking could make the same fault in a healthy
	// place, say by dropping a piece of another call's arguments, and then drop the real one.
	anchor int

	work int // bytes read so far
	err  error
}

// A verdict is what reading a test case found.
type verdict struct {
	isShown     bool // the finding is there as it was, and there is no new error
	finding     stream.Finding
	event       int // that the finding is on
	hasNewError bool
	newWarnings int
	all         stream.Findings
}

// anyEvent is the anchor until it is known.
const anyEvent = -2

func (o *oracle) judge(s testCase) verdict {
	if s.hasUpstream {
		return o.judgeSides(s)
	}
	text, err := s.bytes()
	if o.err == nil {
		o.err = err
	}
	if o.err == nil {
		o.err = o.ctx.Err()
	}
	if o.err != nil {
		return verdict{}
	}
	return o.judgeText(s, text)
}

// judgeSides also wants the upstream side to be free of the finding, and of new errors.
func (o *oracle) judgeSides(s testCase) verdict {
	v := o.judge(s.side(1))
	if !v.isShown || len(s.exchanges[0].events) == 0 {
		return verdict{}
	}
	for _, f := range o.judge(s.side(0)).all {
		v.hasNewError = v.hasNewError || f.Rule == o.target.finding.Rule
		v.count(f, o.allowedUpstream)
	}
	v.isShown = !v.hasNewError
	return v
}

func (o *oracle) judgeText(s testCase, text []byte) verdict {
	o.work += len(text)
	// What cannot be read gives fewer streams or none, and so does not show the finding.
	streams, _ := inspect.ReadAll(bytes.NewReader(text), inspect.Options{})

	var v verdict
	history := o.checker.NewHistory()
	for i, each := range streams {
		mayHoldTarget := each.Dialect == o.target.dialect && (s.isBare || i == len(streams)-1)
		found := history.Check(each).Findings
		if o.target.compare != nil && i == 1 {
			found = slices.Concat(found, o.target.compare(streams[0], each))
		}
		for _, f := range found {
			v.all = append(v.all, f)
			if !mayHoldTarget || v.isShown || !o.isTarget(f) {
				v.count(f, o.allowed)
				continue
			}
			v.finding = f
			v.event = s.eventAt(f.Line, each.Exchange.HeadLine)
			v.isShown = o.anchor == anyEvent || v.event == o.anchor
		}
	}
	v.isShown = v.isShown && !v.hasNewError
	return v
}

func (o *oracle) isTarget(f stream.Finding) bool {
	return f.Rule == o.target.finding.Rule && f.Severity == o.target.finding.Severity
}

// severities holds the highest severity that each rule has in some findings.
type severities map[*stream.Rule]stream.Severity

func (s severities) add(findings stream.Findings) {
	for _, f := range findings {
		s[f.Rule] = max(s[f.Rule], f.Severity)
	}
}

// count takes a finding that is not the target. A new error spoils the verdict, and a new warning is counted.
func (v *verdict) count(f stream.Finding, allowed severities) {
	switch {
	case f.Severity <= allowed[f.Rule]:
	case f.Severity == stream.SeverityError:
		v.hasNewError = true
	case f.Severity == stream.SeverityWarning:
		v.newWarnings++
	}
}

// A test says whether the verdict on a changed test case is good enough to keep the change.
type test func(verdict) bool

// shown takes any test case that shows the finding.
func shown(v verdict) bool { return v.isShown }

// noNoisier also wants no more new warnings than there were before.
func noNoisier(before verdict) test {
	return func(v verdict) bool { return v.isShown && v.newWarnings <= before.newWarnings }
}

func both(first, second test) test {
	return func(v verdict) bool { return first(v) && second(v) }
}

// sameFault also wants the finding to blame the same party, and its message to read as before, but for its numbers and
// quotations. One rule can have several causes: arguments may be invalid for a stray comma, or for a missing brace.
func sameFault(before verdict) test {
	return sameFaultBut(before, func(string) bool { return false })
}

// sameFaultBut is [sameFault] for text that is being changed, whose words a message may hold with no quotes.
func sameFaultBut(before verdict, isOfText func(word string) bool) test {
	wordsOf := func(f stream.Finding) []string {
		var words []string
		for _, t := range tokensOfText(fingerprintOf(f.Message)) {
			if t.word != "" && !isOfText(t.word) {
				words = append(words, t.word)
			}
		}
		return words
	}
	want := wordsOf(before.finding)
	return func(v verdict) bool {
		return v.isShown && v.finding.Blame == before.finding.Blame && slices.Equal(wordsOf(v.finding), want)
	}
}

// sameAndQuiet wants the same fault, and no more new warnings.
func sameAndQuiet(before verdict) test { return both(sameFault(before), noNoisier(before)) }

var (
	// A quotation is in quotes, or is a word that was cut short.
	quotation = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'.'|\w*…\w*`) })
	// An amount is a number, with the unit or plural that depends on it.
	amount = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d[\d,.]*(?: [a-zµ]+)?`) })
)

func fingerprintOf(message string) string {
	return amount().ReplaceAllString(quotation().ReplaceAllString(message, ""), "")
}
