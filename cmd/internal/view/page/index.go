package page

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
)

func anchor(sectionNumber int) string { return "s" + strconv.Itoa(sectionNumber) }

// anchorsOf returns the anchor of the first section with each title.
func anchorsOf(sections []view.Section) map[string]string {
	anchors := map[string]string{}
	for i, section := range slices.Backward(sections) {
		if !section.Title.IsEmpty() {
			anchors[section.Title.String()] = anchor(i + 1)
		}
	}
	return anchors
}

// severityRank orders tones by how much they need the reader's attention.
func severityRank(tone view.Tone) int {
	switch tone {
	case view.Bad:
		return 3
	case view.Warning:
		return 2
	case view.Good:
		return 0
	default:
		return 1
	}
}

// findingsIn returns the errors and warnings among some blocks, however deep they are.
func findingsIn(blocks []view.Block) []view.Finding {
	var found []view.Finding
	for _, block := range blocks {
		switch block := block.(type) {
		case view.Finding:
			if block.Severity > stream.SeverityNote {
				found = append(found, block)
			}
		case view.Section:
			found = append(found, findingsIn(block.Blocks)...)
		case view.Indented:
			found = append(found, findingsIn(block)...)
		case view.PageOnly:
			found = append(found, findingsIn(block)...)
		case view.Fold:
			found = append(found, findingsIn(block.Blocks)...)
		case view.Rows:
			for _, row := range block.Rows {
				found = append(found, findingsIn(row.Blocks)...)
			}
		}
	}
	return found
}

// badgeOf returns a section's outcome. It is never greener than the findings inside it.
func badgeOf(section view.Section) (text string, tone view.Tone) {
	counts := map[stream.Severity]int{}
	for _, f := range findingsIn(section.Blocks) {
		counts[f.Severity]++
	}
	for _, severity := range []stream.Severity{stream.SeverityError, stream.SeverityWarning} {
		tone = view.SeverityTone(severity)
		if counts[severity] > 0 && severityRank(tone) > severityRank(section.Tone) {
			return words.Join(", ", section.Badge, term.Count(counts[severity], severity.String())), tone
		}
	}
	return section.Badge, section.Tone
}

func (w *writer) badge(section view.Section) {
	text, tone := badgeOf(section)
	if text != "" {
		w.element("span", text, "class", classes("badge", string(tone)))
	}
}

const indexStart = `<nav class="card" id="index" aria-label="Index"><header><h2>Index</h2>
<input type="search" id="filter" placeholder="Filter by name, model or rule" aria-label="Filter">
<label><input type="checkbox" id="faulty"> Only with faults</label>
<small id="shown" aria-live="polite"></small></header><div class="table stacks"><table>
`

// index lists the sections, worst first.
func (w *writer) index(sections []view.Section) {
	type entry struct {
		view.Section
		anchor string
		tone   view.Tone
	}
	entries := make([]entry, len(sections))
	for i, section := range sections {
		_, tone := badgeOf(section)
		entries[i] = entry{section, anchor(i + 1), tone}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return severityRank(b.tone) - severityRank(a.tone) })

	w.markup(indexStart)
	for _, entry := range entries {
		w.open("tr", "data-section", entry.anchor, "data-tone", string(entry.tone))
		w.open("td")
		w.element("a", entry.Title.String(), "href", "#"+entry.anchor)
		w.element("small", entry.About.String())
		w.markup("</td><td>")
		w.badge(entry.Section)
		w.close("td")
		w.textElement("td", rulesIn(entry.Section))
		w.markup("</tr>\n")
	}
	w.markup("</table></div></nav>\n")
}

func rulesIn(section view.Section) view.Text {
	var rules []view.Text
	listed := map[string]bool{}
	firstWord, _, _ := strings.Cut(section.Title.String(), " ")
	listed[firstWord] = true // A section may be about one rule.
	for _, f := range findingsIn(section.Blocks) {
		if !listed[f.Rule] {
			listed[f.Rule] = true
			rules = append(rules, view.Data(f.Rule).In(view.SeverityTone(f.Severity)))
		}
	}
	return view.Join(" ", rules...)
}
