package turns

import (
	"cmp"
	"math"
	"slices"
)

// The server reports the tokens of each request, and it is known which parts a request adds and removes. So the
// change from one turn to the next is measured, and only its division among the parts of one change is estimated:
// each part starts from an estimate, and takes a share of the error in proportion to that estimate's variance.

const (
	// textError is how far a text's tokens are from what its features give, as a share of them.
	textError = 0.03
	// framingError is how many tokens a count is off because a reply and a request frame the same text differently.
	framingError = 2
	// mediaTokens is what an image or a file is assumed to take, and how far off that may be.
	mediaTokens = 1000
	// policyMargin is how much better a rarer reasoning policy must fit. Beside large results, a near tie is noise.
	policyMargin = 1
)

// A size is the tokens of a part. It is zero until the part is first in a measured change.
type size struct{ tokens, variance float64 }

// A reasoningPolicy says which of the reasoning in a request the server counts. Servers differ, and none says.
type reasoningPolicy int

const (
	countsCurrent reasoningPolicy = iota // that after the user's last message
	countsAll
	countsNone
)

// A measurement gives the parts of a conversation their sizes.
type measurement struct {
	policy    reasoningPolicy
	sizes     []size // by the part's id
	estimator *estimator
	isFitted  bool    // the estimator has seen the whole conversation
	misfit    float64 // how far the estimates were from what was measured
}

// measure returns the measurement under the policy that best fits the reported tokens.
func (c *Conversation) measure() *measurement {
	policies := []reasoningPolicy{countsCurrent}
	if slices.ContainsFunc(c.parts, func(p *part) bool { return p.isReasoning }) {
		policies = append(policies, countsAll, countsNone)
	}
	var best *measurement
	for _, policy := range policies {
		// The first pass fits the estimator, so that the second can divide even the earliest changes well.
		m := &measurement{policy: policy, estimator: newEstimator()}
		m.pass(c)
		m.isFitted = true
		m.pass(c)
		if best == nil || m.misfit < best.misfit-policyMargin {
			best = m
		}
	}
	return best
}

func (t *turn) isMeasured() bool { return t.bill.Tokens.Input.Value > 0 && t.bytes > 0 }

func (m *measurement) pass(c *Conversation) {
	type setup struct {
		model string
		hash  uint64
	}
	m.sizes = make([]size, len(c.parts))
	m.misfit = 0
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
		m.measureReply(t)
		if t.isMeasured() {
			base := cmp.Or(bases[i], new(turn))
			m.divide(m.changes(base, t), t.bill.Tokens.Input.Value-base.bill.Tokens.Input.Value)
			latest[setup{t.model, t.setup}] = t
		}
	}
}

// A summand is a part that a reported number of tokens holds or, with a sign of -1, has lost.
type summand struct {
	*part
	sign float64
	// replaces is the part of which this one is a new version, as when a system prompt holds the time. It may be nil.
	replaces *part
}

// measureReply gives the reply that a turn sends back the tokens that the turn before reported for it.
func (m *measurement) measureReply(t *turn) {
	if len(t.sentBack) == 0 || m.sizes[t.sentBack[0].id].tokens > 0 || !t.follows.bill.Tokens.Output.Sent {
		return
	}
	reported := t.follows.bill.Tokens
	reasoning, answer := splitReasoning(t.sentBack)
	if len(reasoning) == 0 { // The output holds it though the client has left it out.
		reasoning, _ = splitReasoning(t.follows.replyParts)
	}
	if reported.Reasoning.Value == 0 {
		m.divide(append(reasoning, answer...), reported.Output.Value)
		return
	}
	m.divide(reasoning, reported.Reasoning.Value)
	m.divide(answer, reported.Output.Value-reported.Reasoning.Value)
}

func splitReasoning(parts []*part) (reasoning, answer []summand) {
	for _, p := range parts {
		if p.isReasoning {
			reasoning = append(reasoning, summand{part: p, sign: 1})
		} else {
			answer = append(answer, summand{part: p, sign: 1})
		}
	}
	return reasoning, answer
}

