// Package log reads what a logger writes around the lines of a stream: a prefix, quotes, a JSON record or a
// container's columns. It also knows the chunks that a log prints twice, and the lines that it has damaged.
package log

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/internal/frame"
)

// A Context is what a log wrote around a payload. The zero value is that of a line with no log around it.
type Context struct {
	words *words
	Slot  string        // the field or the quotes that hold the payload, if any do
	At    time.Duration // 0 unless it is as fine as a millisecond
	Time  frame.LogTime
}

// words are all of a context but its time. They never change, and the lines that say the same share them.
type words struct {
	text   string
	key    string
	label  string
	logger string // the start of the label, if a record names its logger
	style  string
	fields *frame.Fields
	outer  *words // of the record or the line that this one was quoted in
}

var noWords words

func (c *Context) get() *words {
	if c.words == nil {
		return &noWords
	}
	return c.words
}

// Key tells the line's request from concurrent ones. It is "" if nothing does.
func (c *Context) Key() string { return c.get().key }

// NamesRequest reports whether the key has a request's id, and not only the name of a pod or a service.
func (c *Context) NamesRequest() bool { return strings.Contains(c.Key(), " ") }

// Label returns the words before the payload, which tell one logging statement from another.
func (c *Context) Label() string { return c.get().label }

// Text returns what the line says around the payload, apart from its time.
func (c *Context) Text() string { return c.get().text }

// Line returns the line's fields and time.
func (c *Context) Line() frame.LogLine { return frame.LogLine{Fields: c.get().fields, Time: c.Time} }

// A Style is the way in which a line is written. The lines of a stream share one, and a log's other lines have others.
type Style struct {
	Words, Slot string
}

// Style returns the way in which the line is written.
func (c *Context) Style() Style { return Style{Words: c.get().style, Slot: c.Slot} }

// Styles are those in which the lines of streams have been written. The zero value has none.
type Styles struct {
	all    map[Style]bool
	latest Style // that was added, which nearly every line has
}

// Add learns a style, unless there are too many.
func (s *Styles) Add(style Style) {
	const maxStyles = 1000
	if s.isLatest(style) || (len(s.all) == maxStyles && !s.all[style]) {
		return
	}
	if s.all == nil {
		s.all = map[Style]bool{}
	}
	s.all[style] = true
	s.latest = style
}

// Has reports whether a style has been learned.
func (s *Styles) Has(style Style) bool { return s.isLatest(style) || s.all[style] }

func (s *Styles) isLatest(style Style) bool { return s.Any() && style == s.latest }

// Any reports whether any style has been learned.
func (s *Styles) Any() bool { return len(s.all) > 0 }

// HasSlot reports whether payloads have stood in a field or in quotes of this name.
func (s *Styles) HasSlot(slot string) bool {
	for style := range s.all {
		if slot != "" && style.Slot == slot {
			return true
		}
	}
	return false
}

// IsLogged reports whether a logger wrote the line, and not a person: it has a time or is a record, or names a request.
func (c *Context) IsLogged() bool {
	return c.At != 0 || c.Time.Year != 0 || c.Slot != "" || c.Key() != ""
}

// withoutMessage returns the context of a piece that is the record's message, and so is no part of its own label.
func (c Context) withoutMessage() Context {
	plain := *c.get()
	plain.label = plain.logger
	plain.style = withoutLevel(plain.logger)
	c.words = &plain
	return c
}

const (
	maxContextBytes = 2 << 10 // of a prefix or a suffix that are looked at
	maxContexts     = 4096
)

// Contexts reads the contexts of one input. Only the time differs between most lines of a request, so the rest is
// read once and then only compared. The zero value is ready to use.
type Contexts struct {
	clock    dayClock
	text     []byte // of the line that is being looked up
	byText   map[string]*words
	lastText string
	last     *words
}

// Around reads the text before and after a payload, in a line that has an outer context.
func (c *Contexts) Around(prefix, suffix []byte, outer Context) Context {
	prefix = prefix[:min(len(prefix), maxContextBytes)]
	suffix = suffix[:min(len(suffix), maxContextBytes)]
	var written stamp
	written.find(prefix)
	beforeTime := prefix[:written.start]
	afterTime := prefix[written.end:]
	if len(suffix) == 0 && c.isLast(beforeTime, afterTime, outer.words) {
		c.stamp(&outer, c.last, &written)
		return outer
	}
	c.text = append(c.text[:0], beforeTime...)
	c.text = append(c.text, afterTime...)
	prefixEnd := len(c.text)
	c.text = append(c.text, '\n')
	c.text = append(c.text, suffix...)

	found := c.find(outer.words)
	if found == nil {
		fields := pairsIn(c.text)
		request := requestIn(c.text)
		if request.Value != "" && !slices.Contains(fields, request) {
			fields = append(fields, request)
		}
		found = c.add(joinKey(sourceIn(prefix), request.Value), labelOf(c.text[:prefixEnd]), fields, outer)
	}
	c.stamp(&outer, found, &written)
	return outer
}

// Mention returns the key, the label and the time of a line that holds no payload. It keeps nothing, as most such
// lines are unlike any other.
func (c *Contexts) Mention(line []byte, outer Context) (key, label string, at time.Duration) {
	line = line[:min(len(line), maxContextBytes)]
	at = cmp.Or(c.TimeIn(line), outer.At)
	key = outer.Key()
	if request := requestIn(line).Value; request != "" {
		key = joinKey(sourceIn(line), request)
	}
	if key != "" {
		label = labelOf(line)
	}
	return key, label, at
}

// isLast reports whether a prefix is the one that was added last, as most are. That spares a copy of it.
func (c *Contexts) isLast(beforeTime, afterTime []byte, outer *words) bool {
	last := c.lastText
	end := len(beforeTime) + len(afterTime)
	if len(last) != end+len("\n") || last[end] != '\n' || c.last.outer != outer {
		return false
	}
	return last[:len(beforeTime)] == string(beforeTime) && last[len(beforeTime):end] == string(afterTime)
}

// find returns the words that are known for the text, or nil.
func (c *Contexts) find(outer *words) *words {
	found := c.last
	if c.lastText != string(c.text) {
		found = c.byText[string(c.text)]
	}
	if found == nil || found.outer != outer {
		return nil
	}
	return found
}

// add completes the words of the text with those of its outer context, and keeps them.
func (c *Contexts) add(key, label string, fields frame.Fields, outer Context) *words {
	added := &words{key: cmp.Or(key, outer.Key()), label: outer.Label() + label, outer: outer.words}
	isSameStatement := c.last != nil && c.last.label == added.label
	if isSameStatement {
		added.label = c.last.label
		added.style = c.last.style
	} else {
		added.style = withoutLevel(added.label)
	}
	if inherited := outer.get().fields; inherited != nil {
		fields = slices.Concat(*inherited, fields)
	}
	if len(fields) > 0 {
		fields = fields[:min(len(fields), maxFields)]
		added.fields = &fields
	}
	c.keep(added)
	added.text = c.lastText
	return added
}

func (c *Contexts) keep(found *words) {
	if c.byText == nil {
		c.byText = map[string]*words{}
	}
	if len(c.byText) == maxContexts {
		clear(c.byText)
	}
	c.last = found
	c.lastText = string(c.text)
	c.byText[c.lastText] = found
}

// stamp gives a copy of an outer context the words and the time of a line. A line with no time keeps the outer one.
func (c *Contexts) stamp(context *Context, found *words, written *stamp) {
	context.words = found
	if at := c.clock.arrival(written); at != 0 {
		context.At = at
	}
	if written.logged.Year != 0 {
		context.Time = written.logged
	}
}
