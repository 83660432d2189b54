package input

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/route"
)

// curlNoise removes what curl writes to stderr. With 2>&1 that lands anywhere,
// even inside a payload, so the text before it is held and joined to the text after.
type curlNoise struct {
	active      bool // the next line must go through the filter
	verbose     bool // curl ran with -v
	held        frame.Line
	holding     bool
	interrupted bool // noise followed the held text, so its line has not ended
}

const (
	meterWidth       = 78
	curlErrorStart   = "curl: ("
	curlTimeoutStart = "curl: (28)"
)

var (
	// meter matches a line of the progress meter: eight amounts, up to three times, and a speed.
	meter = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`^ *\d+(?: +[\d.]+[kMGTP]?){7}(?: +[-\d]+:[-\d:]+| +\d+d(?: \d+h)?){0,3} +[\d.]+[kMGTP]?`)
	})
	// verboseTail matches what curl -v may write at the end of a line of the body.
	verboseTail = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:[{}] \[\d+ bytes data\]|` +
			`\* (?:Connection #\d+ to host \S+ left intact|Closing connection.*|TLSv[\d.]+ \((?:IN|OUT)\), .*))$`)
	})
)

// filterCurl passes on a line without curl's noise, once it is known where the line ends.
func (t *text) filterCurl(l *frame.Line) {
	noise := &t.curl
	hadMeter := t.cutMeter(l)
	isOnlyNoise := (hadMeter && len(l.Text) == 0) || isCurlInfo(l.Text)
	switch {
	case noise.interrupted && isOnlyNoise:
		noise.held.End = l.End
		return
	case noise.interrupted && len(noise.held.Text) > 0:
		noise.joinTo(l)
	case !noise.interrupted:
		t.releaseCurl()
	}
	noise.holding = false
	noise.active = noise.verbose
	noise.interrupted = noise.verbose && cutVerboseTail(l)

	mayGoOn := l.End == "\r" || noise.interrupted
	if mayGoOn {
		noise.hold(l)
	} else {
		t.cleanLine(l)
	}
}

// cutMeter removes the progress meter from the start of a line that follows a CR, and reports whether it was there.
func (t *text) cutMeter(l *frame.Line) bool {
	noise := &t.curl
	followsCR := noise.holding && noise.held.End == "\r"
	if !followsCR || len(l.Text) == 0 || (l.Text[0] != ' ' && !isDigit(l.Text[0])) {
		return false
	}
	found := meter().Find(l.Text[:min(len(l.Text), 2*meterWidth)])
	if found == nil {
		return false
	}
	l.Skip(min(len(found), meterWidth))
	noise.interrupted = true
	// A meter's line end cannot be told from a blank line.
	t.framer.Loose = true
	t.link.conn.Evidence &^= stream.HasFraming
	return true
}

// cutVerboseTail removes what curl -v wrote after a part of a line, and reports whether there was any.
func cutVerboseTail(l *frame.Line) bool {
	const longestTail = 120
	if len(l.Text) < 2 || bytes.HasSuffix(l.Text, []byte("}")) {
		return false
	}
	from := max(0, len(l.Text)-1-longestTail)
	match := verboseTail().FindIndex(l.Text[from:])
	if match == nil || from+match[0] == 0 || isCurlInfo(l.Text) {
		return false
	}
	l.Text = l.Text[:from+match[0]]
	return true
}

func (n *curlNoise) hold(l *frame.Line) {
	n.held = *l
	n.held.Text = bytes.Clone(l.Text)
	n.holding = true
	n.active = true
}

// joinTo makes l the whole of the line whose start is held.
func (n *curlNoise) joinTo(l *frame.Line) {
	n.held.Text = append(n.held.Text, l.Text...)
	n.held.End = l.End
	n.held.NoColumns = true
	*l = n.held
	n.held.Text = nil
}

// releaseCurl passes on the line that is held, if there is one.
func (t *text) releaseCurl() {
	noise := &t.curl
	if !noise.holding {
		return
	}
	noise.holding = false
	if !noise.interrupted || len(noise.held.Text) > 0 {
		t.cleanLine(&noise.held)
	}
}

// isCurlInfo reports whether a whole line is curl's own.
func isCurlInfo(line []byte) bool {
	const longestDataNote = 30
	line = withoutTraceTime(line)
	if len(line) == 0 {
		return false
	}
	switch line[0] {
	case '*': // unless it is an item of a Markdown list that holds a payload
		return bytes.HasPrefix(line, []byte("* ")) && !holdsDataField(line) && !bytes.Contains(line, []byte(`{"`))
	case '{', '}':
		return len(line) < longestDataNote && bytes.HasSuffix(line, []byte(" bytes data]"))
	case ' ': // the two lines above the meter
		return bytes.HasPrefix(line, []byte("  % Total ")) || bytes.HasSuffix(line, []byte("Left  Speed"))
	}
	return bytes.HasPrefix(line, []byte("Note: Unnecessary use of -X"))
}

// withoutTraceTime drops the time that --trace-time puts before curl's own lines.
func withoutTraceTime(line []byte) []byte {
	const width = len("05:30:04.362678 ")
	hasTime := len(line) > width && line[2] == ':' && line[8] == '.' && line[width-1] == ' '
	if hasTime && strings.IndexByte("*<>{}=", line[width]) >= 0 {
		return line[width:]
	}
	return line
}

// cutCurlError reads "curl: (18) …", which may follow half a payload, and reports whether it was there.
func (t *text) cutCurlError(l *frame.Line) bool {
	if !bytes.Contains(l.Text, []byte(curlErrorStart)) { // Many times faster than a search from the end.
		return false
	}
	at := bytes.LastIndex(l.Text, []byte(curlErrorStart))
	mayFollowPayload := at > 0 || t.chunks != nil // An HTTP chunk may begin anywhere in a payload.
	isInsidePayload := mayFollowPayload && bytes.ContainsAny(l.Text[at:], `"}`)
	if isInsidePayload {
		return false
	}
	message := string(l.Text[at:])
	if at > 0 {
		l.Text = l.Text[:at]
		t.framer.Line(l)
	}
	t.in.hints.curl = message

	waiting := t.transcript.unanswered()
	if waiting != nil && t.link.conn.Idle() && route.AsksModel(waiting) {
		waiting.HeadLine = l.Line
		t.reconnect(waiting, route.UntilEnd)
	}
	x := t.link.conn.Exchange
	x.Ending = stream.ServerHangUp
	x.EndingDetail = message
	if strings.HasPrefix(message, curlTimeoutStart) {
		x.Ending = stream.TimedOut
	}
	t.reconnect(new(stream.Exchange), route.Many)
	return true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
