// Package diffcmd is the diff command. It decides whether to compare its inputs stream by stream or by their habits,
// and describes the results of package diff as blocks of package view and as JSON.
package diffcmd

import (
	"runtime/debug"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/diffcmd/pairing"
	"github.com/ssescope/ssescope/diff"
)

// onePairGrowth is by how many percent the heap may grow between collections, until an input shows a second stream.
// All of a single pair stays in memory to the end, so letting the heap double would only raise the peak.
const onePairGrowth = 30

// Run compares the inputs that have streams, writes the result, and reports whether they differ.
// Each input's channel must be closed at its end. Before anything is written, empty is told of each that has no stream.
func Run(names []string, tracks []chan *diff.Track, empty func(input int), o Options, w Writer) (bool, error) {
	usualGrowth := debug.SetGCPercent(onePairGrowth)
	var inputs []Input
	var streams []*pairing.Input
	for i, name := range names {
		in := pairing.NewInput(tracks[i], func() { debug.SetGCPercent(usualGrowth) })
		if in.IsEmpty() {
			empty(i)
			continue
		}
		inputs = append(inputs, Input{Letter: letter(i), Name: name})
		streams = append(streams, in)
	}
	return compareInputs(inputs, streams, o, w)
}

func compareInputs(inputs []Input, streams []*pairing.Input, o Options, w Writer) (differs bool, err error) {
	switch len(inputs) {
	case 0:
		return false, nil
	case 1: // one provider's failure does not lose the other's answer
		return false, w.Lone(streams[0].All())
	}

	asksForHabits := o.Shape || o.View == diff.ViewProviders
	mustPair := o.Exact || o.View != ""
	if !asksForHabits && pairing.CrossApplication(streams) {
		mustPair = true
		for _, in := range streams {
			in.JoinToolLoops()
		}
	}
	hasSeveral := slices.ContainsFunc(streams, (*pairing.Input).HasSeveral)
	if hasSeveral && (asksForHabits || (!mustPair && !pairing.AreRelated(streams))) {
		survey := newSurvey(inputs, streams, o)
		survey.isUnrelated = !asksForHabits
		return survey.differs(), w.Survey(survey)
	}

	comparisons := func(yield func(Comparison) bool) {
		number := 0
		for group := range pairing.Groups(streams) {
			number++
			comparison := compare(number, inputs, group, o.Options)
			differs = differs || comparison.Differs()
			if !yield(comparison) {
				return
			}
		}
	}
	err = w.Pairs(comparisons, hasSeveral)
	return differs, err
}
