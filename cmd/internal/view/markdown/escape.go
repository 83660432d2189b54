package markdown

import (
	"html"
	"regexp"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/view"
)

// lineBreak works everywhere, also in a table's cell.
const lineBreak = "<br>"

var (
	// markup matches what has a meaning in the middle of a line. An underscore inside a word has none.
	markup = regexp.MustCompile("[\\\\`*<\\[$~]|&[#\\w]+;|\\b_+|_+\\b")
	// blockStart matches what would begin a heading, a quotation or a list.
	blockStart = regexp.MustCompile(`^\s*(?:[#>+=-]|\d+[.)](?:\s|$))`)
	// automaticLink matches the start of what GitHub links by itself: a mention, an issue or an address.
	automaticLink = regexp.MustCompile(`(?i)@|#\d|://|www\.`)
	// notInAnchor matches what GitHub drops from a heading to make its anchor.
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// prose escapes one line of text.
func prose(text string) string {
	text = markup.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '_' {
			return strings.Repeat(`\_`, len(match))
		}
		return `\` + match
	})
	return withoutLinks(text)
}

// withoutLinks breaks each automatic link with a zero-width space, as a backslash does not stop GitHub.
func withoutLinks(text string) string {
	return automaticLink.ReplaceAllStringFunc(text, func(match string) string {
		return match[:1] + "&#8203;" + match[1:]
	})
}

// insideHTML escapes text for an HTML element, in which Markdown is not read.
func insideHTML(text view.Text) string {
	escaped := html.EscapeString(strings.ReplaceAll(visible(text), "\n", " "))
	escaped = strings.NewReplacer("&#34;", `"`, "&#39;", "'").Replace(escaped)
	return withoutLinks(escaped)
}

// ticksAround returns a run of backticks that text does not hold.
func ticksAround(text, ticks string) string {
	for strings.Contains(text, ticks) {
		ticks += ticks
	}
	return ticks
}

// code sets one line of text as code.
func code(text string) string {
	ticks := ticksAround(text, "`")
	if len(ticks) > 1 || strings.TrimSpace(text) != text {
		return ticks + " " + text + " " + ticks
	}
	return ticks + text + ticks
}

func visible(text view.Text) string {
	var all strings.Builder
	for _, span := range text {
		all.WriteString(span.Visible())
	}
	return all.String()
}

// inline returns text as one line of Markdown.
func inline(text view.Text) string {
	var all strings.Builder
	for _, run := range runsOf(text) {
		for i, line := range strings.Split(visible(run), "\n") {
			if i > 0 {
				all.WriteString(lineBreak)
			}
			switch {
			case line == "":
			case run[0].Data:
				all.WriteString(code(line))
			case run[0].Section != "":
				anchor := notInAnchor.ReplaceAllString(strings.ToLower(run[0].Section), "")
				all.WriteString("[" + prose(line) + "](#" + strings.ReplaceAll(anchor, " ", "-") + ")")
			default:
				all.WriteString(prose(line))
			}
		}
	}
	return withoutBlockStart(all.String())
}

// runsOf groups the neighbouring spans that Markdown writes alike. Two code
// spans must not touch, and an address must not escape notice by being split.
func runsOf(text view.Text) []view.Text {
	var runs []view.Text
	for _, span := range text {
		if span.Text == "" {
			continue
		}
		last := len(runs) - 1
		if last >= 0 && runs[last][0].Data == span.Data && runs[last][0].Section == span.Section {
			runs[last] = append(runs[last], span)
		} else {
			runs = append(runs, view.Text{span})
		}
	}
	return runs
}

func withoutBlockStart(line string) string {
	line = strings.TrimLeft(line, " \t")
	if !blockStart.MatchString(line) {
		return line
	}
	sign := strings.IndexAny(line, "#>+=-.)")
	return line[:sign] + `\` + line[sign:]
}
