package ci

import (
	"cmp"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/inspect/stream"
)

// A SARIF log of version 2.1.0 is written with its results first, as they
// come, and its rules last, when it is known which ones have a result.

// In a SARIF message, brackets make links and braces make placeholders.
var (
	sarifMessage = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
	sarifHelp    = strings.NewReplacer("{", "{{", "}", "}}")
)

type sarifText struct {
	Text string `json:"text"`
}

type sarifResult struct {
	Rule      string          `json:"ruleId"`
	Level     stream.Severity `json:"level"`
	Message   sarifText       `json:"message"`
	Count     int             `json:"occurrenceCount"`
	Locations []sarifLocation `json:"locations"`
	Related   []sarifLocation `json:"relatedLocations,omitempty"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			Line int `json:"startLine"` // SARIF's columns are not bytes, so none is given
		} `json:"region"`
	} `json:"physicalLocation"`
	Message sarifText `json:"message,omitzero"`
}

type sarifDriver struct {
	Name    string      `json:"name"`
	Version string      `json:"version"`
	Rules   []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID      string    `json:"id"`
	Summary sarifText `json:"shortDescription"`
	Help    sarifText `json:"help"`
}

// BeginSARIF writes what comes before the results.
func BeginSARIF(screen *term.Screen) {
	screen.WriteString(`{"$schema":"https://json.schemastore.org/sarif-2.1.0.json",`)
	screen.WriteString(`"version":"2.1.0","runs":[{"results":[`)
}

// SARIFResults returns the writer through which all results must pass, in order. Inputs are read side by
// side, and none knows whether it has the first result. So each result follows a comma, and this drops the first.
func SARIFResults(w io.Writer) io.Writer { return &firstByteDropper{w: w} }

type firstByteDropper struct {
	w       io.Writer
	dropped bool
}

func (d *firstByteDropper) Write(data []byte) (int, error) {
	if d.dropped || len(data) == 0 {
		return d.w.Write(data)
	}
	d.dropped = true
	n, err := d.w.Write(data[1:])
	return n + 1, err
}

// SARIFResult writes one finding, to a screen that leads to [SARIFResults].
func SARIFResult(screen *term.Screen, f stream.Finding) {
	result := sarifResult{
		Rule:      f.Rule.ID,
		Level:     f.Severity,
		Message:   sarifText{sarifMessage.Replace(explanation(describe.Finding(f)))},
		Count:     f.Count,
		Locations: []sarifLocation{locationOf(f.Origin.Source, f.Line)},
	}
	for _, related := range f.Related {
		location := locationOf(cmp.Or(related.Source, f.Origin.Source), related.Line)
		location.Message.Text = sarifMessage.Replace(term.Line(related.Message))
		if !slices.Contains(result.Related, location) {
			result.Related = append(result.Related, location)
		}
	}
	screen.WriteString(",\n")
	screen.Fail(json.MarshalWrite(screen, &result, view.JSONOptions))
}

func locationOf(source string, line int) sarifLocation {
	file := url.URL{Path: filepath.ToSlash(source)}
	if filepath.IsAbs(source) {
		file.Scheme = "file"
		file.Path = "/" + strings.TrimPrefix(file.Path, "/")
	}
	var location sarifLocation
	location.Physical.Artifact.URI = file.String()
	location.Physical.Region.Line = max(1, line)
	return location
}

// EndSARIF writes what comes after the results: the tool, with the rules that have one.
func EndSARIF(screen *term.Screen, rules map[*stream.Rule]bool, version string) {
	byID := func(a, b *stream.Rule) int { return strings.Compare(a.ID, b.ID) }
	driver := sarifDriver{Name: "ssescope", Version: version}
	for _, rule := range slices.SortedFunc(maps.Keys(rules), byID) {
		driver.Rules = append(driver.Rules, sarifRule{
			ID:      rule.ID,
			Summary: sarifText{sarifHelp.Replace(rule.Summary)},
			Help:    sarifText{sarifHelp.Replace(rule.Advice)},
		})
	}
	screen.WriteString("\n" + `],"tool":{"driver":`)
	screen.Fail(json.MarshalWrite(screen, &driver))
	screen.Println("}}]}")
}
