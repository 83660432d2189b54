package validate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/request"
)

// A demandSource is a set of demands that may hold for a request, and how severe it is to break one.
type demandSource struct {
	provider.Demands
	severity   stream.Severity
	isPresumed bool // nothing shows that this provider is the server
	isOfModel  bool // they are those of the model's maker, and another may be serving it
}

// demandSources lists the demands of the server, those that its refusal shows, and those that are
// presumed from the dialect and the model if the server's own are not known. The surest come first.
func (h *requestReview) demandSources() []demandSource {
	var sources []demandSource
	row, _ := provider.Named(h.server)
	isKnown := row.History.Maker != "" && row.Dialect == h.request.Dialect
	if isKnown {
		severity := h.unlessAccepted(stream.SeverityWarning)
		sources = append(sources, demandSource{Demands: row.History, severity: severity})
	}
	if h.refusal != nil {
		shown := demandSource{Demands: h.refusal.Demands, severity: stream.SeverityError}
		shown.Maker = "this server"
		sources = append(sources, shown)
	}
	if isKnown {
		return sources
	}

	presumed := h.unlessAccepted(stream.SeverityNote)
	ofModel := provider.DemandsOfModel(h.request.Model, h.request.Dialect)
	definer, hasDefiner := provider.Named(h.format.DefinedBy)
	if hasDefiner && !(h.isOtherProvider() && h.answer == unanswered) {
		sources = append(sources, demandSource{Demands: definer.History, severity: presumed, isPresumed: true})
	}
	if ofModel.Maker != "" && ofModel.Maker != definer.History.Maker {
		severity := min(presumed, stream.SeverityWarning)
		sources = append(sources, demandSource{Demands: ofModel, severity: severity, isPresumed: true, isOfModel: true})
	}
	return sources
}

// isMakersServer reports whether the server is known to be that of the dialect's maker.
func (h *requestReview) isMakersServer() bool {
	row, isKnown := provider.Named(h.server)
	return isKnown && row.Dialect == h.request.Dialect && (row.OwnsDialect || row.Name == h.format.DefinedBy)
}

// isOtherProvider reports whether the model or the server is known to be another's than the dialect's maker's.
func (h *requestReview) isOtherProvider() bool {
	definer, _ := provider.Named(h.format.DefinedBy)
	if !h.format.Compatible || h.isMakersServer() || definer.Name == "" {
		return false
	}
	row, isKnown := provider.Named(h.server)
	maker := cmp.Or(provider.DemandsOfModel(h.request.Model, h.request.Dialect).Maker, row.History.Maker)
	return maker != definer.History.Maker && (maker != "" || (isKnown && !row.IsGateway))
}

// unlessAccepted returns the severity of a fault that is an error, unless the server accepted the request.
func (h *requestReview) unlessAccepted(otherwise stream.Severity) stream.Severity {
	if h.answer == accepted {
		return otherwise
	}
	return stream.SeverityError
}

// severityOf weighs a flaw by what the server made of it, and by who the server is.
func (h *requestReview) severityOf(reach request.Reach) stream.Severity {
	isTolerated := reach&request.Tolerated != 0
	isMakerOnly := reach&request.MakerOnly != 0
	switch {
	case h.answer == accepted && (isTolerated || (isMakerOnly && !h.isMakersServer())):
		return stream.SeverityNote
	case h.answer == unanswered && isMakerOnly && h.isOtherProvider():
		return stream.SeverityNote
	}
	return h.unlessAccepted(stream.SeverityWarning)
}

// demand returns the surest source that makes a demand, or nil.
func (h *requestReview) demand(makes func(*provider.Demands) bool) *demandSource {
	for i := range h.sources {
		if makes(&h.sources[i].Demands) {
			return &h.sources[i]
		}
	}
	return nil
}

// RequestScope says in a sentence or two what the request of a stream is checked for, and for which provider.
// It is "" if the request is not known.
func RequestScope(s *stream.Stream) string {
	r := newReview(new(Checker), s)
	r.readRequest()
	if r.sent == nil {
		return ""
	}
	h := r.newRequestReview(outcomeOf(r.Stream))
	text := fmt.Sprintf("Checked as %s: field types, calls and their results, and tool schemas.", r.sent.Dialect)
	hasDemands := false
	for _, source := range h.sources {
		topics := source.Topics(r.sent.Model)
		if len(topics) == 0 {
			continue
		}
		hasDemands = true
		reason := ""
		switch {
		case source.isOfModel:
			reason = ", going by the model's name"
		case source.isPresumed:
			reason = ", going by the dialect"
		}
		text += fmt.Sprintf(" Checked for %s%s: %s.", source.Maker, reason, strings.Join(topics, ", "))
	}
	switch {
	case hasDemands:
		return text
	case h.server != "":
		return text + " No further demands of " + h.server + " are known."
	}
	return text + " The provider is not known, so its own demands were not checked; name it with --provider."
}
