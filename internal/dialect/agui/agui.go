// Package agui is AG-UI, the stream of events from an agent's server to an application. Each run is one stream.
package agui

import (
	_ "embed"
	"unicode"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// ReplyFields is the text of the declaration of replies.
//
//go:embed reply.fields
var ReplyFields string

var fields = shape.Declare("event", ReplyFields)

// Dialect is ag-ui.
var Dialect = &assemble.Dialect{
	Name:            "ag-ui",
	Terminator:      "RUN_FINISHED",
	Application:     true,
	Anonymous:       true,
	FinishOptional:  true,
	StopCoversCalls: true,

	Fields:       fields,
	ChecksFields: true,
	Detect:       detect,
	Place:        place,
	ID:           runID,

	New:               newDecoder,
	Message:           messages,
	ErrorEvent:        assemble.ErrorTemplate(`data: {"type":"RUN_ERROR","message":%s}` + "\n\n"),
	Clients:           clients,
	Rules:             rules,
	LosesCallIdentity: []*stream.Rule{notOpen, eventInvalid},
}

func detect(event payload.Value) bool {
	eventType := event.Get("type").Str()
	if eventType != "RAW" && eventType != "CUSTOM" {
		return isKnownType(eventType)
	}
	fits := true // Other protocols have these two words too.
	fields.Check(event, func(m shape.Misfit) { fits = fits && m.Problem == shape.Undeclared })
	return fits
}

// isKnownType spares the events of other dialects, whose types are in lower case, the parsing of the declaration.
func isKnownType(eventType string) bool {
	return eventType != "" && unicode.IsUpper(rune(eventType[0])) && fields.HasVariant(eventType)
}

func place(event payload.Value) assemble.Place {
	if event.Get("type").Is("RUN_STARTED") {
		return assemble.Opens
	}
	return assemble.Continues
}

// runID names a stream only at its start, so that another id at its end is a fault of this run and not another run.
func runID(event payload.Value) []byte {
	if place(event) != assemble.Opens {
		return nil
	}
	return shape.Get(event, "runId").Bytes()
}
