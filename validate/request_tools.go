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

func (h *requestReview) checkDefinitions() {
	if h.answer == accepted {
		return
	}
	h.checkToolNames()
	h.checkToolChoice()
	h.checkSchemas()
	h.checkSettings()
}

func (h *requestReview) checkToolNames() {
	plain := h.demand(func(d *provider.Demands) bool { return d.PlainToolNames })
	unique := h.demand(func(d *provider.Demands) bool { return d.UniqueToolNames })
	limited := h.demand(func(d *provider.Demands) bool { return d.MaxTools > 0 })

	earlier := map[[2]string]string{}
	for _, tool := range h.request.Tools {
		name := excerpt.Quote(tool.Name)
		key := [2]string{tool.Namespace, tool.Name}
		switch {
		case tool.Name == "" || isWithin(tool.Path, h.format.MessageList): // one that a message adds may replace another
		case plain != nil && !request.IsPlainName(strings.TrimPrefix(tool.Name, plain.BuiltInPrefix)):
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

// checkToolChoice finds a tool_choice that names a tool which is not declared.
func (h *requestReview) checkToolChoice() {
	hasUnnamedTools := h.request.OpenTools || h.request.StoredHistory || hasServerTool(h.request)
	for _, name := range h.request.AllowedTools {
		if !hasUnnamedTools && len(toolsNamed(h.request, name)) == 0 {
			message := "tool_choice names " + excerpt.Quote(name) + ", which is not among the declared tools"
			h.raise(fault{rule: optionRefused, severity: stream.SeverityWarning, message: message})
		}
	}
}

// A requestSchema is the schema of a tool's arguments, or of the answer.
type requestSchema struct {
	text     payload.JSON
	name     string // in a message
	path     string // the tool's, or "" for the answer
	isStrict bool
}

func schemasOf(r *stream.Request) []requestSchema {
	var schemas []requestSchema
	for _, tool := range r.Tools {
		name := fmt.Sprintf("the schema of %s (%s)", excerpt.Quote(tool.Name), tool.Path)
		schemas = append(schemas, requestSchema{tool.Schema, name, tool.Path, tool.Strict})
	}
	return append(schemas, requestSchema{r.Schema, "the schema of the answer", "", r.StrictSchema})
}

func (h *requestReview) checkSchemas() {
	general := h.demand(func(d *provider.Demands) bool { return d.Schemas != nil })
	strict := h.demand(func(d *provider.Demands) bool { return d.StrictSchemas != nil })
	var strictTools, optional, unions int
	for _, each := range schemasOf(h.request) {
		root := each.text.Value()
		if !root.Exists() {
			continue
		}
		if problem := schema.Invalid(root); problem != "" {
			severity := stream.SeverityWarning // many servers only paste the schema into the prompt
			if general != nil {
				severity = general.severity
			}
			message := each.name + " is not valid: " + problem
			h.raise(fault{rule: schemaInvalid, severity: severity, path: each.path, message: message})
			continue
		}
		if general != nil && each.path != "" {
			h.checkSchemaLimits(root, general, general.Schemas, each.path, general.Maker+" refuses "+each.name)
		}
		if strict == nil || !each.isStrict {
			continue
		}
		lead := "in strict mode, " + strict.Maker + " refuses " + each.name
		report := h.checkSchemaLimits(root, strict, strict.StrictSchemas, each.path, lead)
		optional += report.Optional
		unions += report.Unions
		if each.path != "" {
			strictTools++
		}
	}
	if strict != nil {
		h.checkStrictTotal(strict, strictTools, strict.StrictSchemas.MaxTools, "strict tools")
		h.checkStrictTotal(strict, optional, strict.StrictSchemas.MaxOptional, "optional properties in strict schemas")
		h.checkStrictTotal(strict, unions, strict.StrictSchemas.MaxUnions, "unions in strict schemas")
	}
}

func (h *requestReview) checkSchemaLimits(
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

func (h *requestReview) checkStrictTotal(source *demandSource, count, limit int, what string) {
	if limit > 0 && count > limit {
		message := fmt.Sprintf("the request has %d %s, and %s allows %d", count, what, source.Maker, limit)
		h.raise(fault{rule: schemaUnsupported, severity: source.severity, message: message})
	}
}

func (h *requestReview) checkSettings() {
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
