package redact

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Read is bytes of a response's body, and when they arrived.
type Read struct {
	At   time.Duration
	Data []byte
	// Echo says that a certain credential of the request was removed from it.
	Echo bool
}

// A Filter removes the credentials from a response's body as it arrives, however reads or events split them.
// It keeps the reads apart, with their times. A read is held back until its last line and its last object are
// whole, and for as long as it may hold the start of a credential.
type Filter struct {
	secrets Secrets
	isError bool
	isForm  bool // as the reply of a server that issues tokens may be
	isText  bool

	// Offsets count from the start of the body.
	text     []byte // what has not been passed on
	start    int    // the offset of text
	searched int    // all before this offset has been searched
	held     []heldRead
	edits    []edit
	echoes   []int // the offsets of the certain credentials among the edits

	spellings map[string]*spelling

	firstByte   byte // of the body, white space aside
	afterCR     bool // the last line ended in a carriage return
	open        *openObject
	afterDamage bool // the last object was cut or broken, and no blank line has come since
}

type heldRead struct {
	at  time.Duration
	end int
}

// A spelling is what may be the start of a credential that a model writes a few characters at a time.
type spelling struct {
	text    []byte
	offsets []int // of each byte of text
}

// shortestHeldSpelling keeps each word that ends in the first letters of a key from being held back.
const shortestHeldSpelling = 4

// shortestCutKey is longer than the start that all the keys of a service share.
const shortestCutKey = 12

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
		spellings: map[string]*spelling{},
	}
}

// Write takes a read, and returns those that can now be passed on.
func (f *Filter) Write(at time.Duration, data []byte) []Read {
	before := f.end()
	f.text = append(f.text, data...)
	f.held = append(f.held, heldRead{at, f.end()})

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
	for _, s := range f.spellings {
		if len(s.text) >= shortestHeldSpelling {
			safe = min(safe, s.offsets[0])
		}
	}
	return f.release(safe)
}

// Close returns the reads that were held back.
func (f *Filter) Close() []Read {
	// An error or an event may be cut inside a credential. Plain text may be an answer that only resembles one.
	mayBeCut := f.isError || bytes.Contains(f.text, []byte(`{"`))
	begun := f.secrets.begun(f.text)
	if mayBeCut && begun >= shortestCutKey {
		f.addEchoes([]edit{masking(f.end()-begun, f.end())})
	}
	if f.isText {
		f.searchLines(f.end())
		f.closeObject()
	}
	return f.release(f.end())
}

func (f *Filter) end() int { return f.start + len(f.text) }

// searchBytes searches a body that has no lines, for the request's credentials alone.
func (f *Filter) searchBytes() {
	rest := f.text[f.searched-f.start:]
	f.addEchoes(shift(f.secrets.find(rest, certain), f.searched))
	f.searched = f.end() - f.secrets.begun(rest)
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
	f.addEchoes(shift(f.secrets.find(line, certain), offset))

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

	isAside := beginsWithAny(line, ":", "error:")
	if f.isError || f.isForm || isAside {
		f.edits = append(f.edits, shift(f.secrets.inText(line), offset)...)
	}
	if !isAside && !beginsWithAny(line, "event:", "id:", "retry:") {
		data, isData := bytes.CutPrefix(line, []byte("data:"))
		f.searchObjects(data, offset+len(line)-len(data), isData)
	}
}

// endEvent takes a blank line, which means nothing inside an object that is not in an event.
func (f *Filter) endEvent() {
	if f.open != nil && f.open.inEvent {
		f.closeObject()
	}
	f.afterDamage = false
}

func beginsWithAny(line []byte, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(line, []byte(prefix)) })
}

// spell joins a string of the output to the earlier ones of its name, and finds a credential that spans them.
func (f *Filter) spell(piece payload.Value, dataOffset int) {
	if len(f.secrets) == 0 {
		return
	}
	s := f.spellings[piece.Name()]
	if s == nil {
		s = new(spelling)
	}
	raw := piece.Raw()
	raw = raw[1 : len(raw)-1]
	joined := slices.Concat(s.text, raw)
	offsetOf := func(i int) int {
		if i < len(s.offsets) {
			return s.offsets[i]
		}
		return dataOffset + piece.Offset() + 1 + i - len(s.offsets)
	}

	done := 0
	for _, found := range merge(f.secrets.find(joined, certain)) {
		done = found.end
		if found.start >= len(s.text) {
			continue // it is whole on this line
		}
		with := Mask
		for i := found.start; i < found.end; i++ {
			if at := offsetOf(i); at >= f.start {
				f.addEchoes([]edit{{at, at + 1, with}})
				with = ""
			}
		}
	}

	next := new(spelling)
	for i := len(joined) - f.secrets.begun(joined[done:]); i < len(joined); i++ {
		next.text = append(next.text, joined[i])
		next.offsets = append(next.offsets, offsetOf(i))
	}
	if len(next.text) > 0 {
		f.spellings[piece.Name()] = next
	} else {
		delete(f.spellings, piece.Name())
	}
}

func (f *Filter) addEchoes(edits []edit) {
	for _, e := range edits {
		f.edits = append(f.edits, e)
		f.echoes = append(f.echoes, e.start)
	}
}

// release edits the reads that end before an offset, and returns them.
// An edit's text goes to the read that it begins in.
func (f *Filter) release(safe int) []Read {
	if len(f.held) == 0 || f.held[0].end > safe {
		return nil
	}
	f.edits = merge(f.edits)
	slices.Sort(f.echoes)

	var reads []Read
	for len(f.held) > 0 && f.held[0].end <= safe {
		end := f.held[0].end
		read := Read{At: f.held[0].at}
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
