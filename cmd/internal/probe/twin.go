package probe

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// A model may answer one request in several ways, so a difference is blamed only if this many whole
// replies agree, and as many streams all depart from them. Fewer do once the server has shown that fault.
const (
	roundsToBlame      = 3
	roundsToBlameAgain = 2
)

// A difference is one way in which a reply departs from a whole reply.
type difference struct {
	field string
	stream.Finding
}

// compareWithTwin sends a step with streaming off, and blames the differences that repeats confirm.
func (t *trial) compareWithTwin(st step, streamed *Reply) {
	whole := t.sendToCompare(st.asWhole())
	if whole == nil {
		return
	}
	suspects := differences(whole, streamed)
	for round := 1; round < t.roundsFor(suspects); round++ {
		again := t.sendToCompare(st.asWhole())
		if again == nil {
			return
		}
		suspects = filterByField(suspects, differences(whole, again), false)
		if len(suspects) == 0 {
			return
		}
		again = t.sendToCompare(st)
		if again == nil {
			return
		}
		suspects = filterByField(suspects, differences(whole, again), true)
	}

	for _, d := range suspects {
		t.blamedBefore[d.Rule] = true
		if d.Severity < stream.SeverityError {
			t.flag("", streamed, d.Finding)
			continue
		}
		if d.Rule == callsDiffer || d.Rule == textDiffers {
			t.acquitModel(streamed)
		}
		t.flag(Fault, streamed, d.Finding)
	}
}

// sendToCompare returns a reply that can be compared, or nil after saying why the comparison is untested.
func (t *trial) sendToCompare(st step) *Reply {
	reply := t.send(st)
	switch {
	case reply == nil:
		return nil
	case reply.Error != nil:
		t.conclude(Untested, "a request for a reply to compare with failed: %s", reply.failure())
		return nil
	case !reply.Complete:
		t.conclude(Untested, "the reply to compare with is not complete")
		return nil
	default:
		return reply
	}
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

// filterByField keeps the suspects whose field is among the others, or those whose field is not.
func filterByField(suspects, others []difference, keepShared bool) []difference {
	return slices.DeleteFunc(suspects, func(suspect difference) bool {
		isShared := slices.ContainsFunc(others, func(other difference) bool { return other.field == suspect.field })
		return isShared != keepShared
	})
}

// differences lists how a reply departs from a whole one, in what a client acts on.
// Ids, cached tokens and vendor members differ between any two requests, and are left out.
func differences(whole, other *Reply) []difference {
	var found []difference
	for _, d := range diff.Compare(diff.Pair{A: whole.Track, B: other.Track}, diff.Options{}).Differences {
		finding, counts := describeDifference(d, whole, other)
		if counts {
			found = append(found, difference{d.Field, finding})
		}
	}
	hasSameOutput := len(found) == 0

	// Reasoning is seldom the same twice, but a stream that never has any has lost it.
	if whole.choice().Reasoning.Len() > 0 && other.choice().Reasoning.Len() == 0 {
		message := "the whole reply has reasoning, and the stream has none"
		found = slices.Insert(found, 0, difference{"has reasoning", reasoningDiffers.At(other.start(), message)})
	}
	return append(found, usageDifferences(whole, other, hasSameOutput)...)
}

func describeDifference(d diff.Difference, whole, other *Reply) (f stream.Finding, counts bool) {
	name := d.Field[strings.LastIndex(d.Field, ".")+1:]
	isInChoice := strings.HasPrefix(d.Field, "choices[") && !strings.Contains(d.Field, ".extensions")
	switch {
	case !isInChoice:
		return f, false
	case strings.Contains(d.Field, ".tool_calls") && name != "id":
		where := other.finish()
		if len(other.calls()) > 0 {
			where = other.calls()[0].Position
		}
		return callsDiffer.At(where, bothValues(d)), true
	case name == "content":
		return textDifference(textDiffers, "text", &whole.choice().Content, &other.choice().Content), true
	case name == "reasoning":
		return textDifference(reasoningDiffers, "reasoning", &whole.choice().Reasoning, &other.choice().Reasoning), true
	case name == "signatures" && len(other.choice().Signatures) == 0:
		return reasoningDiffers.At(other.start(), "the whole reply has a signature, and the stream has none"), true
	case name == "finish_reason":
		return finishDiffers.At(other.finish(), bothValues(d)), true
	default:
		return f, false
	}
}

func bothValues(d diff.Difference) string {
	show := func(value string) string {
		parsed := payload.JSON(value).Value()
		switch {
		case !parsed.NonNull():
			return "missing"
		case parsed.Kind() == payload.String && strings.HasSuffix(d.Field, "arguments") && parsed.NonEmpty():
			return excerpt.Shorten(parsed.Bytes(), 200)
		default:
			return excerpt.Shorten(value, 200)
		}
	}
	field := strings.TrimPrefix(d.Field, "choices[0].")
	return fmt.Sprintf("%s is %s in the stream, and %s in the whole reply", field, show(d.B), show(d.A))
}

// textDifference quotes two texts from shortly before the place where they part.
func textDifference(rule *stream.Rule, what string, whole, streamed *stream.Text) stream.Finding {
	const context = 20
	a := whole.String()
	b := streamed.String()
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	start := max(0, shared-context)
	for start > 0 && !utf8.RuneStart(a[start]) {
		start--
	}

	where := stream.Position{Line: 1, Column: 1}
	if b != "" {
		where = streamed.Locate(min(shared, len(b)-1))
	}
	message := fmt.Sprintf("the %s has %s in the stream, and %s in the whole reply",
		what, excerpt.Quote(b[start:]), excerpt.Quote(a[start:]))
	f := rule.At(where, message)
	// Many servers trim a whole reply, and cannot take back a space that they have streamed.
	if strings.TrimSpace(a) == strings.TrimSpace(b) {
		f.Severity = stream.SeverityWarning
	}
	return f
}

// usageDifferences compares counts of tokens. The output's is comparable only if the output is the same.
func usageDifferences(whole, other *Reply, hasSameOutput bool) []difference {
	if whole.Usage == nil {
		return nil
	}
	if other.Usage == nil {
		// Where usage must be asked for, a rule already says if it was asked for and did not come.
		if !other.sent.WantsUsage || other.has(usageMissing) {
			return nil
		}
		message := "the whole reply has usage, and the stream has none"
		return []difference{{"usage", usageDiffers.At(other.finish(), message)}}
	}

	var found []difference
	compare := func(what string, a, b stream.Count) {
		if a.Sent && a.Value != b.Value {
			message := fmt.Sprintf("the stream counts %s %s tokens, and the whole reply %s", b, what, a)
			found = append(found, difference{what + " tokens", usageDiffers.At(other.Usage.Position, message)})
		}
	}
	compare("input", whole.Usage.AllInput(), other.Usage.AllInput())
	if hasSameOutput {
		compare("output", whole.Usage.AllOutput(), other.Usage.AllOutput())
	}
	return found
}
