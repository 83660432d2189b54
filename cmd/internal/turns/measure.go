package turns

import (
	"cmp"
	"math"
	"slices"
)

// The server reports the tokens of each request, and it is known which parts a request adds and removes. So the
// change from one turn to the next is measured, and only its division among the parts of one change is estimated:
// each part starts from a guess, and takes a share of the error that grows with how unsure that guess is.

// How unsure a guess is, as a share of it.
const (
	textUncertainty     = 0.3
	measuredUncertainty = 0.1  // it was measured together with others, or others of its group were
	replyUncertainty    = 0.02 // the turn before reported it as its output
	opaqueUncertainty   = 10
)

// A size is the tokens of a part.
type size struct {
	tokens, uncertainty float64
	isSet               bool
	ignoredFrom         int // the first turn in which the server does not count this reasoning, or 0
}

func (s size) in(t *turn) float64 {
	if s.ignoredFrom > 0 && t.number >= s.ignoredFrom {
		return 0
	}
	return s.tokens
}

// A measurement is one pass over the turns of a conversation.
type measurement struct {
	sizes []size // by the part's id

	// These come from the pass before: the measured tokens for each one that was guessed.
	ratio        float64
	ratioOfGroup map[group]float64
	// ignoresReasoning says that the server never counts the reasoning that comes back.
	ignoresReasoning bool

	samples map[group][]float64 // the ratios of the parts that this pass has measured
	misfit  float64             // how far the guesses were from what was measured
}

// measure returns the size of each part. Some servers count the reasoning that is sent back and some drop it, and
// none says which, so it is taken as counted unless the inputs fit much better without it.
func (c *Conversation) measure() []size {
	counted := c.measureTwice(false)
	isSentReasoning := func(p *part) bool { return p.isReasoning && p.turn > 0 }
	if slices.ContainsFunc(c.parts, isSentReasoning) {
		if ignored := c.measureTwice(true); ignored.misfit < counted.misfit/2-0.05 {
			return ignored.sizes
		}
	}
	return counted.sizes
}

