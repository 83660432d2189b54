package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"

	"github.com/ssescope/ssescope/cmd/internal/render"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
)

// What one page holds. Past each limit it folds, and says so.
const (
	MostStreams      = 200
	mostStreamEvents = 10_000
	mostPageEvents   = 40_000
	mostPayloadBytes = 4 << 10
	mostTextBytes    = 1 << 20
	mostPageRows     = 2_000
)

//go:embed assets
var assets embed.FS

// A Page is one self-contained HTML file.
type Page struct {
	Title, Summary, Version string
	Streams                 []*streamView
	Comparisons             []*comparisonView
	Omitted                 int // streams or comparisons

	events int
}

type frame struct {
	*Page
	Policy string
	Style  template.CSS
	Script template.JS
}

// Write writes the page. Its policy allows its own style and script, and no request at all.
func (p *Page) Write(w io.Writer) error {
	style, _ := assets.ReadFile("assets/report.css")
	script, _ := assets.ReadFile("assets/report.js")
	hash := func(text []byte) string {
		sum := sha256.Sum256(text)
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	policy := fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; img-src data:; base-uri 'none'; form-action 'none'", hash(style), hash(script))
	page, err := template.New("report.html").Funcs(template.FuncMap{"number": term.Number, "count": term.Count}).ParseFS(assets, "assets/report.html")
	if err != nil {
		return err
	}
	return page.Execute(w, frame{p, policy, template.CSS(style), template.JS(script)})
}

// AddStream adds a stream with its findings.
func (p *Page) AddStream(t *diff.Track, findings stream.Findings) {
	budget := min(mostStreamEvents, max(100, mostPageEvents-p.events))
	view := newStreamView(fmt.Sprintf("s%d", len(p.Streams)+1), t, findings, budget)
	p.Streams, p.events = append(p.Streams, view), p.events+len(view.Events)
}

// AddComparison adds a comparison.
func (p *Page) AddComparison(c render.Comparison, context int) {
	if len(p.Comparisons) == MostStreams {
		p.Omitted++
		return
	}
	p.Comparisons = append(p.Comparisons, newComparisonView(c, context, &p.events))
}
