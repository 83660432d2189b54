package assemble

import (
	"bytes"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

func isObject(text []byte) bool { return payload.JSON(text).Value().Kind() == payload.Object }

func (p *Part) argumentsName() string { return "the arguments of " + excerpt.Quote(p.Call.Name) }

// checkArguments reports arguments that are not one JSON object, and repairs the faults that are known.
func (p *Part) checkArguments() {
	r := p.choice.reply
	if p.Call.FreeText || p.repairCumulative() {
		return
	}
	p.buffer.release()
	arguments := p.Call.Arguments
	if arguments.Len() == 0 {
		if r.Complete && p.choice.Outcome != stream.HitLimit {
			r.FlagAt(argumentsEmpty, p.Position, p.argumentsName()+` are "", which is not JSON`)
		}
		return
	}

	v, syntax := payload.Parse(arguments.Bytes())
	switch {
	case syntax != nil:
		if !p.dropStrayPiece() {
			p.flagSyntax(syntax)
		}
	case v.Kind() == payload.Object:
	case isObject(v.Bytes()):
		p.decodeOnce(v)
	default:
		f := ArgumentsInvalid.At(arguments.Locate(0), p.argumentsName()+" are "+v.Kind().String()+", not an object")
		f.Excerpt = excerpt.Around(arguments.Bytes(), 0)
		r.Report(f)
	}
}

func (p *Part) reportRepair(rule *stream.Rule, where stream.Position, message, repair string) {
	f := rule.At(where, message)
	f.Repair = repair
	p.choice.reply.Report(f)
}

// repairCumulative handles fragments that each hold all the arguments so far, and reports whether they did.
func (p *Part) repairCumulative() bool {
	t := p.buffer
	if !t.isCumulative() || !isObject(t.longest) {
		return false
	}
	isOneCopy := len(t.held) == 1 && t.timesGrown() == 0
	isPadding := len(bytes.TrimSpace(t.text.Bytes())) == 0 // Only then can the fragments be JSON when they are joined.
	if isOneCopy || isPadding {
		return false
	}
	message := "each fragment of " + p.argumentsName() + " repeats all the text before it"
	p.reportRepair(ArgumentsCumulative, t.held[0].at, message, "kept only what each fragment adds")
	t.keepAdditions()
	return true
}

func (p *Part) decodeOnce(quoted payload.Value) {
	message := p.argumentsName() + " are a JSON string that holds the object"
	p.reportRepair(argumentsEncodedTwice, p.Call.Arguments.Locate(0), message, "decoded them once")
	p.buffer.rewrite(func(piece stream.Piece, _ []byte, _ *Part) []byte {
		if piece.Start > 0 {
			return nil
		}
		return quoted.Bytes()
	})
}

// dropStrayPiece drops a copy or a placeholder without which the arguments parse, and reports whether there was one.
func (p *Part) dropStrayPiece() bool {
	arguments := p.Call.Arguments
	if arguments.Count() < 2 {
		return false
	}
	const placeholder = "{}"
	text := arguments.Bytes()
	first := arguments.Holding(0)
	last := arguments.Holding(len(text))
	lastText := text[last.Start:]
	beforeLast := text[:last.Start]

	stray := last
	switch {
	case isObject(lastText) && payload.Equal(lastText, beforeLast):
		p.reportRepair(ArgumentsResent, last.Position, p.argumentsName()+" are sent again, whole", "dropped the copy")
	case string(text[:first.End]) == placeholder && isObject(text[first.End:]):
		message := p.argumentsName() + " follow the placeholder {}" + OnLine(first.Position)
		f := ArgumentsPlaceholder.At(arguments.Locate(first.End), message)
		f.Repair = "dropped the placeholder"
		f.Related = []stream.Related{Earlier(first.Position, "the placeholder")}
		p.choice.reply.Report(f)
		stray = first
	case string(lastText) == placeholder && isObject(beforeLast):
		message := "the placeholder {} follows " + p.argumentsName()
		p.reportRepair(ArgumentsPlaceholder, last.Position, message, "dropped the placeholder")
	default:
		return false
	}
	p.buffer.rewrite(func(piece stream.Piece, text []byte, _ *Part) []byte {
		if piece == stray {
			return nil
		}
		return text
	})
	return true
}

func (p *Part) flagSyntax(syntax *payload.SyntaxError) {
	c := p.choice
	rule := ArgumentsInvalid
	message := p.argumentsName() + " are not JSON: " + syntax.Error()
	switch {
	case syntax.Limit:
		rule = frame.PastLimit
		message = p.argumentsName() + " were not checked: " + syntax.Error()
	case lacksStart(p.Call.Arguments.Bytes()):
		message = p.argumentsName() + " lack their start, as if their first fragment was lost"
		syntax.Offset = 0
	case !syntax.Cut:
	case c.Outcome == stream.HitLimit:
		rule = ArgumentsCut
		message = "the token limit cut " + p.argumentsName() + " short"
	case c.reply.Error != nil, !c.hasEnded():
		return // The way that the stream ends is the fault.
	case c.Finish != "":
		message = p.argumentsName() + " stop before their end, yet the finish reason is " + excerpt.Quote(c.Finish)
	}
	arguments := p.Call.Arguments
	f := rule.At(arguments.Locate(syntax.Offset), message)
	f.Excerpt = excerpt.Around(arguments.Bytes(), syntax.Offset)
	c.reply.Report(f)
}

// lacksStart reports whether arguments that are not JSON are the end of an object.
func lacksStart(arguments []byte) bool {
	for _, start := range []string{`{`, `{"`, `{"key`, `{"key":`, `{"key":"`} {
		if isObject(append([]byte(start), arguments...)) {
			return true
		}
	}
	return false
}

// hasEnded reports whether the server has said that a choice of a closing stream is over.
func (c *Choice) hasEnded() bool {
	return c.Finish != "" || (c.reply.Complete && c.reply.dialect.FinishOptional)
}
