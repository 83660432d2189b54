package shrink

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
)

// shortText is a number of tokens that is not worth cutting. It leaves short arguments their form.
const shortText = 24

// shortenTexts cuts each long private text down to what the finding needs. A text is cut in all the places that
// repeat it, and the shorter ones go first, so that a piece is cut inside the whole that it was joined into.
func (s *shrinker) shortenTexts() {
	isDone := map[string]bool{}
	for s.mayGoOn() {
		sources := s.best
		if s.best.hasUpstream || s.target.compare != nil { // Two sides may split a text at different places.
			sources = s.best.withEach(func(e *exchange) { e.events = nil })
		}
		text, found := sources.shortestLongText(isDone)
		if !found {
			return
		}
		isOfText := map[string]bool{}
		for _, t := range tokensOfText(text) {
			isOfText[t.word] = true
		}
		text = s.shorten(text, sameFaultBut(s.verdict, func(word string) bool { return isOfText[word] }))
		isDone[text] = true
	}
}

func tokensOfText(text string) []token { return tokensOf([]byte(text), span{end: len(text)}) }

func (t testCase) shortestLongText(isDone map[string]bool) (string, bool) {
	long := map[string]bool{}
	t.withTexts(func(text []byte, spans []span) []byte {
		for _, p := range spans {
			if !isDone[string(text[p.start:p.end])] && len(tokensOf(text, p)) > shortText {
				long[string(text[p.start:p.end])] = true
			}
		}
		return text
	})
	if len(long) == 0 {
		return "", false
	}
	return slices.MinFunc(slices.Collect(maps.Keys(long)), func(a, b string) int {
		return cmp.Or(len(a)-len(b), cmp.Compare(a, b))
	}), true
}

// shorten returns what is left of a text.
func (s *shrinker) shorten(text string, passes test) string {
	base := s.best
	left := text
	accept := func(kept, _ []string) bool {
		short := strings.Join(kept, "")
		if short == "" || !s.try(base.withTexts(rawReplacementOf(text, short).in), passes) {
			return false
		}
		left = short
		return true
	}

	// Most texts, such as prompts, need only be there.
	tokens := tokensOfText(text)
	if i := slices.IndexFunc(tokens, func(t token) bool { return t.word != "" }); i >= 0 {
		if accept([]string{text[tokens[i].start:tokens[i].end]}, nil) {
			return left
		}
	}
	minimise(s, strings.SplitAfter(text, ","), 1, accept) // JSON stays JSON without whole fields
	var pieces []string
	for _, t := range tokensOfText(left) {
		pieces = append(pieces, left[t.start:t.end])
	}
	minimise(s, pieces, shortText, accept)
	return left
}

// A replacement changes a text inside the private strings that hold it, however each is escaped.
type replacement struct {
	old, new       []byte // as they read
	rawOld, rawNew []byte // as one writer escaped them
	// isOutput says that the text is a piece of what the model said. It is changed only in content, and only once in
	// each string, since a short piece may well occur again by chance.
	isOutput bool
}

// outputReplacement changes what a model said.
func outputReplacement(old, new string) replacement {
	return replacement{[]byte(old), []byte(new), escaped([]byte(old)), escaped([]byte(new)), true}
}

func rawReplacementOf(old, new string) replacement {
	return replacement{unescaped([]byte(old)), unescaped([]byte(new)), []byte(old), []byte(new), false}
}

func escaped(text []byte) []byte {
	quoted := payload.Quote(text)
	return quoted[1 : len(quoted)-1]
}

// unescaped gives nil for what is not the inside of a JSON string.
func unescaped(raw []byte) []byte {
	return payload.JSON(slices.Concat([]byte{'"'}, raw, []byte{'"'})).Value().Bytes()
}

func (r replacement) in(text []byte, spans []span) []byte {
	if len(text) < len(r.old) {
		return text
	}
	var changed []byte
	done := 0
	for _, p := range spans {
		if p.kind == number || (r.isOutput && p.kind != content) {
			continue
		}
		changed = append(changed, text[done:p.start]...)
		changed = append(changed, r.inSpan(text[p.start:p.end])...)
		done = p.end
	}
	return append(changed, text[done:]...)
}

func (r replacement) inSpan(raw []byte) []byte {
	times := -1
	if r.isOutput {
		times = 1
	}
	if bytes.Contains(raw, r.rawOld) {
		return bytes.Replace(raw, r.rawOld, r.rawNew, times)
	}
	if len(r.old) == 0 || len(raw) < len(r.old) {
		return raw
	}
	if plain := unescaped(raw); bytes.Contains(plain, r.old) {
		return escaped(bytes.Replace(plain, r.old, r.new, times))
	}
	return raw
}
