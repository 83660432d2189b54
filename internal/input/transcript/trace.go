package transcript

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/log"
	"github.com/ssescope/ssescope/internal/input/recording"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/route"
	"github.com/ssescope/ssescope/internal/timed"
)

// A Trace is the output of curl --trace or --trace-ascii: blocks of rows, each with its offset.
type Trace struct {
	Recordings *recording.Reader
	TimeIn     func(text []byte) time.Duration

	block    tracedBlock
	isASCII  bool
	exchange tracedExchange
}

type tracedBlock struct {
	kind   string // one of those below, or another that is not read
	size   int
	filled int
	at     time.Duration
}

// The kinds of block, as curl names them.
const (
	sendHeader = "Send header"
	sendData   = "Send data"
	recvHeader = "Recv header"
	recvData   = "Recv data"
)

type tracedExchange struct {
	requestHead, requestBody, responseHead, body []byte

	rows                  []tracedRow
	sent, headAt          time.Duration
	requestLine, headLine int
}

// A tracedRow is where the bytes of the body from start on were found.
type tracedRow struct {
	start int
	timed.Read
}

// BeginsTrace reports whether a line is the title of a block of a trace.
func BeginsTrace(line []byte) bool {
	line = withoutTraceTime(line)
	return bytes.HasPrefix(line, []byte("== Info: ")) ||
		bytes.HasPrefix(line, []byte("=> Send ")) ||
		bytes.HasPrefix(line, []byte("<= Recv "))
}

// Continues reports whether a line is anything but an event of a log, in which a title may also stand.
func (*Trace) Continues(line []byte) bool {
	digits, _, _ := bytes.Cut(line, []byte(": "))
	_, isRow := chunkSize(digits)
	return isRow || !log.IsWholeEvent(line)
}

// Add takes the next line.
func (t *Trace) Add(l *frame.Line) {
	const offsetDigits = 4
	line := withoutTraceTime(l.Text)
	if BeginsTrace(line) {
		t.fillTo(t.block.size, l)
		t.beginBlock(line, l)
		return
	}
	digits, row, _ := bytes.Cut(line, []byte(": "))
	offset, isNumber := chunkSize(digits)
	isInBlock := t.block.filled <= offset && offset < t.block.size
	if !isNumber || len(digits) < offsetDigits || !isInBlock {
		return
	}
	t.fillTo(offset, l)
	data, isHex := hexRow(row)
	if !isHex {
		data = row
		t.isASCII = true
	}
	t.add(data, l)
}

// hexRow reads a row of --trace: up to 16 bytes in hex, and then the same as text.
func hexRow(row []byte) ([]byte, bool) {
	const hexColumns = 16 * 3
	if len(row) <= hexColumns || row[2] != ' ' {
		return nil, false
	}
	data, err := hex.DecodeString(strings.ReplaceAll(string(row[:hexColumns]), " ", ""))
	return data, err == nil
}

// beginBlock reads a title such as "<= Recv data, 212 bytes (0xd4)", which ends the line l.
func (t *Trace) beginBlock(title []byte, l *frame.Line) {
	kind, rest, _ := strings.Cut(string(title[len("=> "):]), ", ")
	digits, _, _ := strings.Cut(rest, " ")
	size, _ := strconv.Atoi(digits) // 0 for "Info", which has no rows
	t.block = tracedBlock{kind: kind, size: size, at: t.TimeIn(l.Text[:len(l.Text)-len(title)])}

	x := &t.exchange
	if kind == sendHeader && len(x.responseHead) > 0 {
		t.readExchange()
	}
	switch {
	case kind == sendHeader && len(x.requestHead) == 0:
		x.sent = t.block.at
		x.requestLine = l.Line
	case kind == sendData && len(x.requestBody) == 0:
		x.requestLine = l.Line
	case kind == recvHeader && x.headLine == 0:
		x.headAt = t.block.at
		x.headLine = l.Line
	}
}

// fillTo restores what the offsets show to be missing from an ASCII row: spaces that an editor trimmed, or a CRLF.
func (t *Trace) fillTo(offset int, l *frame.Line) {
	const rowWidth = 64
	switch missing := offset - t.block.filled; {
	case missing == 1:
		t.add([]byte(" "), l)
	case missing > 1 && missing <= rowWidth:
		t.add([]byte(strings.Repeat(" ", missing-len("\r\n"))+"\r\n"), l)
	}
}

