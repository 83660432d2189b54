package input

import (
	"bytes"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/literal"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file recognises text that was meant as a chunk, so that none is passed over in silence.

// chunkMarks are names that chunks have and requests do not.
var chunkMarks = [...]string{
	"choices", "delta", "finish_reason", "candidates", "content_block", "chat.completion",
	"sequence_number", "usageMetadata", "message_start", "is_finished",
}

// printedMarks are further names that only printed chunks have, or only their parts.
var printedMarks = [...]string{
	"tool_call_chunks", "tool_calls", "response_metadata", "additional_kwargs", "message_stop", "done_reason", "done",
	"function",
}

func hasChunkMark(text []byte) bool {
	_, rest, _ := bytes.Cut(text, []byte(`"done`))
	rest = bytes.TrimLeft(rest, `\": `)
	if startsWith(rest, "false") || startsWith(rest, "true") {
		return true
	}
	return hasMark(text, chunkMarks[:], `"\._`)
}

// hasMark reports whether one of the marks is first followed by one of some bytes.
func hasMark(text []byte, marks []string, followers string) bool {
	for _, mark := range marks {
		_, rest, _ := bytes.Cut(text, []byte(mark))
		if len(rest) > 0 && bytes.ContainsAny(rest[:1], followers) {
			return true
		}
	}
	return false
}

func hasPrintedMark(text []byte) bool {
	const followers = `=':"`
	return hasMark(text, chunkMarks[:], followers+"_.") || hasMark(text, printedMarks[:], followers)
}

func holdsPrintedChunk(text []byte) bool {
	start := literal.Find(text)
	return start >= 0 && hasPrintedMark(text[start:])
}

// holdsWholeChunk reports whether a line has all of a chunk that some dialect knows, and nothing that closes more.
func holdsWholeChunk(line []byte) bool {
	if len(line) == 0 {
		return false
	}
	var chunk, rest []byte
	if start := literal.Find(line); start >= 0 {
		object, err := literal.Parse(line[start:])
		if err != nil {
			return false
		}
		chunk = object.JSON
		rest = line[start+object.End:]
	} else {
		start = firstObject(line)
		end := start + frame.ValueEnd(line[start:])
		chunk = line[start:end]
		rest = line[end:]
	}
	closesMore := bytes.ContainsAny(rest, `)]}'"`) || startsWith(rest, ",")
	endsInBracket := len(rest) > 0 || bytes.ContainsAny(line[len(line)-1:], ")}")
	return endsInBracket && !closesMore && isChunk(payload.JSON(chunk).Value())
}

// looksLikeChunk reports whether a line holds a chunk or its start, as JSON or printed.
func looksLikeChunk(line []byte) bool {
	hasMarkedObject := firstObject(line) < len(line) && hasChunkMark(line)
	return holdsDataField(line) || hasMarkedObject || holdsPrintedChunk(line) || holdsWholeChunk(line)
}

// looksLikeChunkEnd reports whether a line is what is left of a chunk that has lost its start.
func looksLikeChunkEnd(line []byte) bool {
	endsObject := bytes.HasSuffix(bytes.TrimRight(line, ` "'`), []byte{'}'})
	return endsObject && bytes.Count(line, []byte(`":`)) > 1 && hasChunkMark(line)
}

// unread reports a line that may have held a chunk. Outside a stream it is a warning, unless the next
// payload shows that it was the first of one.
func (t *text) unread(l *frame.Line) {
	t.in.hints.capture = true
	fault := unreadFault(l)
	if t.link.conn.MidStream() {
		t.in.unreadLine = l.Line
	} else {
		fault.Severity = stream.SeverityWarning
		t.passOverBroken(l)
	}
	t.framer.Note(fault)
}

func unreadFault(l *frame.Line) stream.Finding {
	fault := assemble.Unread.At(l.Position, "this line looks like part of a chunk, and was not read")
	fault.Excerpt = excerpt.Around(l.Text, 0)
	return fault
}
