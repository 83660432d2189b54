package validate

import (
	"fmt"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/request"
	"github.com/ssescope/ssescope/internal/schema"
)

// This file checks a request's tools, schemas and options. A server that accepted the request has settled these.

func (h *historyReview) checkDefinitions() {
	if h.answer == accepted {
		return
	}
	h.checkToolNames()
	h.checkSchemas()
	h.checkSettings()
}

func (h *historyReview) checkToolNames() {
	plain := h.demand(func(d *provider.Demands) bool { return d.PlainToolNames })
	unique := h.demand(func(d *provider.Demands) bool { return d.UniqueToolNames })
	limited := h.demand(func(d *provider.Demands) bool { return d.MaxTools > 0 })

	earlier := map[[2]string]string{}
	for _, tool := range h.request.Tools {
		name := excerpt.Quote(tool.Name)
		key := [2]string{tool.Namespace, tool.Name}
		switch {
		case tool.Name == "" || isWithin(tool.Path, h.format.MessageList): // one that a message adds may replace another
		case plain != nil && !request.IsPlainName(tool.Name):
			h.flag(toolDefinition, plain.severity, tool.Path,
				"has the name %s, and %s allows only letters, digits, _ and -", name, plain.Maker)
		case unique != nil && earlier[key] != "":
			h.flag(toolDefinition, unique.severity, tool.Path,
				"has the name %s, as %s has, and %s wants each name once", name, earlier[key], unique.Maker)
		}
		earlier[key] = tool.Path
	}
	if count := len(h.request.Tools); limited != nil && count > limited.MaxTools {
		message := fmt.Sprintf("there are %d tools, and %s allows %d", count, limited.Maker, limited.MaxTools)
		h.raise(fault{rule: toolDefinition, severity: limited.severity, message: message})
	}
}

func (h *historyReview) checkSchemas() {
	general := h.demand(func(d *provider.Demands) bool { return d.Schemas != nil })
	strict := h.demand(func(d *provider.Demands) bool { return d.StrictSchemas != nil })
	var strictTools, optional, unions int

	check := func(text payload.JSON, path, subject string, isTool, isStrict bool) {
		root := text.Value()
		if !root.Exists() {
			return
		}
		if problem := schema.Invalid(root); problem != "" {
			severity := stream.SeverityWarning // many servers only paste the schema into the prompt
			if general != nil {
				severity = general.severity
			}
			message := subject + " is not valid: " + problem
			h.raise(fault{rule: schemaInvalid, severity: severity, path: path, message: message})
			return
		}
		if general != nil && isTool {
			h.checkSchemaLimits(root, general, general.Schemas, path, general.Maker+" refuses "+subject)
		}
		if strict != nil && isStrict {
			lead := "in strict mode, " + strict.Maker + " refuses " + subject
			report := h.checkSchemaLimits(root, strict, strict.StrictSchemas, path, lead)
			optional += report.Optional
			unions += report.Unions
		}
	}
	for _, tool := range h.request.Tools {
		subject := fmt.Sprintf("the schema of %s (%s)", excerpt.Quote(tool.Name), tool.Path)
		check(tool.Schema, tool.Path, subject, true, tool.Strict)
		if tool.Strict {
			strictTools++
		}
	}
	check(h.request.Schema, "", "the schema of the answer", false, h.request.StrictSchema)

	if strict != nil {
		h.checkStrictTotal(strict, strictTools, strict.StrictSchemas.MaxTools, "strict tools")
		h.checkStrictTotal(strict, optional, strict.StrictSchemas.MaxOptional, "optional properties in strict schemas")
		h.checkStrictTotal(strict, unions, strict.StrictSchemas.MaxUnions, "unions in strict schemas")
	}
}

func (h *historyReview) checkSchemaLimits(
	root payload.Value, source *demandSource, limits *provider.SchemaLimits, path, lead string,
) schema.Report {
	report := schema.CheckLimits(root, limits)
	if report.Refused == "" {
		return report
	}
	message := lead + ": " + report.Refused
	found := fault{rule: schemaUnsupported, severity: source.severity, path: path, message: message}
	if limits.Doubtful && h.answer != rejected {
		found.severity = min(found.severity, stream.SeverityWarning)
	}
	h.raise(found)
	return report
}

func (h *historyReview) checkStrictTotal(source *demandSource, count, limit int, what string) {
	if limit > 0 && count > limit {
		message := fmt.Sprintf("the request has %d %s, and %s allows %d", count, what, source.Maker, limit)
		h.raise(fault{rule: schemaUnsupported, severity: source.severity, message: message})
	}
}

func (h *historyReview) checkSettings() {
	model := h.request.Model
	source := h.demand(func(d *provider.Demands) bool { return len(d.Settings) > 0 })
	if source == nil {
		return
	}
	// A gateway translates options, and names the model with its maker.
	isThroughGateway := source.isPresumed && (h.server != "" || strings.Contains(model, "/"))
	for _, setting := range source.Settings {
		if !isThroughGateway && setting.Models.Has(model) && setting.IsSet(h.request) {
			message := fmt.Sprintf("for %s, %s refuses %s", excerpt.Quote(model), source.Maker, setting.What)
			h.raise(fault{rule: optionRefused, severity: source.severity, message: message})
		}
	}
}
