package request

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Feature is something that a request may ask for, and that some dialects lack.
type Feature struct {
	Name    string // completes "the dialect cannot ask for …"
	IsAsked func(*stream.Request) bool
}

// The features that several dialects lack.
var (
	SeveralChoices = Feature{"several choices", func(r *stream.Request) bool { return r.Choices > 1 }}
	OneCall        = Feature{"one call at most", func(r *stream.Request) bool { return r.OneCall }}
	AnyJSON        = Feature{"JSON without a schema", func(r *stream.Request) bool {
		return r.WantsJSON && r.Schema == nil
	}}
	SomeTools = Feature{"a choice among some of the tools", func(r *stream.Request) bool {
		return len(r.AllowedTools) > 0 && ForcedTool(r) == ""
	}}
)

// Write returns the body of a request. If the dialect has no way to say something that the request sets, the error
// is [errors.ErrUnsupported].
func (f *Format) Write(r *stream.Request) (*payload.Members, error) {
	for _, feature := range f.Lacks {
		if feature.IsAsked(r) {
			return nil, fmt.Errorf("%w: the dialect cannot ask for %s", errors.ErrUnsupported, feature.Name)
		}
	}
	return f.WriteBody(r), nil
}

// TrueIf returns true, or nil for false, which [payload.Members.Set] leaves out.
func TrueIf(value bool) payload.JSON {
	if !value {
		return nil
	}
	return Bool(true)
}

// Bool returns a JSON boolean.
func Bool(value bool) payload.JSON { return strconv.AppendBool(nil, value) }

// Float returns a JSON number, or nil for nil, which [payload.Members.Set] leaves out.
func Float(number *float64) payload.JSON {
	if number == nil {
		return nil
	}
	return strconv.AppendFloat(nil, *number, 'g', -1, 64)
}

// Positive returns a JSON number, or nil for 0, which [payload.Members.Set] leaves out.
func Positive(number int) payload.JSON {
	if number <= 0 {
		return nil
	}
	return payload.Integer(number)
}

// StringList returns a JSON array of strings, or nil for none, which [payload.Members.Set] leaves out.
func StringList(texts []string) payload.JSON {
	if len(texts) == 0 {
		return nil
	}
	quoted := make([]payload.JSON, len(texts))
	for i, text := range texts {
		quoted[i] = payload.Quote(text)
	}
	return payload.List(quoted...)
}

// SetIfAny sets a field to a string, unless the string is empty.
func SetIfAny(object *payload.Members, name, text string) {
	if text != "" {
		object.SetText(name, text)
	}
}

// SetObject sets a field to an object, unless the object is empty.
func SetObject(object *payload.Members, name string, value *payload.Members) {
	if value.Len() > 0 {
		object.Set(name, value.JSON())
	}
}

// ArgumentsObject returns a call's arguments for a dialect that wants an object.
func ArgumentsObject(call stream.Part) payload.JSON {
	if call.Text == "" {
		return payload.JSON("{}")
	}
	if payload.JSON(call.Text).Value().Exists() {
		return payload.JSON(call.Text)
	}
	return payload.Quote(call.Text) // the body stays JSON, and the server says what is wrong
}

// WriteMessages returns an array of messages. One that has its raw form is written as it is, and
// any other by the function write, which may make several of it.
func WriteMessages(messages []stream.Message, write func(stream.Message) []payload.JSON) payload.JSON {
	var list []payload.JSON
	for _, message := range messages {
		raw := message.Raw.Value()
		switch raw.Kind() {
		case payload.Absent, payload.String: // a prompt that had a field of its own is only a string
			list = append(list, write(message)...)
		case payload.Array:
			for element := range raw.Children() {
				list = append(list, element.Raw())
			}
		default:
			list = append(list, message.Raw)
		}
	}
	return payload.List(list...)
}

// TextOf joins the parts of a message that are of one kind.
func TextOf(parts []stream.Part, kind stream.PartKind) string {
	var text strings.Builder
	for i := range parts {
		if parts[i].Kind == kind {
			text.WriteString(parts[i].Text)
		}
	}
	return text.String()
}

// SplitSystem returns the text of the system messages, and the other messages.
func SplitSystem(messages []stream.Message) (system string, rest []stream.Message) {
	var texts []string
	for _, message := range messages {
		if message.Role == stream.RoleSystem {
			texts = append(texts, TextOf(message.Parts, stream.PartText))
		} else {
			rest = append(rest, message)
		}
	}
	return strings.Join(texts, "\n\n"), rest
}

// Join returns a base URL with a path added to its own.
func Join(base url.URL, path string) url.URL {
	base.Path = strings.TrimSuffix(base.Path, "/") + path
	return base
}

// ForcedTool returns the name of the one tool that a request makes the model call, or "".
func ForcedTool(r *stream.Request) string {
	if r.ToolChoice == stream.ToolsRequired && len(r.AllowedTools) == 1 {
		return r.AllowedTools[0]
	}
	return ""
}
