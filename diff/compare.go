package diff

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
)

// Compare compares a pair of streams: their messages, how they ended, what is wrong with them, and their requests.
func Compare(pair Pair, options Options) *Result {
	c := newComparison(Pair{A: pair.A.normalized(), B: pair.B.normalized()}, options)
	switch {
	case c.A == nil && c.B == nil:
		c.Verdict = NotCompared
		c.Caveats = []string{"neither side has a stream"}
	case c.A == nil || c.B == nil:
		c.reportUnpaired()
	default:
		c.compareTracks()
	}
	c.Pair = pair
	return c.Result
}

func (c *comparison) compareTracks() {
	c.Rows = alignChunks(c.A, c.B)
	c.compareEndings()
	havePayloads := c.A.isRecorded() && c.B.isRecorded()
	identical := havePayloads && samePayloads(c.A.Chunks, c.B.Chunks)
	c.compareMessages()
	if !identical {
		c.compareCompletions()
	}
	c.Similarity = 1 - float64(c.editedBytes)/float64(max(1, c.outputBytes))
	c.View = cmp.Or(c.options.View, c.fittingView())
	c.compareFindings()
	if c.View != ViewProviders {
		c.compareRequests()
	}

	// Where a stream was not wholly understood, equal messages prove nothing, and the payloads are all there is.
	isUnproven := len(c.Differences) == 0 && !(isUnderstood(c.A) && isUnderstood(c.B))
	needsPayloads := c.options.Shape || c.options.Exact || isUnproven
	switch {
	case c.options.Shape:
		c.compareOnlyHabits()
	case needsPayloads && havePayloads && !identical:
		c.compareBytes()
	}

	switch {
	case len(c.Differences) > 0:
		c.Verdict = Different
		c.Caveats = nil
	case needsPayloads && !havePayloads:
		c.concludeWithoutPayloads()
	case identical:
		c.Verdict = Identical
	default:
		c.Verdict = SameMessage
	}
}

// concludeWithoutPayloads gives the verdict where no difference was found, and only the payloads could have shown one.
func (c *comparison) concludeWithoutPayloads() {
	c.Caveats = append(c.Caveats, "the payloads were not compared: only a track from Read or Record has them")
	c.Verdict = NotCompared
	if !c.options.Shape && !c.options.Exact && hasMessage(c.A) && hasMessage(c.B) {
		c.Verdict = SameMessage
	}
}

// A comparison holds the state of one call of [Compare].
type comparison struct {
	*Result
	options      Options
	nameA, nameB string

	sameDialect bool
	// sameReply says that the sides are two copies of one reply, so that even what is random must agree.
	// Otherwise they are two runs.
	sameReply bool
	// application is the side that an application made of the other, a model's reply. It is usually nil.
	application *Track

	outputBytes, editedBytes int  // of both sides together
	hasIgnored               bool // some difference was left out
}

func newComparison(pair Pair, options Options) *comparison {
	if !slices.Contains(Views(), options.View) {
		options.View = ""
	}
	c := &comparison{
		Result:  &Result{Pair: pair},
		options: options,
		nameA:   cmp.Or(options.Names[0], "a"),
		nameB:   cmp.Or(options.Names[1], "b"),
	}
	if pair.A == nil || pair.B == nil {
		return c
	}
	if isApplication(pair.A) != isApplication(pair.B) {
		c.application = pair.B
		if isApplication(pair.A) {
			c.application = pair.A
		}
	}
	c.sameDialect = pair.A.Dialect == pair.B.Dialect
	areRequests := isRequestOnly(pair.A) && isRequestOnly(pair.B)
	c.sameReply = haveOneIdentity(pair.A, pair.B) || areRequests || c.application != nil
	return c
}

// haveOneIdentity reports whether two streams have one id or, in a dialect without ids, one time to the nanosecond.
func haveOneIdentity(a, b *Track) bool {
	if a.ID != "" || b.ID != "" {
		return a.ID == b.ID
	}
	return a.Created.Value().Kind() == payload.String && bytes.Equal(a.Created, b.Created)
}

func isApplication(t *Track) bool {
	d := dialect.Named(t.Dialect)
	return d != nil && d.Application
}

