package turns

import (
	"unicode"
	"unicode/utf8"
)

// Tokenizers differ most in how they split digits, white space and other scripts. So a text is described by a few
// counts, and the tokens that each of those costs are fitted to the run by recursive least squares.

// A feature is something that a part's tokens grow with. The first few are also the classes of characters.
type feature int

const (
	word feature = iota // a run of English letters
	numeral
	blank
	symbols
	foreignWord // in an alphabet that takes two bytes to a letter
	ideograph   // or any other character of three bytes or more

	extraLetter // past those that the first token of a run holds
	extraDigit
	extraBlank
	extraSymbol
	extraForeignLetter
	prefixSymbol // one just before a word, which some tokenizers join to it

	framing     // what a chat template puts around a part
	toolFraming // and what more it puts around a call or a result
	schemaSize  // a server writes a tool's schema in a syntax of its own

	// A tool's results are alike in ways that the counts miss, so each of the first few tools has a rate of its own.
	firstOwnRate
	featureCount = firstOwnRate + maxOwnRates
)

const maxOwnRates, ownRateDeviation = 8, 0.1

// priors give the tokens that each feature is assumed to cost before anything is measured, and a standard deviation.
var priors = [firstOwnRate]struct{ tokens, deviation float64 }{
	word: {1, 0.05}, extraLetter: {0.2, 0.1},
	numeral: {1, 0.2}, extraDigit: {0.3, 0.3},
	blank: {0.8, 0.4}, extraBlank: {0.03, 0.03},
	symbols: {1, 0.1}, extraSymbol: {0.15, 0.07},
	foreignWord: {1, 0.3}, extraForeignLetter: {0.3, 0.2},
	prefixSymbol: {0.6, 0.3},
	ideograph:    {0.9, 0.6},
	framing:      {3, 2},
	toolFraming:  {2, 8},
	schemaSize:   {0, 0.12},
}

// runs say how the length of a run of each class counts: which feature its further characters are, after how many.
var runs = [...]struct {
	extra feature
	after int
}{
	word:        {extraLetter, 6},
	numeral:     {extraDigit, 1},
	blank:       {extraBlank, 1},
	symbols:     {extraSymbol, 1},
	foreignWord: {extraForeignLetter, 2},
	ideograph:   {ideograph, 1},
}

// A vector has a value for each feature.
type vector [featureCount]float64

func (v *vector) dot(other *vector) float64 {
	sum := 0.0
	for i := range v {
		sum += v[i] * other[i]
	}
	return sum
}

func (v *vector) add(other *vector, times float64) {
	for i := range v {
		v[i] += times * other[i]
	}
}

func classOf(r rune) feature {
	switch {
	case r >= 0x800:
		return ideograph
	case r >= utf8.RuneSelf:
		return foreignWord
	case unicode.IsLetter(r):
		return word
	case unicode.IsDigit(r):
		return numeral
	case unicode.IsSpace(r):
		return blank
	default:
		return symbols
	}
}

// featuresOf counts the features of a part with the given text.
func featuresOf(text string) vector {
	counts := vector{framing: 1}
	var previous rune
	class, length := blank, 0
	for _, r := range text {
		next := classOf(r)
		startsWord := next == word && unicode.IsUpper(r) && unicode.IsLower(previous)
		switch {
		case length == 0, next != class, startsWord:
			if length == 1 && previous == ' ' && next != numeral { // The space joins the token after it.
				counts[blank]--
			}
			if length == 1 && class == symbols && next == word {
				counts[symbols]--
				counts[prefixSymbol]++
			}
			counts[next]++
			class, length = next, 0
		case length >= runs[class].after:
			counts[runs[class].extra]++
		}
		length++
		previous = r
	}
	return counts
}

// addOwnRate makes a text's tokens depend on the rate of one tool too, by the tool's number from 0, or -1.
func (v *vector) addOwnRate(tool int) {
	if tool < 0 {
		return
	}
	for i, prior := range priors {
		v[firstOwnRate+feature(tool)] += v[i] * prior.tokens
	}
}

// An estimator holds the tokens that each feature costs with one model, and how sure that is.
type estimator struct {
	rates      vector
	covariance [featureCount]vector
}

func newEstimator() *estimator {
	e := new(estimator)
	for i, prior := range priors {
		e.rates[i] = prior.tokens
		e.covariance[i][i] = prior.deviation * prior.deviation
	}
	for i := firstOwnRate; i < featureCount; i++ {
		e.covariance[i][i] = ownRateDeviation * ownRateDeviation
	}
	return e
}

// spread returns how the error in the estimate for some counts goes with that in each rate.
func (e *estimator) spread(counts *vector) vector {
	var spread vector
	for i := range spread {
		spread[i] = e.covariance[i].dot(counts)
	}
	return spread
}

// learn corrects the rates by the error in an estimate for some counts. Noise is the variance of that error which
// the rates cannot explain.
func (e *estimator) learn(counts *vector, miss, noise float64) {
	spread := e.spread(counts)
	variance := noise + spread.dot(counts)
	variance = max(variance, square(miss/3)) // An outlier counts as if it were three deviations off.
	e.rates.add(&spread, miss/variance)
	for i := range spread {
		e.covariance[i].add(&spread, -spread[i]/variance)
	}
}
