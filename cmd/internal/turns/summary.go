package turns

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/pretty"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/conversation"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

// Limits on what a turn's summary shows.
const (
	maxQuote    = 48 // bytes of a message's text
	maxName     = 48 // of a tool
	maxArgument = 40
	maxListed   = 4 // messages, calls or changes
	maxDetail   = 2000
	maxHeading  = 80
)

// orphaned says what shows that a request continues a turn which was not found, or returns "".
func orphaned(e exchange) string {
	switch {
	case e.Follows > 0 || e.Request == nil:
		return ""
	case e.Request.PreviousID != "":
		return "follows the stored reply " + excerpt.Quote(e.Request.PreviousID) + ", which was not found before it"
	case slices.ContainsFunc(e.Added, isAssistant):
		return "its history has replies that were not found before it"
	default:
		return ""
	}
}

func isAssistant(message stream.Message) bool { return message.Role == stream.RoleAssistant }

// added lists the new messages. Of a long list it keeps the end, which is what the model answers.
func added(e exchange) view.Text {
	if e.Request == nil && payload.JSON(e.Stream.Exchange.RequestBody).Value().Kind() == payload.Object {
		return view.Words("a request that is not in a model's dialect")
	}
	if e.Request == nil {
		return view.Words("a request that cannot be read")
	}
	items := summarise(e.Added)
	if len(items) > maxListed {
		count := view.Words(term.Count(len(e.Added), "message") + " that end with ")
		items = []view.Text{view.Concat(count, items[len(items)-1])}
	}
	if e.Follows == 0 && len(e.Request.Tools) > 0 {
		items = append(items, view.Words(term.Count(len(e.Request.Tools), "tool")))
	}
	switch {
	case len(items) == 0:
		return view.Words("no new message")
	case e.Follows == 0:
		return view.Join(", ", items...)
	default:
		return view.Concat(view.Words("+ "), view.Join(", + ", items...))
	}
}

// summarise gives an item for each run of the assistant's messages, each run of results, and each other message.
func summarise(messages []stream.Message) []view.Text {
	var items []view.Text
	results := 0
	endResults := func() {
		if results > 0 {
			items = append(items, view.Words(term.Count(results, "tool result")))
			results = 0
		}
	}
	for i, message := range messages {
		others := 0
		for _, part := range message.Parts {
			if part.Kind == stream.PartResult || message.Role == stream.RoleTool {
				results++
			} else {
				others++
			}
		}
		if others == 0 && len(message.Parts) > 0 {
			continue
		}
		endResults()
		switch {
		case isAssistant(message) && i > 0 && isAssistant(messages[i-1]):
		case isAssistant(message), message.Role == stream.RoleSystem && i == 0:
			items = append(items, view.Words(message.Role))
		default:
			role := view.Words(excerpt.Shorten(message.Role, maxName))
			items = append(items, view.Join(" ", role, output(message.Parts, nil)))
		}
	}
	endResults()
	return items
}

// output gives the start of some parts' text, and names their calls and whatever else they hold.
func output(parts []stream.Part, r *stream.Request) view.Text {
	var items []view.Text
	limit := maxQuote
	if slices.ContainsFunc(parts, func(part stream.Part) bool { return part.Kind == stream.PartCall }) {
		limit /= 2 // the calls say more
	}
	for _, kind := range [...]stream.PartKind{stream.PartText, stream.PartRefusal} {
		if text := strings.TrimSpace(request.TextOf(parts, kind)); text != "" {
			items = append(items, view.Data(words.Quoted(excerpt.Shorten(text, limit))).In(describe.ProseTone(kind)))
		}
	}
	for _, part := range parts {
		switch part.Kind {
		case stream.PartCall:
			items = append(items, describeCall(part, r))
		case stream.PartOther:
			items = append(items, view.Data("["+excerpt.Shorten(part.Type, maxName)+"]"))
		}
	}
	if len(items) > maxListed {
		items = append(items[:maxListed-1], view.Wordsf("and %d more", len(items)-maxListed+1))
	}
	return view.Join(", ", items...)
}

// mainArgument returns what best tells one call of a tool from another: the first argument that its schema
// requires, or else its first string. The tool may be nil.
func mainArgument(call stream.Part, tool *stream.Tool) string {
	arguments := payload.JSON(call.Text).Value()
	if arguments.Kind() != payload.Object {
		return call.Text // free text, or arguments that are broken
	}
	var main payload.Value
	if tool != nil {
		main = arguments.Get(tool.Schema.Value().Get("required").First().Str())
	}
	for argument := range arguments.Children() {
		if argument.Kind() == payload.String && argument.NonEmpty() {
			main = main.Or(argument)
		}
	}
	main = main.Or(arguments.First())
	if main.Kind() == payload.String {
		return main.Str()
	}
	return string(pretty.Ugly(main.Raw()))
}

func describeCall(call stream.Part, r *stream.Request) view.Text {
	var tool *stream.Tool
	if r != nil {
		if i := slices.IndexFunc(r.Tools, func(tool stream.Tool) bool { return tool.Name == call.Name }); i >= 0 {
			tool = &r.Tools[i]
		}
	}
	name := view.Data(excerpt.Shorten(call.Name, maxName)).In(view.Call)
	return view.Concat(name, view.Data("("+excerpt.Shorten(mainArgument(call, tool), maxArgument)+")"))
}

func reply(e exchange) view.Text {
	s := e.Stream
	switch {
	case s.Refused() && refusalStatus(s) != 0:
		return view.Wordsf("HTTP %d", refusalStatus(s)).In(view.Bad)
	case s.Refused():
		return view.Words("refused").In(view.Bad)
	case s.Events == 0 && !isStopped(s):
		return view.Words("no reply").In(describe.StatusTone(s))
	}
	var items []view.Text
	var ending string
	if len(s.Choices) > 0 {
		choice := s.Choices[0]
		if slices.ContainsFunc(choice.Parts, func(part stream.Part) bool { return part.Kind == stream.PartReasoning }) {
			items = append(items, view.Words("reasoning").In(view.Reasoning))
		}
		items = append(items, output(choice.Parts, e.Request))
		if choice.Outcome != stream.Stopped && choice.Outcome != stream.CalledTools {
			ending = choice.Finish
		}
	}
	items = append(items, view.Words(countIfAny(max(0, len(s.Choices)-1), "other choice", "")))
	text := view.Join(", ", items...)
	if text.IsEmpty() {
		text = view.Words("no output")
	}
	if s.Status != stream.StatusComplete {
		ending = string(s.Status)
	}
	if isStopped(s) {
		return view.Join(" ", text, view.Words("(stopped by the client)").In(view.Note))
	}
	if ending == "" {
		return text
	}
	return view.Join(" ", text, view.Words("("+ending+")").In(view.Warning))
}

func (o Options) changes(e exchange) view.Text {
	changes := slices.DeleteFunc(slices.Clone(e.Changes), func(change string) bool {
		return conversation.IsRoutine(change) && !o.Full
	})
	if len(changes) == 0 {
		return nil
	}
	if len(changes) > maxListed && !o.Full {
		changes = append(changes[:maxListed:maxListed], fmt.Sprintf("and %d more", len(changes)-maxListed))
	}
	return view.Concat(view.Words("changed: ").In(view.Note), view.Words(strings.Join(changes, "; ")))
}
