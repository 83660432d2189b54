package dialect

import (
	"net/url"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
)

// OfRequest returns the dialect of a request, or nil if it is not a request to a model. The address
// is a URL or a path. It may be empty, and the body may be absent.
func OfRequest(address string, body payload.Value) *assemble.Dialect {
	return ofRequest(parseAddress(address), body, nil)
}

// Request returns the request of a stream, or nil if its body is not known or is not a JSON object.
// It parses the body on each call, and the result refers to the body's bytes.
func Request(s *stream.Stream) *stream.Request {
	if s.Exchange == nil {
		return nil
	}
	return ReadRequest(s.Exchange.URL, s.Exchange.RequestBody, s.Dialect)
}

// ReadRequest is [Request] for a body on its own. The address and the dialect of the reply may be empty.
func ReadRequest(address string, body []byte, reply stream.Dialect) *stream.Request {
	parsed := payload.JSON(body).Value()
	if parsed.Kind() != payload.Object {
		return nil
	}
	replied := Named(reply)
	if replied != nil && replied.Application {
		return nil // it goes to an application, which makes its own request to the model
	}
	if replied != nil && replied.Requests == nil {
		replied = nil
	}
	target := parseAddress(address)
	d := ofRequest(target, parsed, replied)
	if d == nil {
		return nil
	}
	r := d.Requests.Read(parsed)
	r.Dialect = d.Name
	if d.Requests.ReadURL != nil {
		d.Requests.ReadURL(r, target)
	}
	return r
}

// ofRequest weighs the signs of a dialect, the surest first. Several dialects share the shape
// {model, messages}, so the path and the reply's dialect count for more than the body does.
func ofRequest(address *url.URL, body payload.Value, replied *assemble.Dialect) *assemble.Dialect {
	var byPath, byMark, byShape *assemble.Dialect
	for _, d := range All() {
		if d.Requests == nil {
			continue
		}
		servesPath := d.Requests.ServesPath(address.Path)
		hasShape := d.Requests.Detect(body)
		if servesPath && hasShape {
			return d
		}
		if servesPath && byPath == nil {
			byPath = d
		}
		if hasShape && byShape == nil {
			byShape = d
		}
		if hasShape && byMark == nil && d.Requests.Distinct(body) {
			byMark = d
		}
	}
	switch {
	case replied != nil && replied.Requests.Detect(body):
		return replied
	case byMark != nil:
		return byMark
	case byShape != nil:
		return byShape
	case byPath != nil:
		return byPath
	default:
		return replied
	}
}

// parseAddress gives an empty URL for one that cannot be parsed, as that only shows no dialect.
func parseAddress(address string) *url.URL {
	parsed, err := url.Parse(address)
	if err != nil {
		return new(url.URL)
	}
	return parsed
}

// BodyOfMessages returns a request's body that holds a bare list of messages, or nil if the list is not one.
func BodyOfMessages(list payload.Value) payload.JSON {
	if list.Kind() != payload.Array || !list.NonEmpty() {
		return nil
	}
	// The list is of the dialect that declares the most of it.
	var best payload.JSON
	bestCount := 0
	for _, d := range All() {
		if d.Requests == nil || d.Requests.MessageList == "" {
			continue
		}
		body := new(payload.Members).Set(d.Requests.MessageList, list.Raw()).JSON()
		parsed := body.Value()
		if !d.Requests.Detect(parsed) || !isHistory(d.Requests.Read(parsed).Messages) {
			continue
		}
		count := 0
		for place := range d.Requests.Fields.Walk(parsed) {
			if place.Declared() {
				count++
			}
		}
		if count > bestCount {
			best = body
			bestCount = count
		}
	}
	return best
}

// isHistory reports whether each message has a role, and one of them holds words, a call or a result.
func isHistory(messages []stream.Message) bool {
	roles := []string{stream.RoleSystem, stream.RoleUser, stream.RoleAssistant, stream.RoleTool}
	hasContent := false
	for _, message := range messages {
		isKnownRole := slices.ContainsFunc(roles, func(role string) bool { return strings.HasPrefix(message.Role, role) })
		if !isKnownRole {
			return false
		}
		for _, part := range message.Parts {
			hasContent = hasContent || part.Kind != stream.PartOther
		}
	}
	return hasContent
}

// ReadTools returns a request with only the tools of a list, or of a whole request. It is nil if none has a name.
func ReadTools(text payload.JSON) *stream.Request {
	for _, d := range All() {
		if d.Requests == nil {
			continue
		}
		body := text.Value()
		if body.Kind() == payload.Array {
			body = new(payload.Members).Set(d.Requests.ToolList, text).JSON().Value()
		}
		r := d.Requests.Read(body)
		if slices.ContainsFunc(r.Tools, func(tool stream.Tool) bool { return tool.Name != "" }) {
			return &stream.Request{Tools: r.Tools, OpenTools: r.OpenTools}
		}
	}
	return nil
}
