package probe

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// A model may answer one request in several ways, so a difference is blamed only if this many non-streaming
// responses agree, and as many streams all depart from them. Fewer do once the server has shown that fault.
const (
	roundsToBlame      = 3
	roundsToBlameAgain = 2
)

// differenceRules lists the rules that a comparison can raise.
func differenceRules() []*stream.Rule {
	return []*stream.Rule{textDiffers, reasoningDiffers, callsDiffer, finishDiffers, usageDiffers}
}

// A difference is one way in which a reply departs from a non-streaming one.
type difference struct {
	part string // by which the same difference is known in a repeat
	stream.Finding
}

// compare sends a step with streaming off, and blames the differences that repeats confirm.
func (t *trial) compare(st step, streamed *Reply) {
	if t.onlyStreams {
		return
	}
	fallbacks := len(t.adjustments.fallbacks)
	reference := t.send(st.nonStreamed())
	// Some models only stream, and some do so while they reason. Their streams are judged by the rules alone.
	if reference != nil && reference.isBadRequest() && (t.scenario.isControl() || st.reasons) {
		t.onlyStreams = t.scenario.isControl()
		t.note("judged streams alone where a non-streaming request was refused, with " + reference.Failure())
		return
	}
	if !t.isComparable(reference) {
		return
	}
	if len(t.adjustments.fallbacks) > fallbacks { // the stream was the answer to another request
		streamed = t.send(st)
		if !t.isComparable(streamed) {
			return
		}
	}

	suspects := differences(reference, streamed)
	t.wasCompared = len(suspects) == 0
	streamed.nonStreamed = reference
	for _, d := range t.confirm(st, reference, suspects) {
		t.blamedBefore[d.Rule] = true
		if d.Severity < stream.SeverityError {
			t.flag("", streamed, d.Finding)
			continue
		}
		if d.Rule == callsDiffer || d.Rule == textDiffers {
			t.retract(streamed)
		}
		t.flag(Fault, streamed, d.Finding)
	}
}

// confirm repeats a request in both forms, and returns the suspects that show in every stream and in no other reply.
func (t *trial) confirm(st step, reference *Reply, suspects []difference) []difference {
	for round := 1; round < t.roundsFor(suspects); round++ {
		for _, form := range []step{st.nonStreamed(), st} {
			again := t.send(form)
			if !t.isComparable(again) {
				return nil
			}
			found := differences(reference, again)
			suspects = slices.DeleteFunc(suspects, func(suspect difference) bool {
				showsAgain := slices.ContainsFunc(found, func(d difference) bool { return d.part == suspect.part })
				return showsAgain != form.Stream
			})
			if len(suspects) == 0 {
				return nil
			}
		}
	}
	return suspects
}

// isComparable reports whether a reply, which may be nil, can be compared, and otherwise concludes why not.
func (t *trial) isComparable(reply *Reply) bool {
	switch {
	case reply == nil:
	case reply.Error != nil:
		t.conclude(Untested, "a request for a response to compare with failed: %s", reply.Failure())
	case !reply.Complete:
		t.conclude(Untested, "the response to compare with is not complete")
	default:
		return true
	}
	return false
}

func (t *trial) roundsFor(suspects []difference) int {
	switch {
	case len(suspects) == 0:
		return 0
	case slices.ContainsFunc(suspects, func(d difference) bool { return !t.blamedBefore[d.Rule] }):
		return roundsToBlame
	default:
		return roundsToBlameAgain
	}
}

// A comparison gathers how a reply departs from a non-streaming one.
type comparison struct {
	reference, other *Reply
	found            []difference
}

// Differences returns how a stream departs from the non-streaming response to the same request, as findings in
// the stream. It is the check that a probe makes, for a pair of saved responses.
func Differences(nonStreamed, streamed *stream.Stream) stream.Findings {
	reference := &Reply{Response: &spend.Response{Stream: nonStreamed}}
	other := &Reply{Response: &spend.Response{Stream: streamed}}
	other.sent.WantsUsage = true
	var findings stream.Findings
	for _, d := range differences(reference, other) {
		findings.Add(d.Finding)
	}
	return findings
}

