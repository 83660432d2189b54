package cmd

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/render"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/validate"
)

type inspectCommand struct {
	inputs      inputFlags
	output      output
	events, raw bool
}

func newInspect() *cobra.Command {
	var i inspectCommand
	c := &cobra.Command{
		Use:   "inspect [INPUT...]",
		Short: "Rebuild the message and tool calls of a stream",
		Long: "Rebuild the message and tool calls of each stream.\n\n" + aboutInputs + `

Exit status: 0 if every stream is whole; 1 if one is cut off, failed or needed
repair; 2 if an input cannot be read.`,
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
	})
	i.output.define(c, "json", "content", "message", "completion", "html")
	i.inputs.define(c)
	return c
}

func (i *inspectCommand) run(c *cobra.Command, arguments []string) error {
	format := i.output.format
	if i.events = i.events || i.raw; i.events && format != "text" && format != "json" {
		return usageError{errors.New("--events goes with --format text or json")}
	}
	r, err := begin(c, arguments, &i.inputs, &i.output)
	if r == nil {
		return err
	}
	if format == "html" {
		checker, _ := validate.New(validate.Options{})
		return r.end(writePage(r, "inspect", checker, false, func(s *stream.Stream, _ stream.Findings) bool { return !s.Sound() }))
	}
	return r.end(r.each(func(index int, in *source.Input, screen *term.Screen) job {
		view, faulty := i.view(screen, index > 0, in.IsLive()), false
		var remarks []string
		return job{
			Observer: stream.Observer{Event: view.Event, Stream: func(s *stream.Stream) {
				view.Stream(s)
				faulty = faulty || !s.Sound()
				if remark := i.remark(s); remark != "" && len(remarks) < mostRemarks {
					remarks = append(remarks, render.Title(s)+": "+remark)
				}
			}},
			finish: func() {
				for _, remark := range remarks {
					complain(remark)
				}
				r.faulty = r.faulty || faulty
			},
		}
	}))
}

const mostRemarks = 20

// remark returns what stderr must say, where the format has no place for it.
func (i *inspectCommand) remark(s *stream.Stream) string {
	switch {
	case i.output.format == "text" || i.output.format == "json":
	case s.Dialect == stream.SSE && s.Sound():
		return "the dialect is not one that ssescope rebuilds; --events lists the events"
	case !s.Sound() || slices.ContainsFunc(s.Findings, func(f stream.Finding) bool { return f.Repair != "" }):
		return render.Status(s)
	}
	return ""
}

func (i *inspectCommand) view(screen *term.Screen, follows, isLive bool) stream.Observer {
	var view stream.Observer
	switch format := i.output.format; {
	case i.events:
		v := &render.EventsView{Screen: screen, AsJSON: format == "json", Raw: i.raw, Follows: follows}
		return stream.Observer{Event: v.Event, Stream: v.Stream}
	case format == "json":
		view.Stream = func(s *stream.Stream) { render.StreamJSON(screen, s) }
	case format == "content":
		v := &render.ContentView{Screen: screen, Follows: follows}
		view = stream.Observer{Event: v.Event, Stream: v.Stream}
	case format == "text":
		v := &render.MessageView{Screen: screen, Follows: follows}
		view = stream.Observer{Event: v.Event, Stream: v.Stream}
	default:
		view.Stream = func(s *stream.Stream) { writeReply(screen, s, format) }
	}
	if !isLive {
		view.Event = nil
	}
	return view
}

func completion(s *stream.Stream) payload.JSON {
	whole := dialect.Completion(s)
	if s.Error != nil { // a failed response holds its error
		return payload.JSON(redact.Of(s, string(whole)))
	}
	return whole
}

func writeReply(screen *term.Screen, s *stream.Stream, format string) {
	switch {
	case dialect.Named(s.Dialect) == nil:
	case format == "completion":
		render.JSON(screen, render.Raw(completion(s)))
	default:
		for _, choice := range s.Choices {
			render.JSON(screen, render.Raw(dialect.Message(s, choice)))
		}
	}
}
