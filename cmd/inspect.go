package cmd

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/inspectcmd"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/markdown"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/validate"
)

type inspectCommand struct {
	inputs      inputFlags
	output      output
	options     describe.Options
	events, raw bool
}

func newInspect() *cobra.Command {
	var i inspectCommand
	c := &cobra.Command{
		Use:   "inspect [INPUT...]",
		Short: "Rebuild the message and tool calls of a stream",
		Long: "Rebuild the message and tool calls of each stream.\n\n" + aboutInputs + `

Exit status: 0 if nothing was lost; 1 if a stream is truncated or failed, or
could be read only by repairing an error; 2 if an input cannot be read.`,
		Example: `  ssescope inspect sample:qwen-tool-calls
  ssescope inspect --events sample:slow-capture
  ssescope inspect qwen:qwen-max --prompt 'Hello' --save hello.jsonl
  ssescope inspect gateway.log --stream 3 --format message`,
		Args: cobra.ArbitraryArgs,
		RunE: i.run,
	}
	group(c, ownFlags, func(flags *pflag.FlagSet) {
		flags.BoolVar(&i.events, "events", false, "list each event and what it added")
		flags.BoolVar(&i.raw, "raw", false, "list each event with its payload")
		flags.BoolVar(&i.options.Full, "full", false, "show all of each vendor field, tool result and HTML page")
	})
	i.formats().define(c, &i.output)
	i.inputs.define(c)
	return c
}

func (i *inspectCommand) formats() formats[func(*run) error] {
	return formats[func(*run) error]{
		{"text", i.writeText},
		{"json", i.writeJSON},
		{"content", writeContent},
		{"message", writeMessages},
		{"completion", writeCompletions},
		{"markdown", i.writeMarkdown},
		{"html", i.writePage},
	}
}

func (i *inspectCommand) run(c *cobra.Command, arguments []string) error {
	i.events = i.events || i.raw
	if i.events && i.output.format != "text" && i.output.format != "json" {
		return usageError{errors.New("--events goes with --format text or json")}
	}
	i.inputs.config.Options.Lean = i.output.format == "content"
	r, err := begin(c, arguments, &i.inputs, &i.output)
	if r == nil {
		return err
	}
	return r.end(i.formats().chosen(&i.output)(r))
}

// A target is where one input is shown.
type target struct {
	screen  *term.Screen
	follows bool // another input comes before it
	isLive  bool
}

// whileLive returns a function for events, or nil if the input is not live. Reading is faster without one.
func (t target) whileLive(event func(*stream.Stream, *stream.Event)) func(*stream.Stream, *stream.Event) {
	if t.isLive {
		return event
	}
	return nil
}

const maxRemarks = 20

// showStreams shows each stream, and records whether any is faulty.
// Remark returns what stderr must say of a stream, where the format has no place for it. It may be nil.
func showStreams(r *run, remark func(*stream.Stream) string, newView func(target) stream.Observer) error {
	return r.each(func(index int, in *source.Input, screen *term.Screen) job {
		observer := newView(target{screen: screen, follows: index > 0, isLive: in.IsLive()})
		faulty := false
		var remarks []string
		show := func(s *stream.Stream) {
			observer.Stream(s)
			faulty = faulty || describe.IsFaulty(s)
			if remark != nil {
				remarks = addRemark(remarks, s, remark(s))
			}
		}
		finish := func() {
			for _, remark := range remarks {
				complain(term.Line(remark))
			}
			r.faulty = r.faulty || faulty
		}
		return job{Observer: stream.Observer{Event: observer.Event, Stream: show}, finish: finish}
	})
}

func addRemark(remarks []string, s *stream.Stream, remark string) []string {
	switch {
	case remark == "", len(remarks) > maxRemarks:
		return remarks
	case len(remarks) == maxRemarks:
		return append(remarks, s.Source+": more streams are like these; the text format shows them all")
	default:
		return append(remarks, words.Title(s)+": "+remark)
	}
}

