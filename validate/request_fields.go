package validate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/request"
	"github.com/ssescope/ssescope/internal/shape"
)

// maxMisfits bounds the misfits that are reported for one request, as finding each one's path walks the body.
const maxMisfits = 50

// checkFields holds the request against its dialect's declaration.
func (h *requestReview) checkFields() {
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
func (h *requestReview) dialectOfStray(m shape.Misfit) stream.Dialect {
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

func (h *requestReview) raiseMisfit(m shape.Misfit, owner stream.Dialect) {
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
	reach := request.Refused
	if !losesData || !h.isMakersServer() {
		reach |= request.Tolerated
	}
	if m.Problem == shape.Missing && !isArguments {
		reach |= request.MakerOnly
	}
	found.severity = h.severityOf(reach)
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
