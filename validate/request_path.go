package validate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

// pathOf returns the place of a value in its document, such as messages[2].content. That of the root is "".
func pathOf(root, v payload.Value) string {
	var path strings.Builder
	for at := root; at.Offset() != v.Offset(); {
		index := -1
		var holder payload.Value
		for child := range at.Children() {
			if child.Offset() > v.Offset() {
				break
			}
			index++
			holder = child
		}
		if at.Kind() == payload.Array {
			fmt.Fprintf(&path, "[%d]", index)
		} else {
			path.WriteString("." + holder.Name())
		}
		at = holder
	}
	return strings.TrimPrefix(path.String(), ".")
}

// isWithin reports whether a path leads to a place, or to something inside it.
func isWithin(path, place string) bool {
	rest, hasPrefix := strings.CutPrefix(path, place)
	return place != "" && hasPrefix && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// locate returns the message and the part that a path leads into. Either may be nil.
func locate(r *stream.Request, path string) (*stream.Message, *stream.Part) {
	for i := range r.Messages {
		message := &r.Messages[i]
		if !isWithin(path, message.Path) {
			continue
		}
		for j := range message.Parts {
			if isWithin(path, message.Parts[j].Path) {
				return message, &message.Parts[j]
			}
		}
		return message, nil
	}
	return nil, nil
}

// holderOf names the tool, call or message that a path leads into, or returns "".
func holderOf(r *stream.Request, path string) string {
	for _, tool := range r.Tools {
		if tool.Name != "" && isWithin(path, tool.Path) {
			return "in the tool " + excerpt.Quote(tool.Name)
		}
	}
	message, part := locate(r, path)
	switch {
	case message == nil || message.Role == "":
		return ""
	case part != nil && part.Kind == stream.PartCall:
		return "in the call " + request.CallLabel(*part)
	case part != nil && part.Kind == stream.PartResult:
		return "in the result for " + request.CallLabel(*part)
	case part != nil && cmp.Or(part.ID, part.CallID) != "":
		return "in the item " + excerpt.Quote(cmp.Or(part.ID, part.CallID))
	}
	return "in a message with the role " + excerpt.Quote(message.Role)
}