// isRequestOnly reports whether an input holds a request, and no reply to it.
func isRequestOnly(t *Track) bool { return t.Status == stream.StatusUnknown && t.Events == 0 }

// isUnderstood reports whether all that a stream carries is in its rebuilt message, or its error.
func isUnderstood(t *Track) bool {
	if t.Refused() || isRequestOnly(t) {
		return true
	}
	return hasMessage(t) && t.Evidence.Has(stream.HasAllEvents)
}

func hasMessage(t *Track) bool { return len(t.Choices) > 0 || t.Error != nil }

func (c *comparison) nameOf(t *Track) string {
	if t == c.A {
		return c.nameA
	}
	return c.nameB
}

// minSimilarity is the least similarity at which two outputs are taken for one text.
const minSimilarity = 0.7

func (c *comparison) fittingView() View {
	isSimilar := c.Similarity >= minSimilarity
	// A gateway may add to a model's name, as in openai/gpt-4o.
	sameModel := strings.Contains(c.A.Model, c.B.Model) || strings.Contains(c.B.Model, c.A.Model)
	sameAnswerFromOneProvider := c.Similarity == 1 && c.A.Provider == c.B.Provider
	switch {
	case c.A.NonStreaming, c.B.NonStreaming, c.A.Refused(), c.B.Refused():
		return ViewMeaning
	case !c.sameDialect && (c.sameReply || isSimilar):
		return ViewMeaning
	case !c.sameDialect:
		return ViewProviders
	case c.sameReply, sameModel && isSimilar, sameAnswerFromOneProvider:
		return ViewChunks
	}
	return ViewProviders
}

func (c *comparison) reportUnpaired() {
	d := Difference{Field: "stream", A: null, B: null}
	if c.A != nil {
		d.A = quote(c.A.ID)
		d.Summary = c.nameB + " has no stream to pair with it"
		c.Rows = []Row{{Kind: OnlyA, A: c.A.Chunks}}
	} else {
		d.B = quote(c.B.ID)
		d.Summary = c.nameA + " has no stream to pair with it"
		c.Rows = []Row{{Kind: OnlyB, B: c.B.Chunks}}
	}
	c.View = cmp.Or(c.options.View, ViewChunks)
	c.Verdict = Different
	c.Differences = []Difference{d}
}

func (c *comparison) compareOnlyHabits() {
	c.Differences = nil
	c.Notes = nil
	var a, b Profile
	a.Add(c.A)
	b.Add(c.B)
	for _, habit := range Habits(&a, &b) {
		if !c.options.IgnoresHabit(habit) {
			c.add(changed("habits."+habit.Name, quote(habit.Columns[0].String()), quote(habit.Columns[1].String())))
		}
	}
}

func (c *comparison) compareBytes() {
	if c.options.Exact {
		c.add(changed("id", quote(c.A.ID), quote(c.B.ID)))
		c.add(changed("model", quote(c.A.Model), quote(c.B.Model)))
	}
	differing := 0
	for _, row := range c.Rows {
		if row.Kind != Same || c.differInBytes(row.A[0], row.B[0]) {
			differing++
		}
	}
	if differing == 0 {
		return
	}
	summary := fmt.Sprintf("the bytes or boundaries differ in %d of %s", differing, counted(len(c.Rows), "row"))
	if !c.options.Exact {
		summary = "not all could be read as a message, and " + summary
	}
	c.add(Difference{Field: "chunks", A: fmt.Sprint(len(c.A.Chunks)), B: fmt.Sprint(len(c.B.Chunks)), Summary: summary})
}

// differInBytes reports whether two chunks differ other than in the fields that are ignored.
func (c *comparison) differInBytes(x, y *Chunk) bool {
	a := payload.JSON(x.event.payload())
	b := payload.JSON(y.event.payload())
	switch {
	case !bytes.Equal(x.event.name(), y.event.name()):
		return true
	case bytes.Equal(a, b):
		return false
	case len(c.options.Ignore) == 0:
		return true
	}
	changes := payload.Changes(a.Value(), b.Value())
	counts := func(change payload.Change) bool { return !c.options.ignores(change.Path) }
	return len(changes) == 0 || slices.ContainsFunc(changes, counts)
}
