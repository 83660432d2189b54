package input

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file finds lost chunks that show too little of themselves to be known alone, such as `{"id":"chatc`.
// Text that was passed over, and is a part of some object, waits for the next chunk and is compared with it.
// Only brackets and the names of members are looked at, since no notation or quoting changes them.

// A fragment is what is left of an object that was cut or damaged.
type fragment struct {
	fault stream.Finding
	// firstNames has the first member of each object that begins in it. The text may stop in or before the last.
	firstNames []string
	lastName   string // of the last member, if the fragment has its object's end
	hasStart   bool
	isNested   bool // it ends as data does, and not as a call in a traceback
	isRequest  bool
	isGap      bool // it is no part of an object, but says that lines were left out
	lastLine   int
}

// passOver takes a line, or a value, in which no payload was found. The key of its request may be "" if it is
// in the line, or unknown.
func (t *text) passOver(l *frame.Line, key string) {
	if unclosedBrackets(l.Text) == 0 {
		return
	}
	brace := firstObject(l.Text)
	if brace < len(l.Text) && brace+frame.ValueEnd(l.Text[brace:]) == len(l.Text) { // The odd bracket is in a string.
		return
	}
	if g := t.newFragment(l); g != nil {
		t.keyedText(cmp.Or(key, requestKey(l.Text[:min(brace, longestContext)]))).link.keep(g)
	}
}

// passOverBroken takes text of this connection that is known not to parse, even if its brackets match.
func (t *text) passOverBroken(l *frame.Line) {
	if g := t.newFragment(l); g != nil {
		t.link.keep(g)
	}
}

// newFragment returns nil for text that shows neither end of an object, or that has been reported.
func (t *text) newFragment(l *frame.Line) *fragment {
	excess := unclosedBrackets(l.Text)
	end := lastSignOf(l.Text)
	g := &fragment{hasStart: excess >= 0, isNested: end == '}' || excess < -1, lastLine: l.Line}
	g.readNames(l.Text)
	hasEnd := g.lastName != "" && (end == '}' || end == ')')
	if (len(g.firstNames) == 0 && !hasEnd) || l.Line == t.in.unreadLine {
		return nil
	}
	g.fault = unreadFault(l)
	return g
}

// keep adds a fragment to those that wait for the link's next payload.
func (to *link) keep(g *fragment) {
	const mostFragments = 16
	if len(to.fragments) > 0 {
		latest := to.fragments[len(to.fragments)-1]
		isItsRest := latest.hasStart && !g.hasStart && !g.isGap && g.fault.Line == latest.lastLine+1
		if isItsRest { // That object is judged by its start.
			latest.isRequest = latest.isRequest || g.isRequest
			latest.lastLine = g.lastLine
			return
		}
	}
	if len(to.fragments) == mostFragments {
		to.fragments = slices.Delete(to.fragments, 0, 1)
	}
	to.fragments = append(to.fragments, g)
}

// unclosedBrackets is negative for text that closes more than it opens. Parentheses count only where no braces do.
func unclosedBrackets(text []byte) int {
	count := func(c byte) int { return bytes.Count(text, []byte{c}) }
	braces := count('{') - count('}')
	if braces != 0 || lastSignOf(text) == '}' {
		return braces
	}
	return count('(') - count(')')
}

// lastSignOf returns the last character that is not a quote or the like, or 0.
func lastSignOf(text []byte) byte {
	text = bytes.TrimRight(text, aroundNames+",]")
	if len(text) == 0 {
		return 0
	}
	return text[len(text)-1]
}

// aroundNames is what may stand between the name of a member and the bracket or colon beside it.
const aroundNames = " \t\n\\\"'"

func (g *fragment) readNames(text []byte) {
	const mostObjects = 4 // A chunk is the first object of its line, or stands in a record or two.
	for at, c := range text {
		opensObject := c == '{' || (c == '(' && endsInClass(text[:at]))
		if opensObject && g.hasStart && len(g.firstNames) < mostObjects {
			rest := bytes.TrimLeft(text[at+1:], aroundNames)
			name := rest[:wordEnd(rest)]
			if len(name) > 0 || len(rest) == 0 {
				g.firstNames = append(g.firstNames, string(name))
			}
		}
		if c == ':' || c == '=' {
			name := nameBefore(text[:at])
			g.isRequest = g.isRequest || isRequestMember(name) || string(name) == "prompt"
		}
	}
	if !g.hasStart {
		g.lastName = lastMemberOf(text)
	}
}

