package pairing

import (
	"strings"

	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/internal/align"
)

// maxSample is how many streams of each input are read, at most, to see whether the inputs are related.
const maxSample = 2000

// AreRelated reports whether the inputs are sides of the same traffic. If their first batches say no, it reads on,
// as one log may begin earlier than another.
func AreRelated(inputs []*Input) bool {
	if mostlyPair(inputs) {
		return true
	}
	for _, in := range inputs {
		in.read(maxSample-len(in.waiting), maxBatchBytes)
		sortByAppearance(in.waiting)
	}
	return mostlyPair(inputs)
}

// mostlyPair reports whether, in each further input, at least half of the waiting streams that could have a partner in
// the first input do have one.
func mostlyPair(inputs []*Input) bool {
	first := inputs[0].waiting
	timesUsed := map[string]int{}
	for _, track := range first {
		timesUsed[track.ID]++
	}
	for _, in := range inputs[1:] {
		related := 0
		for _, match := range align.Items(first, in.waiting, idOf, textOf, anyStream) {
			if match.A == align.None || match.B == align.None {
				continue
			}
			a := first[match.A]
			b := in.waiting[match.B]
			// Mock servers and scrubbed recordings give every stream one id, which then proves nothing.
			sharesID := a.ID != "" && a.ID == b.ID && timesUsed[a.ID] == 1
			if sharesID || resemble(a, b) {
				related++
			}
		}
		if 2*related < min(len(first), len(in.waiting)) {
			return false
		}
	}
	return true
}

// minShared is the least share of their output that two streams have in common if they are one reply.
const minShared = 0.7

// resemble reports whether one model gave both streams, with nearly the same output.
func resemble(a, b *diff.Track) bool {
	// A gateway may add to a model's name, as in openai/gpt-4o.
	if !strings.Contains(a.Model, b.Model) && !strings.Contains(b.Model, a.Model) {
		return false
	}
	textA := outputOf(a)
	textB := outputOf(b)
	return float64(2*align.SharedBytes(textA, textB)) >= minShared*float64(len(textA)+len(textB))
}

func outputOf(t *diff.Track) []byte {
	var output []byte
	for _, choice := range t.Choices {
		output = append(output, choice.Content.Bytes()...)
		output = append(output, choice.Refusal.Bytes()...)
		for _, call := range choice.Calls {
			output = append(output, call.Name...)
			output = append(output, call.Arguments.Bytes()...)
		}
	}
	return output
}

func idOf(t *diff.Track) string { return t.ID }

// anyStream is the key that all streams share, which pairs them in order.
func anyStream(*diff.Track) string { return "any" }

func textOf(t *diff.Track) string { return string(outputOf(t)) }
