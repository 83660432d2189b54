package render

import (
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/examples"
)

// SeverityStyle returns the colour of a severity.
func SeverityStyle(s stream.Severity) term.Style {
	return [...]term.Style{term.Plain, term.Cyan, term.Yellow, term.Red}[s]
}

// Breaks says what happens to each client, with those that fare alike together.
func Breaks(b stream.Breaks) string {
	var hows []string
	clients := map[string][]string{}
	for _, client := range b.Clients() {
		if clients[b[client]] == nil {
			hows = append(hows, b[client])
		}
		clients[b[client]] = append(clients[b[client]], string(client))
	}
	for i, how := range hows {
		hows[i] = strings.Join(clients[how], ", ") + ": " + how
	}
	return strings.Join(hows, "; ")
}

// Needs says what a rule cannot be checked without.
func Needs(e stream.Evidence) string {
	var words []string
	for i, name := range [...]string{"the original framing", "the exact bytes", "the stream's start", "the stream's end", "its terminator",
		"every event", "the HTTP head", "the request", "the declared tools", "arrival times", "the time of the request"} {
		if e.Has(1 << i) {
			words = append(words, name)
		}
	}
	return strings.Join(words, ", ")
}

// RuleList writes a line for each rule.
func RuleList(screen *term.Screen, rules []*stream.Rule) {
	const idWidth, severityWidth = 30, 9
	for _, r := range rules {
		label := screen.Paint(term.Bold, term.Pad(r.ID, idWidth)) + screen.Paint(SeverityStyle(r.Severity), term.Pad(r.Severity.String(), severityWidth))
		if screen.Width > 0 && screen.Width < 2*idWidth {
			screen.Println(label)
			screen.Hang("  ", 2, term.Plain, r.Summary)
		} else {
			screen.Hang(label, idWidth+severityWidth, term.Plain, r.Summary)
		}
	}
}

// Rule explains one rule, with its examples.
func Rule(screen *term.Screen, r *stream.Rule) {
	screen.Println(screen.Paint(term.Bold, r.ID), "  ", screen.Paint(SeverityStyle(r.Severity), r.Severity.String()))
	screen.Println()
	screen.Hang("", 0, term.Plain, r.Summary+". "+r.Advice)
	screen.Println()
	for _, row := range [...][2]string{{"fault of", string(r.Blame)}, {"breaks", Breaks(r.Breaks)}, {"rests on", r.Basis}, {"needs", Needs(r.Needs)}} {
		if row[1] != "" {
			screen.Hang(screen.Paint(term.Bold, term.Pad(row[0], labelWidth)), labelWidth, term.Plain, row[1])
		}
	}
	for _, part := range ExampleParts(r) {
		screen.Println("\n", screen.Paint(term.Bold, part[0]))
		for line := range strings.SplitSeq(part[1], "\n") {
			screen.Println(strings.TrimRight("  "+line, " "))
		}
	}
}

// ExampleParts returns the heading and text of each part of a rule's example.
func ExampleParts(r *stream.Rule) (parts [][2]string) {
	example, how := examples.Of(r), ""
	if example.Handling != "" {
		how = ", with --input " + string(example.Handling)
	}
	for _, part := range [...][2]string{{"Request", string(example.Request)}, {"Failing" + how, string(example.Failing)}, {"Fixed", string(example.Fixed)}} {
		if part[1] != "" {
			parts = append(parts, [2]string{part[0], strings.TrimRight(part[1], "\n")})
		}
	}
	return parts
}

type ruleJSON struct {
	ID       string          `json:"id"`
	Severity stream.Severity `json:"severity"`
	Blame    stream.Blame    `json:"blame"`
	Summary  string          `json:"summary"`
	Advice   string          `json:"advice"`
	Basis    string          `json:"basis"`
	Needs    *string         `json:"needs"`
	Breaks   stream.Breaks   `json:"breaks"`
	Failing  string          `json:"failing"`
	Fixed    string          `json:"fixed"`
	Request  *string         `json:"request"`
}

// RuleJSON writes one rule as an object.
func RuleJSON(screen *term.Screen, r *stream.Rule) {
	breaks, example := stream.Breaks{}, examples.Of(r)
	for _, client := range r.Breaks.Clients() {
		breaks[client] = r.Breaks[client]
	}
	JSON(screen, &ruleJSON{r.ID, r.Severity, r.Blame, r.Summary, r.Advice, r.Basis, OrNull(Needs(r.Needs)), breaks,
		string(example.Failing), string(example.Fixed), OrNull(string(example.Request))})
}
