package envelope

import (
	"bytes"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
)

// chunkMarks are pieces of text that chunks have and requests do not.
var chunkMarks = [...]string{"choices", "delta", "finish_reason", "candidates", "content_block", "chat.completion",
	"sequence_number", "usageMetadata", "message_start"}

func hasChunkMark(text []byte) bool {
	if _, rest, found := bytes.Cut(text, []byte(`"done`)); found { // Ollama's
		if rest = bytes.TrimLeft(rest, `\": `); bytes.HasPrefix(rest, []byte("false")) || bytes.HasPrefix(rest, []byte("true")) {
			return true
		}
	}
	return slices.ContainsFunc(chunkMarks[:], func(mark string) bool {
		_, rest, found := bytes.Cut(text, []byte(mark))
		return found && len(rest) > 0 && (rest[0] == '"' || rest[0] == '\\' || rest[0] == '.' || rest[0] == '_')
	})
}

func looksLikeChunkEnd(line []byte) bool {
	return bytes.HasSuffix(bytes.TrimRight(line, ` "'`), []byte{'}'}) && bytes.Count(line, []byte(`":`)) > 1 && hasChunkMark(line)
}

func (t *text) unread(l *frame.Line) {
	fault := assemble.Unread.At(l.Position, "this line looks like part of a chunk, and was not read")
	if fault.Excerpt = excerpt.Around(l.Text, 0); !t.link.conn.MidStream() {
		fault.Severity = stream.SeverityWarning
	}
	t.framer.Note(fault)
}
