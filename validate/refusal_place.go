package validate

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// The ways in which an error names a place in the request.
var (
	// A path with an index, such as messages.3.content.0, tools[1].function, or pydantic's ('body', 'messages', 2).
	indexedPath = regexp.MustCompile(
		`[A-Za-z_][\w.]*?(\.?\[\d+\]|\.\d+\b|["'], ?\d+)(\.?\[[\w$-]+\]|\.[\w$-]+|, ?(\d+|["'][\w$-]+["']))*`)
	// A path with none counts only where the words mark it as one, as any word may be the name of a field.
	plainPath = regexp.MustCompile(
		"(?:^|parameter: |supplied: |Invalid |for |body['\"], ?)['\"`]?([a-z_][\\w.]*)(?:['\"`:]|$)")
	// A JSON Pointer with an index, such as /messages/3/content.
	pointer = regexp.MustCompile(`\B/[a-z_]+/\d+(/[\w$-]+)*`)
	// A message or a tool by its index alone.
	messageIndex = regexp.MustCompile(`(?i)(?:message(?: at)? (?:index|position) |at index |\bmessage\[)(\d+)`)
	toolIndex    = regexp.MustCompile(`\bTool (\d+) function`)
	// A tool by its name, and a place in its schema.
	toolName   = regexp.MustCompile("(?:(?:function|tool) (?:['\"`]|name )|request because `)([\\w.:-]+)")
	schemaPath = regexp.MustCompile(`(?:In context=\(|At path '|functionDeclaration .parameters\.)([\w$'., -]*)`)

	pathStep = regexp.MustCompile(`[\w$-]+`)
)

// maxPlaceText bounds the search of an error for a place.
const maxPlaceText = 2 << 10

// namedPlace says what stands in the request at the place that the server's error names, or returns "".
func (r *review) namedPlace() string {
	if r.sent == nil {
		return ""
	}
	body := payload.JSON(r.Exchange.RequestBody).Value()
	value, rest := r.findPlace(body)
	path := pathOf(body, value)
	if path == "" || path == r.messageList() { // to name all the messages says nothing
		return r.placeBeyondMessages(body)
	}
	text := "the error names " + path
	if holder := holderOf(r.sent, path); holder != "" {
		text += ", " + holder
	}
	const maxShown = 200
	shown := jsontext.Value(value.Copy())
	_ = shown.Compact(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) // it has been parsed
	text += ", which is " + excerpt.Shorten(shown, maxShown)
	if rest != "" {
		text += " and has no " + rest
	}
	if r.Error.Upstream != "" {
		text += "; the gateway may have numbered it differently for " + r.Error.Upstream
	}
	return text
}

// placeBeyondMessages says so if the error names a message past the request's last, or returns "".
func (r *review) placeBeyondMessages(body payload.Value) string {
	name := r.messageList()
	list := body.Get(name)
	steps := pathStep.FindAllString(indexedPath.FindString(r.Error.Param+" "+r.Error.Message), 2)
	if len(steps) < 2 || steps[0] != name || list.Kind() != payload.Array {
		return ""
	}
	index, _ := strconv.Atoi(steps[1])
	if index < list.Len() {
		return ""
	}
	return fmt.Sprintf("the error names %s[%d], and this request has only %d; it may be about another request, "+
		"or a gateway added messages", name, index, list.Len())
}

// messageList returns the path of the list that holds the request's messages.
func (r *review) messageList() string {
	if len(r.sent.Messages) == 0 {
		return ""
	}
	list, _, _ := strings.Cut(r.sent.Messages[len(r.sent.Messages)-1].Path, "[")
	return list
}

// findPlace returns the deepest place that the error names, or else the body. The rest is a last step that it lacks.
func (r *review) findPlace(body payload.Value) (deepest payload.Value, rest string) {
	message := r.Error.Message[:min(len(r.Error.Message), maxPlaceText)]
	deepest = body
	try := func(from payload.Value, path string) {
		value, lacked := followPath(from, path)
		isInside := value.Offset() > deepest.Offset() && value.Offset() < deepest.Offset()+len(deepest.Raw())
		if value.Exists() && isInside {
			deepest = value
			rest = lacked
		}
	}

	try(body, r.Error.Param)
	for _, path := range slices.Concat(indexedPath.FindAllString(message, -1), pointer.FindAllString(message, -1)) {
		try(body, path)
	}
	if index := firstGroup(messageIndex, message); index != "" {
		try(body, r.messageList()+"."+index)
	}
	try(body, partWithIDIn(r.sent, message))
	if tool, inSchema := toolIn(r.sent, message); tool != nil {
		try(body, tool.Path)
		entry, _ := followPath(body, tool.Path)
		if root := findSchema(entry, tool.Schema); hasPlace(root, inSchema) {
			try(root, inSchema)
		}
	}
	for _, match := range plainPath.FindAllStringSubmatch(message, -1) {
		first, _, _ := strings.Cut(match[1], ".")
		if childNamed(body, first).Exists() {
			try(body, match[1])
		}
	}
	return deepest, rest
}

