package request

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// FlawAt returns a flaw whose message is its path, followed by the formatted words.
func FlawAt(path string, kind FlawKind, format string, arguments ...any) Flaw {
	return Flaw{Kind: kind, Path: path, Message: path + " " + fmt.Sprintf(format, arguments...)}
}

// Tolerated returns a list of one flaw, marked as one that many servers take.
func Tolerated(flaw Flaw) []Flaw {
	flaw.Tolerated = true
	return []Flaw{flaw}
}

// CallLabel names a call by its id or, if it has none, by its tool.
func CallLabel(call stream.Part) string { return excerpt.Quote(cmp.Or(call.CallID, call.Name)) }

// ArgumentsFlaw returns the flaw of a call whose arguments are not of the wanted type, if they are not.
func ArgumentsFlaw(call stream.Part, arguments payload.Value, wanted payload.Kind) []Flaw {
	if arguments.Kind() == wanted {
		return nil
	}
	if !arguments.Exists() {
		return Tolerated(FlawAt(call.Path, BadArguments, "has no arguments for %s, and needs %s",
			CallLabel(call), wanted))
	}
	return []Flaw{FlawAt(call.Path, BadArguments, "has the arguments of %s as %s, and they must be %s",
		CallLabel(call), arguments.Kind(), wanted)}
}

// LayoutFlaws is [Format.Flaws] for a dialect with the shared layout of messages.
func LayoutFlaws(r *stream.Request) []Flaw { return layoutFlaws(r, payload.String) }

// ObjectLayoutFlaws is [LayoutFlaws] for a dialect whose arguments are an object.
func ObjectLayoutFlaws(r *stream.Request) []Flaw { return layoutFlaws(r, payload.Object) }

func layoutFlaws(r *stream.Request, argumentsKind payload.Kind) []Flaw {
	var flaws []Flaw
	for _, message := range r.Messages {
		if message.Role == "" {
			flaws = append(flaws, FlawAt(message.Path, Malformed, "has no role"))
		}
		if strings.Count(message.Role, stream.RoleAssistant) > 1 {
			flaws = append(flaws, FlawAt(message.Path, Malformed,
				"has the role %s, as if the role of each fragment had been appended", excerpt.Quote(message.Role)))
		}
		if argumentsKind == payload.String { // the dialects with objects take any message without content
			flaws = append(flaws, contentFlaws(message)...)
		}
		if message.Role != stream.RoleAssistant {
			continue
		}
		entry := message.Raw.Value()
		calls := entry.Get("tool_calls")
		switch {
		case calls.Kind() == payload.Array && !calls.NonEmpty() && argumentsKind == payload.String:
			flaws = append(flaws, FlawAt(message.Path, Empty,
				`has "tool_calls": [], which must be left out when there are none`))
		case calls.NonNull() && calls.Kind() != payload.Array:
			flaws = append(flaws, FlawAt(message.Path, Malformed,
				"has tool_calls as %s, and it must be an array", calls.Kind()))
		}
		for path, call := range Elements(calls, message.Path+".tool_calls") {
			flaws = append(flaws, callFlaws(call, path, argumentsKind)...)
		}
	}
	return flaws
}

func contentFlaws(message stream.Message) []Flaw {
	entry := message.Raw.Value()
	content := entry.Get("content")
	if entry.Get("role").Is("tool") {
		return OutputFlaw(message.Path, "content", content)
	}
	hasOutput := HasAny(entry, "content", "tool_calls", "function_call", "refusal", "audio")
	if message.Role == stream.RoleAssistant && !hasOutput {
		return Tolerated(FlawAt(message.Path, Empty,
			"is an empty message of the assistant, with no content and no calls"))
	}
	return nil
}

// OutputFlaw returns the flaw of a result whose output is neither text nor a list of blocks, if it is neither.
func OutputFlaw(path, member string, output payload.Value) []Flaw {
	switch {
	case output.Kind() == payload.String, output.Kind() == payload.Array:
		return nil
	case !output.NonNull():
		return Tolerated(FlawAt(path, Empty, `is a result with no %s; for a tool that returns nothing, send ""`, member))
	}
	return Tolerated(FlawAt(path, Malformed,
		"has %s as its %s, which must be a string; encode the tool's result as JSON text", output.Kind(), member))
}

func callFlaws(call payload.Value, path string, argumentsKind payload.Kind) []Flaw {
	part := readCall(call)
	part.Path = path
	switch {
	case part.Name == "":
		return []Flaw{FlawAt(part.Path, Malformed,
			"has no function.name, as if a later fragment had replaced the first")}
	case part.Type != "function":
		return nil
	case argumentsKind == payload.String && !call.Get("type").Is("function"):
		given := excerpt.Quote(call.Get("type").Str())
		return append(ArgumentsFlaw(part, call.Dig("function.arguments"), argumentsKind),
			Tolerated(FlawAt(part.Path, Malformed, `has the type %s, and needs "function"`, given))...)
	default:
		return ArgumentsFlaw(part, call.Dig("function.arguments"), argumentsKind)
	}
}