func endsInClass(text []byte) bool {
	name := wordAtEnd(text)
	return len(name) > 0 && 'A' <= name[0] && name[0] <= 'Z'
}

func nameBefore(text []byte) []byte { return wordAtEnd(bytes.TrimRight(text, `\"'`)) }

func wordAtEnd(text []byte) []byte {
	start := len(text)
	for start > 0 && (isLetter(text[start-1]) || isDigit(text[start-1])) {
		start--
	}
	return text[start:]
}

// lastMemberOf returns the name of the last member that has a value,.
func lastMemberOf(text []byte) string {
	var last []byte
	for at, c := range text {
		if c == ':' || c == '=' {
			name := nameBefore(text[:at])
			isQuoted := at > 0 && (text[at-1] == '"' || text[at-1] == '\'')
			isMember := len(name) > 0 && isLetter(name[0]) && (isQuoted || c == '=')
			if isMember && !startsWith(bytes.TrimLeft(text[at+1:], " "), "None") {
				last = name
			}
		}
	}
	return string(last)
}

// hasFragment reports whether a fragment waits for the text's next payload. One that names no request waits for any.
func (t *text) hasFragment() bool { return len(t.link.fragments)+len(t.in.top.link.fragments) > 0 }

// judgeFragments gives a payload the findings for the fragments before it that were of its stream.
func (t *text) judgeFragments(next *frame.Frame) {
	if next.JSON.Kind() != payload.Object || next.JSON.Get("type").Is("ping") {
		return
	}
	reported := 0 // Two readers may have passed over one line.
	for _, from := range [...]*link{t.link, t.in.top.link} {
		for _, g := range from.fragments {
			if g.fault.Line != reported && g.wasChunkBefore(next, t.link.conn.MidStream()) {
				reported = g.fault.Line
				next.Faults = slices.Concat(next.Faults, []stream.Finding{g.fault})
				next.Lacks |= stream.HasAllEvents
			}
		}
		from.fragments = nil
	}
}

func (g *fragment) wasChunkBefore(next *frame.Frame, isMidStream bool) bool {
	if g.isGap {
		return isMidStream
	}
	if g.isRequest {
		return false
	}
	if isMidStream && g.hasStart {
		return g.beginsLike(next.JSON, 0)
	}
	if isMidStream {
		return g.isNested || bytes.Contains(next.Data, payload.Quote(g.lastName))
	}

	// Gemini and Ollama have no opening event, so nothing else would show that their first chunk is missing.
	d := dialect.Of(next.JSON)
	if d == nil || !mayLackStart(d, next.JSON) {
		return false
	}
	const nextEvent, shortestName = 2, 2 // A blank line may come between. Further off, code is likelier than a chunk.
	switch {
	case !g.hasStart:
		return g.lastName == lastMemberOf(next.Data) || g.lastName == lastTopName(next.JSON)
	case next.Line-g.lastLine <= nextEvent:
		return g.beginsLike(next.JSON, 0)
	}
	return g.beginsLike(next.JSON, shortestName)
}

// mayLackStart reports whether a stream that begins with a payload could have lost an earlier one unnoticed.
func mayLackStart(d *assemble.Dialect, first payload.Value) bool {
	place := d.Place(first)
	return place == assemble.MayOpen || place == assemble.Trails
}

func (g *fragment) beginsLike(chunk payload.Value, shortestName int) bool {
	const enough = 8 // Bedrock's events are named contentBlockDelta, contentBlockStop and so on.
	return slices.ContainsFunc(g.firstNames, func(name string) bool {
		return len(name) >= shortestName && startsWith(chunk.First().Key(), name[:min(len(name), enough)])
	})
}

func lastTopName(object payload.Value) (name string) {
	for member := range object.Children() {
		name = member.Name()
	}
	return name
}