func (t *Trace) add(data []byte, l *frame.Line) {
	t.block.filled += len(data)
	x := &t.exchange
	if len(x.body)+len(x.requestBody)+len(x.requestHead)+len(x.responseHead) > limit.CassetteBytes {
		t.Recordings.Sink.Fail(fmt.Errorf("an exchange of the trace is past the limit of %d MiB", limit.CassetteBytes>>20))
		return
	}
	switch t.block.kind {
	case sendHeader:
		x.requestHead = append(x.requestHead, data...)
	case sendData:
		x.requestBody = append(x.requestBody, data...)
	case recvHeader:
		x.responseHead = append(x.responseHead, data...)
	case recvData:
		x.rows = append(x.rows, tracedRow{len(x.body), timed.Read{Position: l.Position, At: t.block.at}})
		x.body = append(x.body, data...)
	}
}

// Close reads the last exchange.
func (t *Trace) Close(func(*frame.Line)) { t.readExchange() }

// readExchange reads the exchange that has been gathered.
func (t *Trace) readExchange() {
	traced := t.exchange
	t.exchange = tracedExchange{}
	x := traced.exchange()
	isFinal := x.Status/100 == 2 || x.Status >= http.StatusBadRequest
	isUnanswered := x.Status == 0 && route.AsksModel(x)
	if !isFinal && !isUnanswered {
		return
	}
	if strings.Contains(x.Header["transfer-encoding"], "chunked") {
		traced.dechunk()
	}
	t.Recordings.Totals.Exchanges++
	response := recording.Response{Exchange: x}
	if t.isASCII {
		restoreLineEnds(traced.body)
	}
	if t.isASCII && bytes.Contains(traced.body, []byte("..")) { // A character outside ASCII has several bytes.
		response.Lacks = stream.HasAllEvents
	}
	body := t.Recordings.OpenCoded(response)
	if t.isASCII && len(traced.body) > 0 {
		body.Note(assemble.Lossy.At(stream.Position{Line: x.HeadLine, Column: 1},
			"--trace-ascii wrote a dot for each byte outside ASCII, and those dots are in the text"))
	}
	for i, row := range traced.rows {
		end := len(traced.body)
		if i+1 < len(traced.rows) {
			end = traced.rows[i+1].start
		}
		row.Data = traced.body[row.start:end]
		body.Write(row.Read)
	}
	body.Close()
}

func (e *tracedExchange) exchange() *stream.Exchange {
	x := &stream.Exchange{
		RequestLine: e.requestLine,
		HeadLine:    cmp.Or(e.headLine, e.requestLine),
		Sent:        e.sent,
		HeadAt:      e.headAt,
	}
	for line := range strings.Lines(string(e.requestHead)) {
		if isRequestLine([]byte(line)) {
			setRequestLine(x, []byte(line))
		} else if name, value, ok := strings.Cut(line, ":"); ok {
			addRequestHeader(x, name, value)
		}
	}
	for line := range strings.Lines(string(e.responseHead)) {
		if status := statusOf([]byte(strings.TrimSpace(line))); status > 0 {
			x.Status = status
			x.Header = stream.Header{}
		} else if name, value, ok := strings.Cut(line, ":"); ok {
			x.Header = redact.SecretsOf(x).Add(x.Header, name, value)
		}
	}
	SetRequestBody(x, e.requestBody, x.RequestHeader["content-encoding"])
	return x
}

// dechunk removes the chunk framing from the body, and moves the rows with it.
func (e *tracedExchange) dechunk() {
	const lineEnd = "\r\n"
	var plain []byte
	row := 0
	for at := 0; at < len(e.body); {
		digits, _, _ := bytes.Cut(e.body[at:], []byte(lineEnd))
		size, ok := chunkSize(digits)
		if !ok && at == 0 { // some versions of curl have removed it already
			return
		}
		start := min(at+len(digits)+len(lineEnd), len(e.body))
		end := min(start+size, len(e.body))
		for ; row < len(e.rows) && e.rows[row].start < end; row++ {
			e.rows[row].start = len(plain) + max(0, e.rows[row].start-start)
		}
		plain = append(plain, e.body[start:end]...)
		at = end + len(lineEnd)
	}
	e.body = plain
	e.rows = e.rows[:row]
}

// restoreLineEnds turns back the dots that stand for LF. They are those outside a payload.
func restoreLineEnds(body []byte) {
	for at := 0; at < len(body); at++ {
		switch body[at] {
		case '{':
			length := payload.ValueEnd(body[at:])
			if length == 0 {
				return
			}
			at += length - 1
		case '.':
			if isLineEnd(body[:at], body[at+1:]) {
				body[at] = '\n'
			}
		}
	}
}

// isLineEnd tells a dot that stands for LF from one in an event's name, such as response.created.
func isLineEnd(before, after []byte) bool {
	if len(before) == 0 || len(after) == 0 {
		return true
	}
	followsLine := strings.IndexByte("}]\n", before[len(before)-1]) >= 0
	precedesField := frame.IsField(after[:min(len(after), len("event: "))]) || bytes.HasPrefix(after, []byte("data:"))
	return followsLine || precedesField || after[0] == '.'
}
