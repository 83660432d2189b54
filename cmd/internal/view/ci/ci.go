// Package ci writes findings for continuous integration: as GitHub annotations, JUnit and SARIF.
// Each format is written as findings come, so memory does not grow with their number.
package ci

import (
	"fmt"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/inspect/stream"
)

// explanation returns a finding's message and details as lines of plain text, with control characters spelled out.
func explanation(f view.Finding) string {
	var text strings.Builder
	text.WriteString(term.Line(f.Message.String()))
	if f.Stream != "" {
		text.WriteString(" (" + f.Stream + ")")
	}
	for _, row := range f.Details {
		text.WriteString("\n" + row.Label + ": " + term.Line(row.Text.String()))
	}
	return text.String()
}

// The runner also obeys the older form ##[command], anywhere in a line.
var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", "##[", "## [")
	githubProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C", "##[", "## [")
)

// GitHub writes a workflow command, which shows a finding as an annotation.
func GitHub(screen *term.Screen, f stream.Finding) {
	level := f.Severity.String()
	if f.Severity == stream.SeverityNote {
		level = "notice"
	}
	file := githubProperty.Replace(term.Line(f.Origin.Source))
	message := githubMessage.Replace(explanation(describe.Finding(f)))
	fmt.Fprintf(screen, "::%s file=%s,line=%d,col=%d,title=%s::%s\n", level, file, f.Line, f.Column, f.Rule.ID, message)
}
