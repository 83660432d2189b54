package input

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/input/log"
	"github.com/ssescope/ssescope/internal/input/paste"
	"github.com/ssescope/ssescope/internal/input/transcript"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
)

// hints gathers what an input looks like, for the message if it holds no stream.
type hints struct {
	text        []byte // the first lines that held no payload, and the latest
	lineNumbers []int  // of those
	form        string // what the input is, if that is known
	limit       string // the limit that it is past
	curl        string // curl's own error
	omitted     string // why its request could not be read
	unanswered  int    // requests that were reported with no reply
	isCapture   bool   // it was meant to hold a stream
}

// noteUnread shows the hints a line, or a value with the context around it, as long as the input has given no payload.
func (in *input) noteUnread(l *frame.Line, context *log.Context) {
	const maxText, maxLine = 64 << 10, 8 << 10
	h := &in.hints
	latest := 0
	if len(h.lineNumbers) > 0 {
		latest = h.lineNumbers[len(h.lineNumbers)-1]
	}
	if in.payloads > 0 || l.Line == latest {
		return
	}
	if len(h.text) > 2*maxText {
		h.dropMiddle(maxText, maxText/2)
	}
	if latest > 0 && latest < l.Line-1 {
		h.text = append(h.text, '\n')
		h.lineNumbers = append(h.lineNumbers, l.Line-1)
	}
	prefix, _, _ := strings.Cut(context.Text(), "\n")
	h.text = append(h.text, prefix...)
	h.text = append(h.text, bytes.ReplaceAll(l.Text[:min(len(l.Text), maxLine)], []byte{'\n'}, []byte{' '})...)
	h.text = append(h.text, '\n')
	h.lineNumbers = append(h.lineNumbers, l.Line)
}

// dropMiddle keeps the lines that fill about so many bytes at each end of the text. A log ends in its error.
func (h *hints) dropMiddle(first, last int) {
	from := bytes.LastIndexByte(h.text[:first], '\n') + 1
	to := bytes.LastIndexByte(h.text[:len(h.text)-last], '\n') + 1
	linesBefore := func(offset int) int { return bytes.Count(h.text[:offset], []byte{'\n'}) }
	h.lineNumbers = slices.Delete(h.lineNumbers, linesBefore(from), linesBefore(to))
	h.text = slices.Delete(h.text, from, to)
}

// lineOf returns the line of the input that a line of the text was. Both count from 1.
func (h *hints) lineOf(line int) int { return h.lineNumbers[line-1] }

// noteExchange records whether an exchange asks a model for a reply, which its input should then hold.
func (in *input) noteExchange(x *stream.Exchange) {
	h := &in.hints
	h.omitted = cmp.Or(x.Omitted, h.omitted)
	if in.payloads == 0 && !h.isCapture && (x.URL != "" || len(x.RequestBody) > 0) {
		h.isCapture = dialect.OfRequest(x.URL, payload.JSON(x.RequestBody).Value()) != nil
	}
}

func (h *hints) unreadable() string { return paste.Unreadable(h.text) }

// best says what the input seems to be. It has held some HTTP exchanges.
func (h *hints) best(exchanges int) string {
	page := ""
	if title := transcript.PageTitle(h.text); title != "" {
		page = "it is a web page with the title " + strconv.Quote(redact.Secrets(nil).Text(title))
	}
	return cmp.Or(h.form, h.unreadable(), page, h.limit, h.curl, h.omitted, h.general(exchanges))
}

func (h *hints) general(exchanges int) string {
	const maxStart = 400
	line, _, _ := bytes.Cut(bytes.TrimSpace(h.text), []byte{'\n'})
	first := string(bytes.TrimSpace(line[:min(len(line), maxStart)]))
	start := strconv.Quote(excerpt.Shorten(redact.Secrets(nil).Text(first), 160))
	lower := strings.ToLower(first)
	switch {
	case strings.HasPrefix(lower, "<html") || strings.HasPrefix(lower, "<!doctype html"):
		return "it is a web page"
	case exchanges > 0 && h.isCapture && first != "":
		return "it records a request to a model, but the response begins " + start
	case exchanges > 0 && h.isCapture:
		return "it records a request to a model, but no reply"
	case exchanges > 0:
		return "no model's reply is among its exchanges (" + strconv.Itoa(exchanges) + ")"
	case isBinary(first):
		return "it is binary data"
	case first != "":
		return "it begins " + start
	case h.isCapture:
		return "it has a request to a model, but neither its body nor its reply"
	}
	return "it is empty"
}

// isBinary reports whether the start of a file is no text. Its end is ignored, as it may cut a character.
func isBinary(start string) bool {
	hasControls := strings.ContainsFunc(start, func(r rune) bool { return r < '\t' })
	return hasControls && !utf8.ValidString(start[:len(start)*3/4])
}

// A foreignFile takes the lines of a file that is not plain text, and only looks whether a stream shows through.
type foreignFile struct {
	hints *hints
}

func (*foreignFile) Continues([]byte) bool { return true }

func (f *foreignFile) Add(l *frame.Line) {
	h := f.hints
	h.form = cmp.Or(h.form, paste.ForeignFormat(l.Text))
	_, data, isData := bytes.Cut(l.Text, []byte("data:"))
	if isData && !h.isCapture {
		h.isCapture = chunk.Is(chunk.ObjectIn(bytes.ReplaceAll(data, []byte(`\{`), []byte("{"))).Value)
	}
}

func (*foreignFile) Close(func(*frame.Line)) {}