// partWithIDIn returns the path of the first part whose id an error's message has, or "".
func partWithIDIn(r *stream.Request, message string) string {
	for _, sent := range r.Messages {
		for _, part := range sent.Parts {
			if namesID(message, part.ID) || namesID(message, part.CallID) {
				return part.Path
			}
		}
	}
	return ""
}

// toolIn returns the tool that an error's message is about, or nil, and the place that it names in the tool's schema.
// Some servers give only that place, which is then looked for in every tool.
func toolIn(r *stream.Request, message string) (tool *stream.Tool, inSchema string) {
	name := firstGroup(toolName, message)
	index := firstGroup(toolIndex, message)
	inSchema = firstGroup(schemaPath, message)
	for i := range r.Tools {
		tool = &r.Tools[i]
		isNamed := (name != "" && name == tool.Name) || index == strconv.Itoa(i)
		if isNamed || (name == "" && index == "" && hasPlace(tool.Schema.Value(), inSchema)) {
			return tool, inSchema
		}
	}
	return nil, ""
}

// firstGroup returns what the first group of a pattern matches in a text, or "".
func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// hasPlace reports whether a path leads to a value below the root.
func hasPlace(root payload.Value, path string) bool {
	value, lacked := followPath(root, path)
	return lacked == "" && value.Exists() && value.Offset() != root.Offset()
}

// namesID reports whether a text has an id as a word of its own. A short id may be there by chance.
func namesID(text, id string) bool {
	const minLength = 6
	if len(id) < minLength {
		return false
	}
	_, after, found := strings.Cut(text, id)
	return found && (after == "" || !excerpt.IsWordByte(after[0]))
}

// findSchema returns the value inside a tool's definition that has the text of its schema.
func findSchema(v payload.Value, schema payload.JSON) payload.Value {
	if bytes.Equal(v.Raw(), schema) {
		return v
	}
	for child := range v.Children() {
		if len(child.Raw()) >= len(schema) && bytes.Contains(child.Raw(), schema) {
			return findSchema(child, schema)
		}
	}
	return payload.Value{}
}

// followPath takes the steps of a path from a value. It passes over a name that is not there, since servers put the
// names of their own types among the steps, and returns the last step if that is one. An index must be in its array.
func followPath(v payload.Value, path string) (found payload.Value, lacked string) {
	var parent payload.Value
	steps := pathStep.FindAllString(path, -1)
	for i, step := range steps {
		index, err := strconv.Atoi(step)
		isIndex := err == nil
		if isIndex && i+1 < len(steps) && steps[i+1] == "member" { // AWS writes tools.1.member for the first
			index--
		}
		// Protobuf's JSON numbers the entries of a map too, as in properties[8].value.
		isMapEntry := i+1 < len(steps) && steps[i+1] == "value"
		next := childNamed(v, step)
		if isIndex && (v.Kind() == payload.Array || isMapEntry) && index >= 0 && index < v.Len() {
			next = slices.Collect(v.Children())[index]
		}
		switch {
		case next.Exists():
			parent = v
			v = next
			lacked = ""
		case isIndex && v.Kind() == payload.Array:
			return payload.Value{}, ""
		case isIndex: // a gateway has made a list of it
			return parent, ""
		case step != "value" && step != "member":
			lacked = step
		}
	}
	return v, lacked
}

// childNamed finds a field in snake case or in camel case, as Google's errors use the one for the other.
func childNamed(object payload.Value, name string) payload.Value {
	if exact := object.Get(name); exact.Exists() {
		return exact
	}
	joined := strings.ReplaceAll(name, "_", "")
	for child := range object.Children() {
		if strings.EqualFold(child.Name(), joined) {
			return child
		}
	}
	return payload.Value{}
}
