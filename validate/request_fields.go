package validate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
	"github.com/ssescope/ssescope/internal/shape"
)

// maxMisfits bounds the misfits that are reported for one request, as finding each one's path walks the body.
const maxMisfits = 50

// checkFields holds the request against its dialect's declaration.
func (h *historyReview) checkFields() {
	reported := 0
	h.format.Fields.Check(h.body, func(m shape.Misfit) {
		if reported == maxMisfits || m.Problem == shape.NotInteger { // servers read 1024.0 as a count
			return
		}
		isUnknown := m.Problem == shape.Undeclared || m.Problem == shape.UnknownVariant
		var owner stream.Dialect
		if isUnknown {
			owner = h.dialectOfStray(m)
		}
		if isUnknown && owner == "" { // protocols grow, and providers add to them
			return
		}
		reported++
		h.raiseMisfit(m, owner)
	})
}

// dialectOfStray returns the other dialect that a field or a type belongs to, or "".
func (h *historyReview) dialectOfStray(m shape.Misfit) stream.Dialect {
	isField := m.Problem == shape.Undeclared
	if isField && (!m.Value.NonEmpty() || h.format.Fields.Declares(m.Name())) {
		return ""
	}
	for _, other := range dialect.All() {
		if other.Requests == nil || other.Requests == h.format {
			continue
		}
		fields := other.Requests.Fields
		if (isField && fields.Distinguishes(m.Name())) || (!isField && fields.HasVariant(m.Value.Str())) {
			return other.Name
		}
	}
	return ""
}

func (h *historyReview) raiseMisfit(m shape.Misfit, owner stream.Dialect) {
	path := pathOf(h.body, m.Place())
	subject := cmp.Or(path, "the request")
	found := fault{rule: requestMalformed, path: path, message: m.Message(subject)}
	switch {
	case owner != "" && m.Problem == shape.Undeclared:
		found.message = fmt.Sprintf("%s is a field of %s, and this request is %s", path, owner, h.request.Dialect)
	case owner != "":
		found.message = fmt.Sprintf("%s is %s, a type of %s that %s does not have there",
			path, excerpt.Quote(m.Value.Bytes()), owner, h.request.Dialect)
	}

	message, part := locate(h.request, path)
	isArguments := part != nil && part.Kind == stream.PartCall && m.Name() == h.format.ArgumentsField
	switch {
	case isArguments:
		found.rule = argumentsIllegal
	case message != nil:
		found.rule = historyMalformed
	}
	holder := holderOf(h.request, path)
	addsToPath := message == nil || (part != nil && cmp.Or(part.CallID, part.ID) != "") // a name or an id
	if holder != "" && addsToPath {
		found.message += " (" + holder + ")"
	}

	// The SDK's types are stricter than the servers, so a mere type is no fault in a request that was accepted.
	losesData := isArguments || owner != "" || m.Problem == shape.Missing
	found.severity = h.severityOf(request.Flaw{
		Tolerated: !losesData || !h.isMakersServer(),
		MakerOnly: m.Problem == shape.Missing && !isArguments,
	})
	failure := h.review.Error
	isNamedByServer := h.answer == rejected && failure != nil && strings.Contains(failure.Message, m.Name())
	switch {
	case message != nil, isNamedByServer:
	case path == "": // a gateway fills in what is missing at the top, and a log may leave it out
		found.severity = stream.SeverityNote
	case !h.isMakersServer(): // other servers have options of their own
		found.severity = min(found.severity, stream.SeverityWarning)
	}
	h.raise(found)
}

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
	return "in a message of the role " + excerpt.Shorten(message.Role, 40)
}
