package terminal

import (
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
)

// finding writes a finding as a compiler does, so that editors can follow its place.
func (p printer) finding(f view.Finding) {
	const detailIndent, detailLabelWidth = 4, 8
	p.headline(f)
	details := p.indented(detailIndent)
	details.excerpt(f)
	details.rows(view.Rows{Rows: f.Details, LabelWidth: detailLabelWidth, FaintLabels: true})
}

func (p printer) headline(f view.Finding) {
	var place, which view.Text
	if f.Place != "" {
		place = view.Words(f.Place + ":").In(view.Strong)
	}
	if f.Stream != "" {
		which = view.Words("(" + f.Stream + ")")
	}
	severity := view.Words(f.Severity.String() + ":").In(view.SeverityTone(f.Severity))
	rule := view.Words("[" + f.Rule + "]").In(view.Faint)

	continued := p.indented(gutter)
	if len(wrap(place, continued.width())) > 1 {
		p.unwrapped(place)
		continued.paragraph(view.Join(" ", severity, f.Message, rule, which))
		return
	}
	lines := wrap(view.Join(" ", place, severity, f.Message, rule, which), continued.width())
	p.println(lines[0].paint(p.screen.Display))
	for _, line := range lines[1:] {
		continued.println(line.paint(p.screen.Display))
	}
}

// excerpt writes the text around a fault, with a caret below it.
func (p printer) excerpt(f view.Finding) {
	const minAfter = 8
	before := term.Line(f.Excerpt.Before)
	after := term.Line(f.Excerpt.After)
	if before == "" && after == "" {
		return
	}
	if p.width() > 0 {
		after = term.Fit(after, max(minAfter, p.width()-term.Width(before)))
	}
	caret := p.screen.Paint(Style(view.SeverityTone(f.Severity)), "^")
	p.println(p.screen.IsolateStrings(p.screen.Paint(term.Dim, before) + after))
	p.println(spaces(term.Width(before)) + caret)
}
