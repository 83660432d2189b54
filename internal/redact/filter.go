package redact

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/shape"
	"github.com/ssescope/ssescope/internal/timed"
)

// A Filter removes the credentials from a response's body as it arrives, however reads or events split them.
// It keeps the reads apart, with their times. A read is held back until its last line and its last object are
// whole, and for as long as it may hold the start of a credential.
type Filter struct {
	secrets   Secrets
	protocols Protocols
	frames    *frameSearch // nil unless the body is in binary frames
	isError   bool
	isForm    bool // as the reply of a server that issues tokens may be
	isText    bool

	// Offsets count from the start of the body.
	text     []byte // what has not been passed on
	start    int    // the offset of text
	searched int    // all before this offset has been searched
	held     []heldRead
	edits    []edit
	echoes   []int // the offsets of the certain credentials among the edits

	partials map[string]*partialSecret // by the name of the field

	fields       *shape.Declaration // of the latest event whose dialect is known
	hasDataField bool               // the body is SSE
	inErrorEvent bool
	firstByte    byte // of the body, white space aside
	afterCR      bool // the last line ended in a carriage return
	open         *openObject
	afterDamage  bool // the last object was cut or broken, and no blank line has come since
}

type heldRead struct {
	at  time.Duration
	end int
}

// minTruncatedKey is longer than the start that all the keys of a service share.
const minTruncatedKey = 12

// NewFilter returns a filter for the decoded body of an exchange whose head has come.
func NewFilter(x *stream.Exchange, protocols Protocols) *Filter {
	mediaType := x.Header["content-type"]
	isText := mediaType == "" || strings.HasPrefix(mediaType, "text/") || strings.Contains(mediaType, "json")
	isForm := strings.Contains(mediaType, "x-www-form-urlencoded")
	return &Filter{
		isForm:    isForm,
		secrets:   SecretsOf(x),
		isError:   x.Status >= 400,
		isText:    isText || isForm || x.Status >= 400,
		protocols: protocols,
	}
}

// Write takes a read, and returns those that can now be passed on.
func (f *Filter) Write(at time.Duration, data []byte) []timed.Read {
	before := f.end()
	f.text = append(f.text, data...)
	f.held = append(f.held, heldRead{at, f.end()})

	if f.frames != nil {
		f.frames.cutter.Write(data)
		return f.releaseFrames()
	}
	if framing := f.protocols.Framing(f.text); framing != nil && f.searched == 0 {
		if len(f.text) < framing.SniffBytes {
			return nil
		}
		f.frames = newFrameSearch(framing, f.secrets, f.protocols)
		f.frames.cutter.Write(f.text)
		return f.releaseFrames()
	}

	lastBreak := bytes.LastIndexAny(data, "\r\n")
	switch {
	case !f.isText || f.end()-f.searched > limit.EventBytes:
		f.closeObject()
		f.searchBytes()
	case lastBreak >= 0:
		f.searchLines(before + lastBreak + 1)
	}

	safe := f.searched
	if f.open != nil {
		safe = f.open.start
	}
	for _, s := range f.partials {
		if len(s.text) >= minHeldPartial {
			safe = min(safe, s.offsets[0])
		}
	}
	return f.release(safe)
}

func (f *Filter) releaseFrames() []timed.Read {
	f.edits = append(f.edits, f.frames.edits...)
	f.echoes = append(f.echoes, f.frames.echoes...)
	f.frames.edits = nil
	f.frames.echoes = nil
	return f.release(f.frames.searched)
}

// Close returns the reads that were held back.
func (f *Filter) Close() []timed.Read {
	if f.frames != nil {
		f.frames.close()
		return f.releaseFrames()
	}
	// An error or an event may be cut inside a credential. Plain text may be an answer that only resembles one.
	mayBeCut := f.isError || bytes.Contains(f.text, []byte(`{"`))
	partialLength := f.secrets.partialLength(f.text)
	if mayBeCut && partialLength >= minTruncatedKey {
		f.addEchoes([]edit{masking(f.end()-partialLength, f.end())})
	}
	if f.isText {
		f.searchLines(f.end())
		f.closeObject()
	} else {
		f.searchBytes()
	}
	return f.release(f.end())
}

func (f *Filter) end() int { return f.start + len(f.text) }

// searchBytes searches a body that has no lines, for the request's credentials alone.
func (f *Filter) searchBytes() {
	rest := f.text[f.searched-f.start:]
	f.addEchoes(shift(f.secrets.find(rest, certain), f.searched))
	f.searched = f.end() - f.secrets.partialLength(rest)
}

