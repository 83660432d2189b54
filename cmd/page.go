package cmd

import (
	"cmp"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/report"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/validate"
)

// writePage writes the HTML report of inspect or validate. Where there are too
// many streams, those with findings get their place first.
func writePage(r *run, command string, checker *validate.Checker, notes bool, isFaulty func(*stream.Stream, stream.Findings) bool) error {
	type checked struct {
		*diff.Track
		findings stream.Findings
	}
	var kept [2][]checked // with findings, and without
	kindOf := func(findings stream.Findings) int { return 1 - min(1, len(findings)) }
	summary := report.NewSummary(checker)
	err := r.each(func(int, *source.Input, *term.Screen) job {
		own, faulty, found, counts := report.NewSummary(checker), false, map[*stream.Stream]stream.Findings{}, [2]int{}
		recorder := &diff.Recorder{Keep: func(s *stream.Stream) bool {
			all := checker.Check(s)
			own.Add(s, all)
			faulty = faulty || isFaulty(s, all)
			shown := report.NewChecked(s, all, notes).Findings
			if counts[kindOf(shown)]++; counts[kindOf(shown)] > report.MostStreams {
				return false
			}
			found[s] = shown
			return true
		}}
		return job{Observer: recorder.Observer(), finish: func() {
			summary.Merge(own)
			r.faulty = r.faulty || faulty
			for _, t := range recorder.Tracks() {
				if kind := kindOf(found[t.Stream]); len(kept[kind]) < report.MostStreams {
					kept[kind] = append(kept[kind], checked{t, found[t.Stream]})
				}
			}
		}}
	})
	if err != nil || r.streams == 0 {
		return err
	}
	page := &report.Page{Title: r.title(command), Summary: summary.Counts(), Version: version()}
	for _, c := range append(kept[0], kept[1]...) {
		if len(page.Streams) < report.MostStreams {
			page.AddStream(c.Track, c.findings)
		}
	}
	page.Omitted = r.streams - len(page.Streams)
	return page.Write(r.screen)
}

func (r *run) title(command string) string {
	return command + " " + term.Line(excerpt.Shorten(strings.Join(r.names(), " "), 200))
}

// names returns a name for each argument, with no credential in it.
func (r *run) names() []string {
	names := make([]string, len(r.groups))
	for i, inputs := range r.groups {
		names[i] = cmp.Or(inputs[0].Folder, inputs[0].Name)
	}
	return names
}
