package cmd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/validatecmd"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/page"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// maxPageEvents is how many events a page lists, unless all are asked for.
const maxPageEvents = 40_000

// A pageStream is a stream that may get a section.
type pageStream struct {
	validatecmd.Checked
	recording *describe.Recording
}

// writePage writes the HTML report of inspect or validate.
func (v *validation) writePage() error { return v.writePageWith(describe.Options{}) }

func (v *validation) writePageWith(options describe.Options) error {
	chosen := page.Selection[pageStream]{Unlimited: options.Full}
	err := v.each(func(*source.Input, *term.Screen) listener {
		var recorder describe.Recorder
		own := page.Selection[pageStream]{Unlimited: options.Full}
		return listener{
			event:   recorder.Event,
			checked: func(c validatecmd.Checked) { own.Add(pageStream{c, recorder.Take(c.Stream)}, c.Tone()) },
			finish:  func() { chosen.Merge(&own) },
		}
	})
	if err != nil || v.streams == 0 {
		return err
	}

	streams := chosen.Items()
	slices.SortStableFunc(streams, func(a, b pageStream) int { return a.Stream.Number - b.Stream.Number })
	document := view.Document{Title: v.title(v.command), Version: version(), Full: options.Full}
	maxEvents := eventsOfEach(streams)
	for _, s := range streams {
		options.Recording = s.recording
		document.Blocks = append(document.Blocks, options.Page(s.Stream, s.Findings, maxEvents, v.notes))
		options.Earlier = append(options.Earlier, s.recording)
	}

	document.Blocks = append(document.Blocks, v.summary.Verdict(""))
	document.Blocks = append(document.Blocks, v.summary.Unchecked(v.notes)...)
	if chosen.Omitted() > 0 {
		text := view.Wordsf("This page has the %d worst streams, and leaves out %s. inspect --full has all, "+
			"and --stream picks one.", len(streams), term.Number(chosen.Omitted()))
		document.Blocks = append(document.Blocks, view.Paragraph{Text: text.In(view.Faint)})
	}
	return v.drawPage(v.screen, document)
}

// eventsOfEach returns how many events a stream may list. What the short streams do not need goes to the long ones.
func eventsOfEach(streams []pageStream) int {
	lengths := make([]int, len(streams))
	for i, s := range streams {
		lengths[i] = s.recording.Len()
	}
	slices.Sort(lengths)
	left := maxPageEvents
	for i, length := range lengths {
		share := left / (len(lengths) - i)
		if length > share {
			return share
		}
		left -= length
	}
	return maxPageEvents
}

// title names a page after its command and inputs.
func (r *run) title(command string) string {
	return command + " " + excerpt.Shorten(strings.Join(r.names(), " "), 200)
}

// names returns a name for each argument, with no credential in it.
func (r *run) names() []string {
	names := make([]string, len(r.groups))
	for i, inputs := range r.groups {
		names[i] = cmp.Or(inputs[0].Folder, inputs[0].Name)
	}
	return names
}