func (f *Filter) searchLines(end int) {
	for f.searched < end {
		line := f.text[f.searched-f.start : end-f.start]
		if length := bytes.IndexAny(line, "\r\n"); length >= 0 {
			line = line[:length+1]
		}
		f.searchLine(line, f.searched)
		f.searched += len(line)
	}
}

func (f *Filter) searchLine(line []byte, offset int) {
	if f.secrets.In(line) {
		f.secrets = f.secrets.withoutModelIn(line)
		f.addEchoes(shift(f.secrets.find(line, certain), offset))
	}

	if rest, hasMark := bytes.CutPrefix(line, []byte("\ufeff")); hasMark {
		offset += len(line) - len(rest)
		line = rest
	}
	endsLastLine := f.afterCR && string(line) == "\n"
	f.afterCR = bytes.HasSuffix(line, []byte("\r"))
	content := bytes.TrimSpace(line)
	if len(content) == 0 {
		if !endsLastLine {
			f.endEvent()
		}
		return
	}
	if f.firstByte == 0 {
		f.firstByte = content[0]
	}

	if f.isError || f.isForm {
		f.edits = append(f.edits, shift(f.secrets.inText(line), offset)...)
	}
	data, isData := bytes.CutPrefix(line, []byte("data:"))
	switch {
	case isData:
		f.hasDataField = true
		f.searchObjects(data, offset+len(line)-len(data), true)
	case beginsWithAny(line, "event:", "id:", "retry:"):
		f.inErrorEvent = f.inErrorEvent || bytes.HasSuffix(content, []byte("error"))
		// An event's id may repeat that of the request, which is only suspected.
		f.edits = append(f.edits, shift(Secrets(nil).inText(line), offset)...)
	case beginsWithAny(line, ":", "error:"), f.isStrayLine(content), f.isLineWithKey(content):
		f.edits = append(f.edits, shift(f.secrets.inText(line), offset)...)
	default:
		f.searchObjects(line, offset, false)
	}
}

// isStrayLine reports whether a line stands among the events of an SSE body, and is no part of any JSON.
func (f *Filter) isStrayLine(line []byte) bool {
	return f.hasDataField && f.open == nil && line[0] != '{'
}

// isLineWithKey reports whether a line is in a dialect's own line format, and has a credential outside its content.
func (f *Filter) isLineWithKey(line []byte) bool {
	event := f.protocols.Line(line).Value()
	return event.Exists() && len(f.secrets.inReply(event, nil, f.protocols)) > 0
}

// endEvent takes a blank line, which means nothing inside an object that is not in an event.
func (f *Filter) endEvent() {
	if f.open != nil && f.open.inEvent {
		f.closeObject()
	}
	f.afterDamage = false
	f.inErrorEvent = false
}

func beginsWithAny(line []byte, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(line, []byte(prefix)) })
}

func (f *Filter) addEchoes(edits []edit) {
	for _, e := range edits {
		f.edits = append(f.edits, e)
		f.echoes = append(f.echoes, e.start)
	}
}

// release edits the reads that end before an offset, and returns them.
// An edit's text goes to the read that it begins in.
func (f *Filter) release(safe int) []timed.Read {
	if len(f.held) == 0 || f.held[0].end > safe {
		return nil
	}
	f.edits = merge(f.edits)
	slices.Sort(f.echoes)

	var reads []timed.Read
	for len(f.held) > 0 && f.held[0].end <= safe {
		end := f.held[0].end
		read := timed.Read{At: f.held[0].at}
		read.Data = apply(f.text[:end-f.start:end-f.start], shift(f.takeEdits(end), -f.start))
		for len(f.echoes) > 0 && f.echoes[0] < end {
			read.Echo = true
			f.echoes = f.echoes[1:]
		}
		if len(read.Data) > 0 {
			reads = append(reads, read)
		}
		f.text = f.text[end-f.start:]
		f.start = end
		f.held = f.held[1:]
	}
	return reads
}

// takeEdits removes the edits before an offset, and returns them. Of one that goes past it, the rest stays.
func (f *Filter) takeEdits(end int) []edit {
	var taken []edit
	for len(f.edits) > 0 && f.edits[0].start < end {
		first := f.edits[0]
		if first.end > end {
			f.edits[0] = edit{start: end, end: first.end}
			first.end = end
		} else {
			f.edits = f.edits[1:]
		}
		taken = append(taken, first)
	}
	return taken
}
