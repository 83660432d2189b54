package envelope

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/ssescope/ssescope/inspect/internal/route"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
)

// curlNoise removes what curl writes to stderr. With 2>&1 that lands anywhere,
// even inside a payload, so the text before it is held and joined to the text after.
type curlNoise struct {
	active      bool
	verbose     bool
	held        frame.Line
	holding     bool
	interrupted bool // noise followed the held text, so its line has not ended
}

const meterWidth = 78

var (
	meter = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^ *\d+(?: +[\d.]+[kMGTP]?){7}(?: +[-\d]+:[-\d:]+| +\d+d(?: \d+h)?){0,3} +[\d.]+[kMGTP]?`)
	})
	verboseTail = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:[{}] \[\d+ bytes data\]|\* (?:Connection #\d+ to host \S+ left intact|Closing connection.*|TLSv[\d.]+ \((?:IN|OUT)\), .*))$`)
	})
)

func (t *text) filterCurl(l *frame.Line) {
	n := &t.curl
	width := 0
	if n.holding && n.held.End == "\r" && len(l.Text) > 0 && (l.Text[0] == ' ' || isDigit(l.Text[0])) {
		width = min(len(meter().Find(l.Text[:min(len(l.Text), 2*meterWidth)])), meterWidth)
	}
	if width > 0 {
		l.Skip(width)
		n.interrupted = true
		t.framer.Loose = true // a meter's line end cannot be told from a blank line
		t.link.conn.Evidence &^= stream.HasFraming
	}
	switch {
	case n.interrupted && (width > 0 && len(l.Text) == 0 || isCurlInfo(l.Text)):
		n.held.End = l.End
		return
	case n.interrupted && len(n.held.Text) > 0:
		n.held.Text, n.held.End, n.held.Pinned = append(n.held.Text, l.Text...), l.End, true
		*l = n.held
		n.held.Text = nil
	case n.holding && !n.interrupted:
		t.releaseCurl()
	}
	n.holding, n.interrupted, n.active = false, false, n.verbose

	if last := len(l.Text) - 1; n.verbose && last > 0 && l.Text[last] != '}' {
		tail := max(0, last-120)
		if at := verboseTail().FindIndex(l.Text[tail:]); at != nil && tail+at[0] > 0 && !isCurlInfo(l.Text) {
			l.Text, n.interrupted = l.Text[:tail+at[0]], true
		}
	}
	if l.End == "\r" || n.interrupted {
		n.held, n.holding, n.active = *l, true, true
		n.held.Text = bytes.Clone(l.Text)
		return
	}
	t.cleanLine(l)
}

func (t *text) releaseCurl() {
	if n := &t.curl; n.holding {
		if n.holding = false; !n.interrupted || len(n.held.Text) > 0 {
			t.cleanLine(&n.held)
		}
	}
}

func isCurlInfo(line []byte) bool {
	line = withoutTraceTime(line)
	return bytes.HasPrefix(line, []byte("* ")) && !holdsDataField(line) && !bytes.Contains(line, []byte(`{"`)) ||
		bytes.HasSuffix(line, []byte(" bytes data]")) && (line[0] == '{' || line[0] == '}') && len(line) < 30 ||
		bytes.HasPrefix(line, []byte("  % Total ")) || bytes.HasSuffix(line, []byte("Left  Speed")) ||
		bytes.HasPrefix(line, []byte("Note: Unnecessary use of -X"))
}

// withoutTraceTime drops the time that --trace-time puts before curl's own lines.
func withoutTraceTime(line []byte) []byte {
	const width = len("05:30:04.362678 ")
	if len(line) > width && line[2] == ':' && line[8] == '.' && line[width-1] == ' ' && bytes.IndexByte([]byte("*<>{}="), line[width]) >= 0 {
		return line[width:]
	}
	return line
}

// cutCurlError reads "curl: (18) …", which may follow half a payload, and reports whether it was there.
func (t *text) cutCurlError(l *frame.Line) bool {
	at := bytes.LastIndex(l.Text, []byte("curl: ("))
	if at < 0 || at > 0 && bytes.ContainsAny(l.Text[at:], `"}`) {
		return false
	}
	x, said := t.link.conn.Exchange, string(l.Text[at:])
	if l.Text = l.Text[:at]; at > 0 {
		t.framer.Line(l)
	}
	t.in.hints.curl = said
	x.Ending, x.EndingDetail = stream.ServerHangUp, said
	if bytes.HasPrefix([]byte(said), []byte("curl: (28)")) {
		x.Ending = stream.TimedOut
	}
	t.reconnect(new(stream.Exchange), route.Many)
	return true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