// differences compares what a client acts on. Ids, cached tokens and vendor fields differ between any two requests.
func differences(reference, other *Reply) []difference {
	c := comparison{reference: reference, other: other}
	want := reference.choice()
	got := other.choice()
	// Reasoning is seldom the same twice, but a stream that never has any has lost it.
	if want.Reasoning.Len() > 0 && got.Reasoning.Len() == 0 {
		c.add(reasoningDiffers, other.start(), "any reasoning", "missing", "present")
	}
	if len(want.Signatures) > 0 && len(got.Signatures) == 0 {
		c.add(reasoningDiffers, other.start(), "the signature", "missing", "present")
	}
	c.compareText(reasoningDiffers, "the reasoning", &want.Reasoning, &got.Reasoning)
	c.compareText(textDiffers, "the text", &want.Content, &got.Content)
	c.compareCalls(want.Calls, got.Calls)
	if want.Finish != got.Finish {
		c.add(finishDiffers, other.finish(), "the finish reason", excerpt.Quote(got.Finish), excerpt.Quote(want.Finish))
	}
	c.compareUsage()
	return c.found
}

func (c *comparison) add(rule *stream.Rule, where stream.Position, part, got, want string) {
	message := fmt.Sprintf("%s is %s in the stream, and %s with streaming off", part, got, want)
	c.found = append(c.found, difference{part, rule.At(where, message)})
}

// compareText quotes two texts from shortly before the place where they part.
func (c *comparison) compareText(rule *stream.Rule, part string, reference, other *stream.Text) {
	const context = 20
	want := reference.String()
	got := other.String()
	if want == got {
		return
	}
	shared := 0
	for shared < min(len(want), len(got)) && want[shared] == got[shared] {
		shared++
	}
	start := max(0, shared-context)
	for start > 0 && !utf8.RuneStart(want[start]) {
		start--
	}

	where := c.other.start()
	if got != "" {
		where = other.Locate(min(shared, len(got)-1))
	}
	c.add(rule, where, part, excerpt.Quote(got[start:]), excerpt.Quote(want[start:]))
	// Many servers trim a non-streaming response, and cannot take back a space that they have streamed.
	if strings.TrimSpace(want) == strings.TrimSpace(got) {
		c.found[len(c.found)-1].Severity = stream.SeverityWarning
	}
}

func (c *comparison) compareCalls(want, got []*stream.Call) {
	show := func(call *stream.Call) string { return excerpt.Shorten(call.String(), 200) }
	if len(want) != len(got) {
		c.add(callsDiffer, c.other.finish(), "the number of calls", fmt.Sprint(len(got)), fmt.Sprint(len(want)))
	}
	for i := range min(len(want), len(got)) {
		// Whether empty arguments are right is for the scenario no-arguments to say.
		wanted := []byte(cmp.Or(want[i].Arguments.String(), "{}"))
		came := []byte(cmp.Or(got[i].Arguments.String(), "{}"))
		hasSameArguments := bytes.Equal(wanted, came) || payload.Equal(wanted, came)
		if want[i].Name != got[i].Name || !hasSameArguments {
			c.add(callsDiffer, got[i].Position, fmt.Sprintf("call %d", i+1), show(got[i]), show(want[i]))
		}
	}
}

// compareUsage compares counts of tokens. The output's is comparable only if nothing else has differed.
func (c *comparison) compareUsage() {
	hasSameOutput := len(c.found) == 0
	want := c.reference.Usage
	got := c.other.Usage
	if want == nil {
		return
	}
	if got == nil {
		// Where usage must be asked for, a rule already says if it was asked for and did not come.
		if c.other.sent.WantsUsage && !c.other.has(usageMissing) {
			c.add(usageDiffers, c.other.finish(), "the usage", "missing", "present")
		}
		return
	}
	compare := func(part string, a, b stream.Count) {
		if a.Sent && a.Value != b.Value {
			c.add(usageDiffers, got.Position, part, b.String(), a.String())
		}
	}
	compare("the count of input tokens", want.AllInput(), got.AllInput())
	if hasSameOutput {
		compare("the count of output tokens", want.AllOutput(), got.AllOutput())
	}
}
