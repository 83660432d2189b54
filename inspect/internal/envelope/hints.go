package envelope

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/redact"
)

// hints gathers what an input looks like, for the message if it holds no stream.
type hints struct {
	lines                    int
	first, form, limit, curl string
	exchanges                int
	request, capture         bool
}

const (
	hintLines  = 2000
	recapture  = "; capture the raw response with curl -N, or point the client at ssescope proxy"
	sdkObjects = "it looks like objects that an SDK has parsed and printed" + recapture
	bedrock    = "it is Amazon Bedrock's binary event stream, which is not SSE and which ssescope does not read"
)

var knownForms = [...]struct{ mark, form string }{
	{":event-type", bedrock},
	{"ChatCompletionChunk(", sdkObjects}, {"ChoiceDelta(", sdkObjects}, {"ModelResponseStream(", sdkObjects},
	{"AIMessageChunk(", sdkObjects}, {"DeltaEvent(", sdkObjects}, {"GenerateContentResponse(", sdkObjects},
	{"ChatResponse(", sdkObjects}, {"additional_kwargs=", sdkObjects},
	{"'choices':", "it looks like Python dicts, not JSON; print each chunk with json.dumps" + recapture},
	{"choices: [", "it looks like console.log output, not JSON; print each chunk with JSON.stringify" + recapture},
	{"<Buffer ", "it looks like Node's dump of a Buffer; print chunk.toString()" + recapture},
	{"\x00a\x00t\x00a\x00:", "it looks like UTF-16 with no byte order mark; save it as UTF-8"},
	{"{\\rtf", "it is rich text; save it as plain text"},
	{"{“", "its quotes have been curled by a word processor, so it is not JSON; copy it as plain text"},
	{"&quot;choices&quot;", "its JSON is escaped as HTML; copy the text from the page, not from its source"},
}

func (h *hints) see(l *frame.Line) {
	if h.lines++; h.lines > hintLines || h.form != "" {
		return
	}
	line := l.Text[:min(len(l.Text), 8<<10)]
	if h.first == "" {
		h.first = string(bytes.TrimSpace(line[:min(len(line), 400)]))
	}
	for _, known := range knownForms {
		if bytes.Contains(line, []byte(known.mark)) {
			h.form = known.form
			return
		}
	}
	if title := pageTitle(line); title != "" {
		h.form = "it is a web page with the title " + strconv.Quote(redact.Secrets(nil).Text(title))
	}
}

func (h *hints) seeHeader(header stream.Header) {
	if strings.Contains(header["content-type"], "amazon.eventstream") {
		h.form = bedrock
	} else if coding := header["content-encoding"]; (coding == "br" || coding == "deflate") && h.form == "" {
		h.form = "the body has Content-Encoding " + coding + ", which ssescope does not undo; ask for gzip or identity"
	}
}

func (h *hints) best(x *stream.Exchange) string {
	if x != nil {
		h.seeHeader(x.Header)
	}
	general := "it is empty"
	switch {
	case h.exchanges > 0:
		general = "no model's reply is among its exchanges (" + strconv.Itoa(h.exchanges) + ")"
	case h.request:
		general = "it looks like a request, not a reply; send it with -d, or pass it with --request"
	case !utf8.ValidString(h.first[:len(h.first)*3/4]) && strings.ContainsFunc(h.first, func(r rune) bool { return r < '\t' }):
		general = "it is binary data"
	case h.first != "":
		general = "it begins " + strconv.Quote(excerpt.Shorten(redact.Secrets(nil).Text(h.first), 160))
	}
	return cmp.Or(h.form, h.limit, h.curl, general)
}
