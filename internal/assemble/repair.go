package assemble

import (
	"bytes"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

// Repairs wait for the end of the stream, as only the whole text can show that
// the plain reading is impossible. Guessing earlier turns "100" into "10".

// A text is taken for resent only if it is too long to be a model repeating itself by chance.
const (
	leastSnapshots   = 3
	leastResentBytes = 12
)

// RepairText undoes content or reasoning that was sent more than once.
func (b *Builder) RepairText(c *stream.Choice) {
	for _, kind := range [...]stream.DeltaKind{stream.Reasoning, stream.Content} {
		t := Lane(c, kind)
		if t.Count() < leastSnapshots {
			continue
		}
		switch last := t.Of(t.Last()); {
		case periodic(last, t.Piece(0).End):
		case Cumulative(t) && grows(t) >= leastSnapshots-1:
			b.FlagAt(textCumulative, t.Piece(1).Position, "each "+kind.String()+" delta repeats all the text before it").Repair = "kept only what each delta adds"
			KeepAdditions(t)
		case t.Count() > leastSnapshots && len(last) >= leastResentBytes && bytes.Equal(last, t.Bytes()[:t.Last().Start]):
			b.FlagAt(textResent, t.Last().Position, "the last "+kind.String()+" delta is the whole text again").Repair = "dropped the copy"
			dropPiece(t, t.Last())
		}
	}
}

// Cumulative reports whether a text has several pieces, and each begins with the one before.
func Cumulative(t *stream.Text) bool {
	var before []byte
	for _, text := range t.Pieces() {
		if !bytes.HasPrefix(text, before) {
			return false
		}
		before = text
	}
	return t.Count() > 1
}

// KeepAdditions cuts each piece of a cumulative text down to what it adds.
func KeepAdditions(t *stream.Text) {
	seen := 0
	t.Rewrite(func(_ stream.Piece, text []byte) []byte {
		added := text[seen:]
		seen = len(text)
		return added
	})
}

func grows(t *stream.Text) (times int) {
	before := t.Piece(0).End
	for _, text := range t.Pieces() {
		if len(text) > before {
			times++
		}
		before = len(text)
	}
	return times
}

// periodic reports whether text is its own start over and over, as "ha", "haha" and "hahaha" are.
func periodic(text []byte, period int) bool {
	return bytes.HasPrefix(text, text[min(period, len(text)):])
}

func dropPiece(t *stream.Text, unwanted stream.Piece) {
	t.Rewrite(func(p stream.Piece, text []byte) []byte {
		if p == unwanted {
			return nil
		}
		return text
	})
}

func isObject(text []byte) bool { return payload.JSON(text).Value().Kind() == payload.Object }

func (b *Builder) checkArguments(c *stream.Choice, call *stream.Call) {
	t := &call.Arguments
	if call.FreeText {
		return
	}
	if t.Len() == 0 {
		if b.Complete && c.Outcome != stream.HitLimit {
			b.FlagAt(argumentsEmpty, call.Position, "the arguments of "+excerpt.Quote(call.Name)+` are "", which is not JSON`)
		}
		return
	}
	v, syntax := payload.Parse(t.Bytes())
	if syntax == nil && v.Kind() == payload.Object {
		return
	}
	of := "the arguments of " + excerpt.Quote(call.Name)
	switch {
	case syntax == nil && isObject(v.Bytes()):
		b.FlagAt(argumentsEncodedTwice, t.Locate(0), of+" are a JSON string that holds the object").Repair = "decoded them once"
		t.Rewrite(func(p stream.Piece, _ []byte) []byte {
			if p.Start > 0 {
				return nil
			}
			return v.Bytes()
		})
	case syntax == nil:
		b.FlagAt(ArgumentsInvalid, t.Locate(0), of+" are "+v.Kind().String()+", not an object").Excerpt = excerpt.Around(t.Bytes(), 0)
	case !b.repairArguments(t, of):
		b.flagArguments(c, t, of, syntax)
	}
}

// repairArguments tries each known fault on arguments that do not parse, and takes the one after which they do.
func (b *Builder) repairArguments(t *stream.Text, of string) bool {
	if t.Count() < 2 {
		return false
	}
	first, last, beforeLast := t.Piece(0), t.Of(t.Last()), t.Bytes()[:t.Last().Start]
	switch {
	case isObject(last) && payload.Equal(last, beforeLast):
		b.FlagAt(argumentsResent, t.Last().Position, of+" are sent again, whole").Repair = "dropped the copy"
		dropPiece(t, t.Last())
	case Cumulative(t) && isObject(last):
		b.FlagAt(argumentsCumulative, t.Piece(1).Position, "each fragment of "+of+" repeats all the text before it").Repair = "kept only what each fragment adds"
		KeepAdditions(t)
	case string(t.Of(first)) == "{}" && isObject(t.Bytes()[first.End:]):
		b.FlagAt(argumentsPlaceholder, t.Piece(1).Position, of+" follow the placeholder {} of "+lineName(first.Line)).Repair = "dropped the placeholder"
		dropPiece(t, first)
	case string(last) == "{}" && isObject(beforeLast):
		b.FlagAt(argumentsPlaceholder, t.Last().Position, "the placeholder {} follows "+of).Repair = "dropped the placeholder"
		dropPiece(t, t.Last())
	default:
		return false
	}
	return true
}

func (b *Builder) flagArguments(c *stream.Choice, t *stream.Text, of string, syntax *payload.SyntaxError) {
	rule, message := ArgumentsInvalid, of+" are not JSON: "+syntax.Error()
	switch {
	case syntax.Limit:
		rule, message = frame.PastLimit, of+" were not checked: "+syntax.Error()
	case syntax.Cut && c.Outcome == stream.HitLimit:
		rule, message = ArgumentsCut, "the token limit cut "+of+" short"
	case syntax.Cut && (c.Finish == "" || b.Error != nil): // the stream's end is the fault
		return
	case syntax.Cut:
		message = of + " stop before their end, yet the finish reason is " + excerpt.Quote(c.Finish)
	}
	b.FlagAt(rule, t.Locate(syntax.Offset), message).Excerpt = excerpt.Around(t.Bytes(), syntax.Offset)
}
