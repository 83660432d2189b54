package envelope

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/redact"
)

// A trace is the output of curl --trace or --trace-ascii: blocks of rows, each with its offset.
type trace struct {
	in    *Input
	depth int

	block  string // "Send header", "Recv data" and so on
	size   int    // of the block
	filled int
	at     time.Duration
	ascii  bool

	exchange tracedExchange
}

type tracedExchange struct {
	requestHead, requestBody, responseHead, body []byte
	rows                                         []tracedRow
	sent, headAt                                 time.Duration
	headLine                                     int
}

// A tracedRow is where the bytes of the body from start on were found.
type tracedRow struct {
	start int
	from  frame.Origin
}

func beginsTrace(line []byte) bool {
	return bytes.HasPrefix(line, []byte("== Info: ")) || bytes.HasPrefix(line, []byte("=> Send ")) || bytes.HasPrefix(line, []byte("<= Recv "))
}

func (t *trace) line(l *frame.Line) {
	line := withoutTraceTime(l.Text)
	if beginsTrace(line) {
		t.fillTo(t.size, l)
		var count string
		t.block, count, _ = strings.Cut(string(line[3:]), ", ")
		count, _, _ = strings.Cut(count, " ")
		t.size, _ = strconv.Atoi(count)
		t.filled, t.at = 0, t.in.clock.timeIn(l.Text[:len(l.Text)-len(line)])
		t.beginBlock(l.Line)
		return
	}
	digits, row, _ := bytes.Cut(line, []byte(": "))
	offset, isRow := chunkSize(digits)
	if !isRow || len(digits) < 4 || offset < t.filled || offset >= t.size {
		return
	}
	t.fillTo(offset, l)
	const hexColumns = 16 * 3
	data, err := hex.DecodeString(strings.ReplaceAll(string(row[:min(len(row), hexColumns)]), " ", ""))
	if err != nil || len(row) <= hexColumns || row[2] != ' ' {
		data, t.ascii = row, true
	}
	t.add(data, l)
}

func (t *trace) beginBlock(line int) {
	switch x := &t.exchange; {
	case t.block == "Send header" && len(x.responseHead) > 0:
		t.close()
		fallthrough
	case t.block == "Send header" && len(x.requestHead) == 0:
		x.sent = t.at
	case t.block == "Recv header" && x.headLine == 0:
		x.headAt, x.headLine = t.at, line
	}
}

// fillTo restores what the offsets show to be missing from an ASCII row: spaces that an editor trimmed, or a CRLF.
func (t *trace) fillTo(offset int, l *frame.Line) {
	const rowWidth = 64
	if missing := offset - t.filled; missing >= 2 && missing <= rowWidth {
		t.add(append(bytes.Repeat([]byte{' '}, missing-2), "\r\n"...), l)
	} else if missing == 1 {
		t.add([]byte{' '}, l)
	}
}

func (t *trace) add(data []byte, l *frame.Line) {
	t.filled += len(data)
	x := &t.exchange
	if len(x.body)+len(x.requestBody)+len(x.requestHead)+len(x.responseHead) > limit.CassetteBytes {
		t.in.fail(fmt.Errorf("an exchange of the trace is past the limit of %d MiB", limit.CassetteBytes>>20))
		return
	}
	switch t.block {
	case "Send header":
		x.requestHead = append(x.requestHead, data...)
	case "Send data":
		x.requestBody = append(x.requestBody, data...)
	case "Recv header":
		x.responseHead = append(x.responseHead, data...)
	case "Recv data":
		x.rows = append(x.rows, tracedRow{len(x.body), frame.Origin{Position: l.Position, At: t.at}})
		x.body = append(x.body, data...)
	}
}

func (t *trace) close() {
	traced := t.exchange
	t.exchange = tracedExchange{}
	x := traced.exchange()
	if x.Status/100 != 2 && x.Status < 400 {
		return
	}
	if strings.Contains(x.Header["transfer-encoding"], "chunked") {
		traced.dechunk()
	}
	b := t.in.openBody(x, ofFile, t.depth+1)
	if t.ascii {
		restoreLineEnds(traced.body)
		b.text.framer.Report(assemble.Lossy.At(stream.Position{Line: x.HeadLine, Column: 1},
			"--trace-ascii wrote a dot for each byte outside ASCII, and those dots are in the text"))
	}
	for i, row := range traced.rows {
		end := len(traced.body)
		if i+1 < len(traced.rows) {
			end = traced.rows[i+1].start
		}
		b.write(traced.body[row.start:end], row.from)
	}
	b.close()
}

func (e *tracedExchange) exchange() *stream.Exchange {
	var secrets redact.Secrets
	x := &stream.Exchange{HeadLine: e.headLine, Sent: e.sent, HeadAt: e.headAt}
	for line := range strings.Lines(string(e.requestHead)) {
		if method, target := requestOf([]byte(line)); method != "" {
			x.Method, x.URL = method, secrets.URL(target)
		} else if name, value, ok := strings.Cut(line, ":"); ok {
			addRequestHeader(x, &secrets, name, value)
		}
	}
	for line := range strings.Lines(string(e.responseHead)) {
		if status := statusOf([]byte(strings.TrimSpace(line))); status > 0 {
			x.Status, x.Header = status, stream.Header{}
		} else if name, value, ok := strings.Cut(line, ":"); ok {
			x.Header = secrets.Add(x.Header, name, value)
		}
	}
	x.RequestBody, x.Secrets = secrets.Body(e.requestBody), secrets
	return x
}

// dechunk removes the chunk framing from the body, and moves the rows with it.
func (e *tracedExchange) dechunk() {
	var plain []byte
	row := 0
	for at := 0; at < len(e.body); {
		digits, _, _ := bytes.Cut(e.body[at:], []byte("\r\n"))
		size, ok := chunkSize(digits)
		if !ok && at == 0 {
			return
		}
		start := min(at+len(digits)+2, len(e.body))
		end := min(start+size, len(e.body))
		for ; row < len(e.rows) && e.rows[row].start < end; row++ {
			e.rows[row].start = len(plain) + max(0, e.rows[row].start-start)
		}
		plain, at = append(plain, e.body[start:end]...), end+2
	}
	e.body, e.rows = plain, e.rows[:row]
}

// restoreLineEnds turns back the dots that stand for LF. They are those outside a payload.
func restoreLineEnds(body []byte) {
	for at := 0; at < len(body); at++ {
		rest := body[at:]
		switch {
		case rest[0] == '{':
			if end := frame.ValueEnd(rest); end > 0 {
				at += end - 1
			} else {
				return
			}
		case rest[0] != '.':
		case at == 0 || bytes.IndexByte([]byte("}]\n"), body[at-1]) >= 0 || len(rest) == 1 || rest[1] == '.' ||
			isField(rest[1:min(len(rest), 8)]) || bytes.HasPrefix(rest[1:], []byte("data:")):
			rest[0] = '\n'
		}
	}
}