// statusRemark returns the status of a stream that is not complete, or was repaired.
func statusRemark(s *stream.Stream) string {
	isRepair := func(f stream.Finding) bool { return f.Repair != "" }
	if s.Status == stream.StatusComplete && !slices.ContainsFunc(s.Findings, isRepair) {
		return ""
	}
	return describe.Status(s).Text.String()
}

func (i *inspectCommand) writeEvents(r *run, asJSON bool) error {
	return showStreams(r, nil, func(t target) stream.Observer {
		events := &inspectcmd.Events{Screen: t.screen, AsJSON: asJSON, Raw: i.raw, Live: t.isLive, Follows: t.follows}
		return stream.Observer{Event: events.Event, Stream: events.Stream}
	})
}

func (i *inspectCommand) writeText(r *run) error {
	if i.events {
		return i.writeEvents(r, false)
	}
	return showStreams(r, nil, func(t target) stream.Observer {
		message := &inspectcmd.Message{Screen: t.screen, Options: i.options, Follows: t.follows}
		return stream.Observer{Event: t.whileLive(message.Event), Stream: message.Stream}
	})
}

func (i *inspectCommand) writeJSON(r *run) error {
	if i.events {
		return i.writeEvents(r, true)
	}
	return showStreams(r, nil, func(t target) stream.Observer {
		return stream.Observer{Stream: func(s *stream.Stream) { view.JSON(t.screen, s) }}
	})
}

func (i *inspectCommand) writeMarkdown(r *run) error {
	return showStreams(r, nil, func(t target) stream.Observer {
		return stream.Observer{Stream: func(s *stream.Stream) {
			t.screen.Fail(markdown.Draw(t.screen, view.Of(i.options.Stream(s))))
		}}
	})
}

func writeContent(r *run) error {
	return showStreams(r, statusRemark, func(t target) stream.Observer {
		content := &inspectcmd.Content{Screen: t.screen, Follows: t.follows}
		return stream.Observer{Event: t.whileLive(content.Event), Stream: content.Stream}
	})
}

func writeMessages(r *run) error {
	remark := func(s *stream.Stream) string {
		isEmpty := func(choice *stream.Choice) bool { return len(dialect.Message(s, choice)) == 0 }
		if slices.ContainsFunc(s.Choices, isEmpty) {
			return words.Join("; ", statusRemark(s), "a choice has nothing to send back, so it has no message")
		}
		return statusRemark(s)
	}
	return showStreams(r, remark, func(t target) stream.Observer {
		return stream.Observer{Stream: func(s *stream.Stream) {
			for _, choice := range s.Choices {
				if message := dialect.Message(s, choice); len(message) > 0 {
					view.JSON(t.screen, view.Raw(message))
				}
			}
		}}
	})
}

func writeCompletions(r *run) error {
	remark := func(s *stream.Stream) string {
		if len(s.Choices) > 0 && len(dialect.Completion(s)) == 0 {
			lack := "the dialect " + string(s.Dialect) + " has no non-streaming response; try --format message"
			return words.Join("; ", statusRemark(s), lack)
		}
		return statusRemark(s)
	}
	return showStreams(r, remark, func(t target) stream.Observer {
		return stream.Observer{Stream: func(s *stream.Stream) {
			completion := dialect.Completion(s)
			if s.Error != nil { // A failed reply holds its error, which may quote a key.
				completion = []byte(redact.Of(s, string(completion)))
			}
			if len(completion) > 0 {
				view.JSON(t.screen, view.Raw(completion))
			}
		}}
	})
}

// writePage writes the page of validate, as a report should show everything. The exit status is inspect's.
func (i *inspectCommand) writePage(r *run) error {
	checker, err := validate.New(validate.Options{})
	if err != nil {
		return err
	}
	validation := newValidation(r, "inspect", checker)
	err = validation.writePageWith(i.options)
	r.faulty = validation.readingFault
	return err
}