// counted returns the parts of a prompt that the server counts, without the first few of its history.
func (m *measurement) counted(t *turn, skipped int) []*part {
	parts := slices.Clone(t.preamble)
	for i, p := range t.history[skipped:] {
		isDropped := m.policy == countsNone || (m.policy == countsCurrent && skipped+i < t.lastUser)
		if !p.isReasoning || !isDropped {
			parts = append(parts, p)
		}
	}
	return parts
}

// changes lists what a turn adds to an earlier one, and removes from it.
func (m *measurement) changes(base, t *turn) []summand {
	same := commonPrefix(base.history, t.history)
	if base.lastUser != t.lastUser { // The server may have dropped the reasoning between the two.
		same = min(same, base.lastUser, t.lastUser)
	}
	before, after := m.counted(base, same), m.counted(t, same)
	signs := map[*part]float64{}
	for _, p := range after {
		signs[p]++
	}
	removed := map[slot]*part{}
	for _, p := range before {
		signs[p]--
		if signs[p] < 0 {
			removed[p.slot()] = p
		}
	}

	var summands []summand
	for _, p := range slices.Concat(after, before) {
		next := summand{part: p, sign: signs[p]}
		if old := removed[p.slot()]; next.sign > 0 && p.isVersionOf(old) && signs[old] < 0 {
			next.replaces = old
			signs[old] = 0
		}
		if next.sign != 0 {
			summands = append(summands, next)
		}
	}
	return summands
}

// estimate returns the size of a part from its text alone. Noise is the variance that no fitting can remove.
func (m *measurement) estimate(p *part) (s size, noise float64) {
	tokens := max(1, m.estimator.rates.dot(&p.features)+p.hiddenTokens)
	deviation := textError*tokens + math.Sqrt(tokens)/2
	if p.hiddenTokens > 0 || p.isReasoning { // The text of reasoning may be a summary of much more.
		deviation += min(mediaTokens, 10*tokens)
	}
	spread := m.estimator.spread(&p.features)
	noise = deviation * deviation
	return size{tokens, noise + spread.dot(&p.features)}, noise
}

// divide sizes some parts so that they add up to a reported number of tokens.
func (m *measurement) divide(summands []summand, total float64) {
	var newFeatures vector
	var textTokens, variance float64
	noise := square(framingError)
	miss := total
	weights := make([]float64, len(summands))
	isText := true
	for i, t := range summands {
		s := &m.sizes[t.id]
		weights[i] = s.variance
		ownNoise := s.variance
		switch {
		case t.replaces != nil:
			old := m.sizes[t.replaces.id]
			was, _ := m.estimate(t.replaces)
			now, _ := m.estimate(t.part)
			growth := now.tokens - was.tokens
			weights[i] = square(2 * textError * growth)
			ownNoise = weights[i]
			*s = size{max(1, old.tokens+growth), old.variance + weights[i]}
			miss += old.tokens
		case s.tokens == 0:
			*s, ownNoise = m.estimate(t.part)
			weights[i] = s.variance
			newFeatures.add(&t.features, t.sign)
			isText = isText && t.hiddenTokens == 0 && !t.isReasoning
		}
		miss -= t.sign * s.tokens
		textTokens += s.tokens
		noise += ownNoise
		variance += weights[i]
	}
	m.misfit += math.Log1p(square(miss) / (variance + square(framingError)))
	if variance == 0 || (isText && !isPlausible(textTokens+miss, textTokens)) {
		return // The server has added something of its own, such as a hidden prompt or the results of a search.
	}

	if !m.isFitted {
		m.estimator.learn(&newFeatures, miss, noise)
	}
	for i, t := range summands {
		s := &m.sizes[t.id]
		share := weights[i] / variance
		s.tokens = max(1, s.tokens+t.sign*miss*share)
		s.variance += square(share*framingError) - share*weights[i]
	}
}

func square(x float64) float64 { return x * x }

// isPlausible reports whether a text with so many estimated tokens can have so many real ones.
func isPlausible(real, estimated float64) bool {
	const maxRatio, slack = 3, 20
	return real <= maxRatio*estimated+slack && real >= estimated/maxRatio-slack && real > 0
}
