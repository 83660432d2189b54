package transcript

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/route"
)

// noise is what curl writes to stderr. With 2>&1 that lands anywhere,
// even inside a payload, so the text before it is held and joined to the text after.
type noise struct {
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

// filterNoise passes on a line without curl's noise, once it is known where the line ends.
func (r *Reader) filterNoise(l *frame.Line) {
	noise := &r.noise
	hadMeter := r.cutMeter(l)
	isOnlyNoise := (hadMeter && len(l.Text) == 0) || isCurlInfo(l.Text)
	switch {
	case noise.interrupted && isOnlyNoise:
		noise.held.End = l.End
		return
	case noise.interrupted && len(noise.held.Text) > 0:
		noise.joinTo(l)
	case !noise.interrupted:
		r.Flush()
	}
	noise.holding = false
	noise.active = noise.verbose
	noise.interrupted = noise.verbose && cutVerboseTail(l)

	mayGoOn := l.End == "\r" || noise.interrupted
	if mayGoOn {
		noise.hold(l)
	} else {
		r.cleanLine(l)
	}
}

// cutMeter removes the progress meter from the start of a line that follows a CR, and reports whether it was there.
func (r *Reader) cutMeter(l *frame.Line) bool {
	noise := &r.noise
	followsCR := noise.holding && noise.held.End == "\r"
	if !followsCR || len(l.Text) == 0 || (l.Text[0] != ' ' && !chunk.IsDigit(l.Text[0])) {
		return false
	}
	found := meter().Find(l.Text[:min(len(l.Text), 2*meterWidth)])
	if found == nil {
		return false
	}
	l.Skip(min(len(found), meterWidth))
	noise.interrupted = true
	// A meter's line end cannot be told from a blank line.
	r.Sink.LoseFraming()
	return true
}

// cutVerboseTail removes what curl -v wrote after a part of a line, and reports whether there was any.
func cutVerboseTail(l *frame.Line) bool {
	const maxTail = 120
	if len(l.Text) < 2 || bytes.HasSuffix(l.Text, []byte("}")) {
		return false
	}
	from := max(0, len(l.Text)-1-maxTail)
	match := verboseTail().FindIndex(l.Text[from:])
	if match == nil || from+match[0] == 0 || isCurlInfo(l.Text) {
		return false
	}
	l.Text = l.Text[:from+match[0]]
	return true
}

func (n *noise) hold(l *frame.Line) {
	n.held = *l
	n.held.Text = bytes.Clone(l.Text)
	n.holding = true
	n.active = true
}

// joinTo makes l the whole of the line whose start is held.
func (n *noise) joinTo(l *frame.Line) {
	n.held.Text = append(n.held.Text, l.Text...)
	n.held.End = l.End
	n.held.NoColumns = true
	*l = n.held
	n.held.Text = nil
}

// Flush passes on the line that is held, if there is one.
func (r *Reader) Flush() {
	noise := &r.noise
	if !noise.holding {
		return
	}
	noise.holding = false
	if !noise.interrupted || len(noise.held.Text) > 0 {
		r.cleanLine(&noise.held)
	}
}

// isCurlInfo reports whether a whole line is curl's own.
func isCurlInfo(line []byte) bool {
	const maxDataNote = 30
	line = withoutTraceTime(line)
	if len(line) == 0 {
		return false
	}
	switch line[0] {
	case '*': // unless it is an item of a Markdown list that holds a payload
		return bytes.HasPrefix(line, []byte("* ")) && frame.DataFieldIn(line) < 0 && !bytes.Contains(line, []byte(`{"`))
	case '{', '}':
		return len(line) < maxDataNote && bytes.HasSuffix(line, []byte(" bytes data]"))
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

// errorStart returns where an error such as "curl: (18) …" begins that ends a line, or -1.
func (r *Reader) errorStart(line []byte) int {
	if !bytes.Contains(line, []byte(curlErrorStart)) { // Many times faster than a search from the end.
		return -1
	}
	at := bytes.LastIndex(line, []byte(curlErrorStart))
	mayFollowPayload := at > 0 || r.chunks != nil // An HTTP chunk may begin anywhere in a payload.
	if mayFollowPayload && bytes.ContainsAny(line[at:], `"}`) {
		return -1
	}
	return at
}

// curlFailed ends the response with the error that a line holds.
func (r *Reader) curlFailed(l *frame.Line) {
	r.CurlError = string(l.Text)
	r.endBody()
	conn := r.Sink.Connection()
	if waiting := conn.Next; waiting != nil && conn.Idle() && route.AsksModel(waiting) {
		conn.Next = nil
		waiting.HeadLine = l.Line
		r.Sink.Reconnect(waiting, route.UntilEnd)
	}
	x := r.Sink.Connection().Exchange
	x.Ending = stream.ServerHangUp
	x.EndingDetail = r.CurlError
	if strings.HasPrefix(r.CurlError, curlTimeoutStart) {
		x.Ending = stream.TimedOut
	}
	r.Sink.Reconnect(new(stream.Exchange), route.Many)
}
