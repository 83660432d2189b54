package input

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
)

// hints gathers what an input looks like, for the message if it holds no stream.
type hints struct {
	lines     int    // that held no stream
	first     string // the start of the first of them
	form      string // what the input is, if that is known
	limit     string // the limit that it is past
	curl      string // curl's own error
	exchanges int    // HTTP exchanges in it
	request   bool   // it holds the body of a request
	capture   bool   // it was meant to hold a stream
	isPage    bool
}

const (
	hintLines = 2000
	recapture = "; capture the raw response with curl -N, or point the client at ssescope proxy"
)

// unreadableForms are forms of a stream that have lost too much of it, each known by a mark in some line.
var unreadableForms = [...]struct{ mark, form string }{
	{"<Buffer ", "it looks like Node's dump of a Buffer; print chunk.toString()" + recapture},
	{"Uint8Array(", "it looks like a dump of a Uint8Array; print it through a TextDecoder" + recapture},
	{"\x00a\x00t\x00a\x00:", "it looks like UTF-16 with no byte order mark; save it as UTF-8"},
	{"Stream object at 0x", "it names an SDK's stream object, and not its chunks; print each chunk in a loop"},
	{"text_delta'", "it looks like the deltas of events, without the events around them; print each whole event"},
}

// foreignFormats are files that are not plain text, each known by the bytes at an offset.
var foreignFormats = [...]struct {
	offset      int
	magic, form string
}{
	{0, `{\rtf`, "it is rich text (RTF); save it as plain text"},
	{0, "PK\x03\x04", "it is a zip archive, or a document that is one; unpack it, or save it as plain text"},
	{257, "ustar\x00", "it is a tar archive; unpack it, and pass the folder"},
	{257, "ustar  \x00", "it is a tar archive; unpack it, and pass the folder"},
	{0, "7z\xbc\xaf\x27\x1c", "it is a 7z archive; unpack it, and pass the folder"},
	{0, "Rar!\x1a\x07", "it is a RAR archive; unpack it, and pass the folder"},
	{0, "\xfd7zXZ\x00", "it is compressed with xz; pipe it through xz -dc"},
	{4, "1AY&SY", "it is compressed with bzip2; pipe it through bzip2 -dc"},
	{0, "%PDF-", "it is a PDF document" + recapture},
	{0, "\xd0\xcf\x11\xe0", "it is a Word or Excel document; save it as plain text"},
	{0, "\x89PNG", "it is a picture" + recapture},
	{0, "\xff\xd8\xff", "it is a picture" + recapture},
	{0, "\xd4\xc3\xb2\xa1", "it is a packet capture; in Wireshark, follow the HTTP stream and save that"},
	{0, "SQLite format 3\x00", "it is an SQLite database; export the column that holds the stream"},
}

// A foreignFile is a file that is not plain text. Lines of a stream may show through
// it, but mixed with its own markup, so that anything rebuilt from them would be wrong.
type foreignFile struct {
	hints *hints
}

// beginForeign reports whether the first line of an input is that of a foreign file, and if so skips the rest.
func (t *text) beginForeign(l *frame.Line) bool {
	if l.Range.Start > 0 {
		return false
	}
	for _, format := range foreignFormats {
		if len(l.Text) > format.offset && startsWith(l.Text[format.offset:], format.magic) {
			t.in.hints.form = format.form
			t.special = foreignFile{&t.in.hints}
			t.special.line(l)
			return true
		}
	}
	return false
}

func (f foreignFile) line(l *frame.Line) {
	f.hints.capture = f.hints.capture || (bytes.Contains(l.Text, []byte("data:")) && hasChunkMark(l.Text))
}

func (foreignFile) close() {}

// noteExchange records whether an exchange asks a model for a reply, which its input should then hold.
func (in *Input) noteExchange(x *stream.Exchange) {
	if in.taken == 0 && !in.hints.capture && (x.URL != "" || len(x.RequestBody) > 0) {
		in.hints.capture = dialect.OfRequest(x.URL, payload.JSON(x.RequestBody).Value()) != nil
	}
}

// noteUnread shows the hints a line, as long as the input has given no payload.
func (t *text) noteUnread(l *frame.Line) {
	if t.in.taken == 0 {
		t.in.hints.see(l)
	}
}

func (h *hints) see(l *frame.Line) {
	const longestLine, longestStart = 8 << 10, 400
	h.lines++
	if h.lines > hintLines || h.form != "" {
		return
	}
	line := l.Text[:min(len(l.Text), longestLine)]
	if h.first == "" {
		h.first = string(bytes.TrimSpace(line[:min(len(line), longestStart)]))
		start := strings.ToLower(h.first)
		h.isPage = strings.HasPrefix(start, "<html") || strings.HasPrefix(start, "<!doctype html")
	}
	for _, known := range unreadableForms {
		if bytes.Contains(line, []byte(known.mark)) {
			h.form = known.form
			return
		}
	}
	if title := pageTitle(line); title != "" {
		h.form = "it is a web page with the title " + strconv.Quote(redact.Secrets(nil).Text(title))
	}
}

func (h *hints) best() string { return cmp.Or(h.form, h.limit, h.curl, h.general()) }

func (h *hints) general() string {
	start := strconv.Quote(excerpt.Shorten(redact.Secrets(nil).Text(h.first), 160))
	switch {
	case h.isPage:
		return "it is a web page"
	case h.exchanges > 0 && h.capture && h.first != "":
		return "it records a request to a model, but the response begins " + start
	case h.exchanges > 0 && h.capture:
		return "it records a request to a model, but no reply"
	case h.exchanges > 0:
		return "no model's reply is among its exchanges (" + strconv.Itoa(h.exchanges) + ")"
	case h.request:
		return "it looks like a request, not a reply; send it with -d, or pass it with --request"
	case isBinary(h.first):
		return "it is binary data"
	case h.first != "":
		return "it begins " + start
	}
	return "it is empty"
}

// isBinary reports whether the start of a file is no text. Its end is ignored, as it may cut a character.
func isBinary(start string) bool {
	hasControls := strings.ContainsFunc(start, func(r rune) bool { return r < '\t' })
	return hasControls && !utf8.ValidString(start[:len(start)*3/4])
}