// measureTwice learns in a first pass how the model's tokenizer treats each tool's results, which lets
// the second divide a turn that adds several.
func (c *Conversation) measureTwice(ignoresReasoning bool) measurement {
	first := measurement{ratio: 1, ignoresReasoning: ignoresReasoning}
	first.pass(c)

	second := measurement{ratio: 1, ratioOfGroup: map[group]float64{}, ignoresReasoning: ignoresReasoning}
	var all []float64
	for group, ratios := range first.samples {
		second.ratioOfGroup[group] = median(ratios)
		all = append(all, second.ratioOfGroup[group])
	}
	if len(all) > 0 {
		second.ratio = median(all)
	}
	second.pass(c)
	return second
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (t *turn) isMeasured() bool { return t.bill.Tokens.Input.Value > 0 && len(t.parts) > 0 }

func (m *measurement) pass(c *Conversation) {
	type setup struct {
		model string
		hash  uint64
	}
	m.sizes = make([]size, len(c.parts))
	m.samples = map[group][]float64{}
	latest := map[setup]*turn{}
	bases := make([]*turn, len(c.turns)) // the measured turn that each is compared with
	for i, t := range c.turns {
		switch {
		case t.follows == nil: // A history that a summary has replaced still has the same tools.
			bases[i] = latest[setup{t.model, t.setup}]
		case t.follows.model != t.model:
		case t.follows.isMeasured():
			bases[i] = t.follows
		default:
			bases[i] = bases[t.follows.number-1]
		}
		m.takeReplySize(t)
		if t.isMeasured() {
			m.measureChange(bases[i], t)
			latest[setup{t.model, t.setup}] = t
		}
	}
}

func (m *measurement) guess(p *part) size {
	ratio, isLearned := m.ratioOfGroup[p.group]
	uncertainty := measuredUncertainty
	switch {
	case p.isOpaque:
		ratio, uncertainty = 1, opaqueUncertainty
	case !isLearned:
		ratio, uncertainty = m.ratio, textUncertainty
	}
	return size{tokens: ratio * p.guess, uncertainty: uncertainty * ratio * p.guess, isSet: true}
}

// splitReasoning separates a reply's reasoning from the rest of it.
func splitReasoning(parts []*part) (reasoning, answer []*part) {
	for _, p := range parts {
		if p.isReasoning {
			reasoning = append(reasoning, p)
		} else {
			answer = append(answer, p)
		}
	}
	return reasoning, answer
}

func sumOfGuesses(parts []*part) float64 {
	sum := 0.0
	for _, p := range parts {
		sum += p.guess
	}
	return sum
}

// takeReplySize gives the reply that a turn sends back the tokens that the turn before reported for it.
func (m *measurement) takeReplySize(t *turn) {
	if len(t.sentBack) == 0 || m.sizes[t.sentBack[0].id].isSet || !t.follows.bill.Tokens.Output.Sent {
		return
	}
	reported := t.follows.bill.Tokens
	reasoning, answer := splitReasoning(t.sentBack)
	streamedReasoning, _ := splitReasoning(t.follows.replyParts)

	assistant := group{kind: kindAssistant}
	expected := cmp.Or(m.ratioOfGroup[assistant], m.ratio)
	answerTokens := reported.Output.Value - reported.Reasoning.Value
	reasoningTokens := reported.Reasoning.Value
	if reasoningTokens == 0 && len(streamedReasoning) > 0 {
		// The output holds both, so their texts divide it. But the text of reasoning may be a summary of much more.
		const maxRatio = 1.25
		ratio := reported.Output.Value / sumOfGuesses(t.follows.replyParts)
		answerTokens = min(ratio, maxRatio*expected) * sumOfGuesses(answer)
		reasoningTokens = reported.Output.Value - answerTokens
	}
	if len(answer) > 0 && isPlausible(answerTokens, expected*sumOfGuesses(answer)) {
		m.divide(answer, answerTokens)
		m.samples[assistant] = append(m.samples[assistant], answerTokens/sumOfGuesses(answer))
	}
	if reasoningTokens > 0 {
		m.divide(reasoning, reasoningTokens)
	}
}

func (m *measurement) divide(parts []*part, tokens float64) {
	sum := sumOfGuesses(parts)
	for _, p := range parts {
		share := tokens * p.guess / sum
		m.sizes[p.id] = size{tokens: share, uncertainty: replyUncertainty * share, isSet: true}
	}
}

// isPlausible reports whether a text with so many guessed tokens can have so many real ones.
func isPlausible(real, guessed float64) bool {
	const maxRatio, slack = 3, 20
	return real <= maxRatio*guessed+slack && real >= guessed/maxRatio-slack && real > 0
}

// An edit is a part that one turn adds to another's, or removes from it.
type edit struct {
	*part
	sign        float64
	uncertainty float64 // of what it changes, which is little where it replaces a part that was much the same
}

// editsOf lists what a turn adds to a base and removes from it, and gives each new part its first size.
func (m *measurement) editsOf(base, t *turn) []edit {
	type slot struct {
		group
		place string
	}
	slotOf := func(p *part) slot { return slot{p.group, cmp.Or(p.callID, p.path)} }

	var old []*part
	if base != nil {
		old = base.parts
	}
	same := commonPrefix(old, t.parts)
	removed := map[*part]bool{}
	for _, p := range old[same:] {
		removed[p] = true
	}
	kept := map[*part]bool{}
	for _, p := range t.parts[same:] {
		kept[p] = removed[p]
		delete(removed, p)
	}
	replaceable := map[slot]*part{}
	for _, p := range old[same:] {
		if removed[p] {
			replaceable[slotOf(p)] = p
		}
	}

	var edits []edit
	for i, p := range t.parts[same:] {
		s := &m.sizes[p.id]
		was := replaceable[slotOf(p)]
		switch {
		case kept[p]:
		case was != nil && removed[was] && same+i < t.firstNew && was.isOpaque == p.isOpaque:
			// It is the old part with its text changed, as by a clock, so it has as many tokens for its length.
			delete(removed, was)
			*s = m.sizes[was.id]
			s.tokens *= p.guess / was.guess
			s.uncertainty *= p.guess / was.guess
			changed := min(s.tokens, math.Abs(s.tokens-m.sizes[was.id].tokens))
			edits = append(edits, edit{p, 1, textUncertainty * changed})
		default:
			if !s.isSet {
				*s = m.guess(p)
			}
			edits = append(edits, edit{p, 1, s.uncertainty})
		}
	}
	for _, p := range old[same:] {
		if removed[p] && m.sizes[p.id].in(base) > 0 {
			edits = append(edits, edit{p, -1, m.sizes[p.id].uncertainty})
		}
	}
	return edits
}

func commonPrefix(a, b []*part) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// unexplained returns the tokens of a turn's input that its parts do not account for. The turn may be nil.
func (m *measurement) unexplained(t *turn) float64 {
	if t == nil {
		return 0
	}
	rest := t.bill.Tokens.Input.Value
	for _, p := range t.parts {
		rest -= m.sizes[p.id].in(t)
	}
	return rest
}

// measureChange sizes the parts by which a turn differs from its base, so that they explain the change of input.
func (m *measurement) measureChange(base, t *turn) {
	edits := m.editsOf(base, t)
	m.findIgnoredReasoning(base, t, edits)
	edits = slices.DeleteFunc(edits, func(e edit) bool { return e.sign > 0 && m.sizes[e.id].in(t) == 0 })

	// The guesses for a first turn are all off by the same rate. Later ones err each on their own, so variances add.
	weightOf := func(e edit) float64 {
		if base == nil {
			return e.uncertainty
		}
		return e.uncertainty * e.uncertainty
	}
	var guessed, ofText, weights float64
	isOpaque := false
	for _, edit := range edits {
		tokens := m.sizes[edit.id].tokens
		guessed += tokens
		weights += weightOf(edit)
		if !edit.isReasoning {
			ofText += tokens
		}
		isOpaque = isOpaque || (edit.isOpaque && edit.uncertainty > tokens)
	}
	rest := m.unexplained(t) - m.unexplained(base)
	const minText = 50 // tokens. A few are lost in what a chat template adds
	if !isOpaque {
		m.misfit += min(1, math.Abs(rest)/(ofText+minText))
	}
	if weights == 0 || (!isOpaque && !isPlausible(guessed+rest, guessed)) {
		return // The server has added something of its own, such as a hidden prompt or the results of a search.
	}

	for _, edit := range edits {
		s := &m.sizes[edit.id]
		share := weightOf(edit) / weights
		s.tokens = max(1, s.tokens+edit.sign*rest*share)
		s.uncertainty -= edit.uncertainty * (1 - math.Sqrt(max(0, 1-share)))
		s.uncertainty = max(0, min(s.uncertainty, measuredUncertainty*s.tokens))
		if base != nil && share > 0.9 && !edit.isOpaque && edit.guess >= minText {
			m.samples[edit.group] = append(m.samples[edit.group], s.tokens/edit.guess)
		}
	}
}

// findIgnoredReasoning marks the reasoning that a request holds and the server does not count. Many servers drop
// it at the user's next message. An input that is too small by about that much shows it.
func (m *measurement) findIgnoredReasoning(base, t *turn, edits []edit) {
	isUsers := func(p *part) bool { return p.kind == kindUser }
	userSpoke := slices.ContainsFunc(t.parts[t.firstNew:], isUsers)
	reasoning, _ := splitReasoning(t.parts)
	counted := 0.0
	for _, p := range reasoning {
		counted += m.sizes[p.id].in(t)
	}
	if counted == 0 {
		return
	}
	uncertainty := 0.0
	for _, edit := range edits {
		if !edit.isReasoning {
			uncertainty += edit.uncertainty
		}
	}
	missing := m.unexplained(base) - m.unexplained(t)
	isShown := userSpoke && missing > uncertainty && math.Abs(missing-counted) < counted/2
	if !isShown && !m.ignoresReasoning {
		return
	}
	for _, p := range reasoning {
		s := &m.sizes[p.id]
		s.ignoredFrom = cmp.Or(s.ignoredFrom, t.number)
	}
}
