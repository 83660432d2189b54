package turns

import (
	"bytes"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/usage"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/page"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

// A LivePage serves the page of a run that is still going on. It answers any request with the page, which shows
// prompts, so its caller decides who may ask. It is safe for concurrent use.
type LivePage struct {
	title, version string

	mutex   sync.Mutex
	page    *Page
	events  describe.Recorder
	streams int
	drawn   []byte // nil until the page is asked for again
}

// NewLivePage returns a page with no turns. The history must be its own. The prices may be nil.
func NewLivePage(title, version string, history *validate.History, prices *usage.Prices) *LivePage {
	return &LivePage{title: title, version: version, page: NewPage(Options{Prices: prices}, history)}
}

// Event records an event, so that a finding can lead to it. It is a [stream.Observer]'s Event function.
func (l *LivePage) Event(s *stream.Stream, e *stream.Event) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.events.Event(s, e)
}

// Add takes the next final stream.
func (l *LivePage) Add(s *stream.Stream) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.page.Add(s, l.events.Take(s))
	l.streams++
	l.drawn = nil
}

func (l *LivePage) draw() (html []byte, streams int, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.drawn != nil {
		return l.drawn, l.streams, nil
	}
	blocks, tally := l.page.Blocks()
	if tally.Turns == 0 && tally.WithoutRequest == 0 {
		waiting := view.Words("No turn yet. Each appears here when its reply ends.")
		blocks = []view.Block{view.Paragraph{Text: waiting.In(view.Faint)}}
	}
	var out bytes.Buffer
	screen := term.NewScreen(&out, term.Display{})
	screen.Fail(page.Draw(screen, view.Document{Title: l.title, Version: l.version, Blocks: blocks, Live: true}))
	err = screen.Flush()
	if err != nil {
		return nil, 0, err
	}
	l.drawn = out.Bytes()
	return l.drawn, l.streams, nil
}

// ServeHTTP writes the page, or status 304 if the browser has it already.
func (l *LivePage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	html, streams, err := l.draw()
	if err != nil {
		http.Error(w, "cannot draw the page: "+err.Error(), http.StatusInternalServerError)
		return
	}
	header := w.Header()
	header.Set("ETag", strconv.Quote(strconv.Itoa(streams)))
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Content-Security-Policy", "frame-ancestors 'none'") // The page itself holds the rest of its policy.
	http.ServeContent(w, r, "page.html", time.Time{}, bytes.NewReader(html))
}
