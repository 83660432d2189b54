package paste

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/frame"
)

const recapture = "; capture the raw response with curl -N, or point the client at ssescope proxy"

// unreadableForms are forms of a stream that have lost too much of it, each known by a pattern in some line.
var unreadableForms = [...]struct{ pattern, description string }{
	{`<Buffer `, "it looks like Node's dump of a Buffer; print chunk.toString()" + recapture},
	{`Uint8Array\(`, "it looks like a dump of a Uint8Array; print it through a TextDecoder" + recapture},
	{`\x00a\x00t\x00a\x00:`, "it looks like UTF-16 with no byte order mark; save it as UTF-8"},
	{`Stream object at 0x`, "it names an SDK's stream object, and not its chunks; print each chunk in a loop"},
	{`_delta'`, "it looks like the deltas of events, without the events around them; print each whole event"},
	{
		`(?:Chunk|Response|Event|Delta|Completion|Result|Message)\w* ?` +
			`(?:\(\w+=[^'"\n]*, \w+=[^\n]*=null\b|[\[{] ?\w+ ?= ?[^\n]*, \w+ ?=)`,
		"it looks like Java's toString, which does not quote text, so it cannot be read exactly; " +
			"log each chunk as JSON, or the body with an HTTP interceptor" + recapture,
	},
	{
		`\{[A-Z]\w*:\S*(?: [^ :]+)* [A-Z]\w*:`,
		"it looks like Go's %+v, which does not quote text, so it cannot be read exactly; " +
			"log each chunk with RawJSON() or json.Marshal" + recapture,
	},
}

var unreadablePatterns = sync.OnceValue(func() []*regexp.Regexp {
	var patterns []*regexp.Regexp
	for _, form := range unreadableForms {
		patterns = append(patterns, regexp.MustCompile(form.pattern))
	}
	return patterns
})

// Unreadable says which form that cannot be read a text is in, and how to capture the bytes. It is "" for any other.
func Unreadable(text []byte) string {
	for i, pattern := range unreadablePatterns() {
		if pattern.Match(text) {
			return unreadableForms[i].description
		}
	}
	return ""
}

// foreignFormats are files that are not plain text, each known by the bytes at an offset.
var foreignFormats = [...]struct {
	offset             int
	magic, description string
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

// ForeignFormat says what a file is whose first line shows that it is not plain text, or returns "". Lines of a
// stream may show through such a file, but mixed with its own markup, so anything rebuilt from them would be wrong.
func ForeignFormat(firstLine []byte) string {
	for _, format := range foreignFormats {
		if len(firstLine) > format.offset && frame.HasPrefix(firstLine[format.offset:], format.magic) {
			return format.description
		}
	}
	return ""
}

// IsPacketDump reports whether a line is the start of an IPv4 packet as tcpdump -A prints one: "E", and then dots
// for most of the bytes of its header.
func IsPacketDump(line []byte) bool {
	const headerBytes = 20
	return len(line) >= headerBytes && frame.HasPrefix(line, "E.") &&
		bytes.Count(line[:headerBytes], []byte{'.'}) >= headerBytes/3 && bytes.Contains(line[:headerBytes], []byte("@."))
}

// PacketDump returns the finding for a stream that stands in such a dump.
func PacketDump(where stream.Position) stream.Finding {
	const message = "tcpdump -A wrote a dot for each byte outside ASCII, and its own lines between packets"
	return assemble.Lossy.At(where, message)
}
