package anthropic

import (
	"cmp"
	_ "embed"
	"net/http"
	"net/url"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect/layout"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/request"
	"github.com/ssescope/ssescope/internal/shape"
)

const (
	apiVersion = "2023-06-01"
	// defaultTokenLimit is written where a request sets none, as the API demands one.
	defaultTokenLimit = 1024
	// minThinkingBudget is the smallest budget_tokens that the API takes.
	minThinkingBudget = 1024
)

//go:embed request.fields
var requestFields string

var requests = &request.Format{
	Fields:          shape.Declare("request", requestFields),
	ServesPath:      request.PathEndsIn("/v1/messages", ":streamRawPredict", ":rawPredict"),
	Detect:          func(body payload.Value) bool { return body.Get("messages").Kind() == payload.Array },
	Distinct:        isDistinctRequest,
	Read:            readRequest,
	WriteBody:       writeRequest,
	Address:         addressRequest,
	KeyHeader:       "x-api-key",
	Compatible:      true,
	DefinedBy:       "anthropic",
	MessageList:     "messages",
	FindFlaws:       findFlaws,
	Results:         request.FirstInNextTurn,
	ArgumentsField:  "input",
	ObjectArguments: true,
	Lacks:           []request.Feature{request.SeveralChoices, request.AnyJSON, request.SomeTools},
}

func isDistinctRequest(body payload.Value) bool {
	hasOwnTool := request.AnyElement(body.Get("tools"), func(tool payload.Value) bool {
		return tool.Get("input_schema").Exists()
	})
	hasOwnBlock := request.AnyElement(body.Get("messages"), func(message payload.Value) bool {
		return request.AnyElement(message.Get("content"), func(block payload.Value) bool {
			blockType := block.Get("type")
			return blockType.Is("tool_use") || blockType.Is("tool_result") || block.Get("signature").Exists()
		})
	})
	hasOwnOption := body.Get("max_tokens").Exists() && request.HasAny(body, "system", "stop_sequences", "output_config")
	return hasOwnTool || hasOwnBlock || hasOwnOption || request.HasAny(body, "anthropic_version") ||
		body.Dig("thread.type").Exists()
}

func readRequest(body payload.Value) *stream.Request {
	r := &stream.Request{
		Model:       body.Get("model").Str(),
		Messages:    layout.BlockMessages(body, readRequestBlock),
		PreviousID:  body.Dig("thread.previous_message_id").Str(),
		OpenTools:   body.Get("mcp_servers").NonEmpty(),
		OneCall:     body.Dig("tool_choice.disable_parallel_tool_use").True(),
		Stream:      body.Get("stream").True(),
		Temperature: request.Number(body.Get("temperature")),
		Reasoning:   layout.ReasoningSwitch(body.Dig("thinking.type")),
		TokenLimit:  request.Count(body.Get("max_tokens")),
		Stop:        request.Strings(body.Get("stop_sequences")),
		Settings:    request.Settings(body, "system", "messages", "tools"),
	}
	r.StoredHistory = r.PreviousID != ""
	layout.AddTools(r, body.Get("tools"), "tools")
	for path, message := range request.Elements(body.Get("messages"), "messages") {
		readAddedTools(r, message.Get("content"), path+".content")
	}
	layout.ReadToolChoice(r, body.Get("tool_choice"))
	layout.ReadFormat(r, body.Dig("output_config.format").Or(body.Get("output_format")))
	r.StrictSchema = r.Schema != nil
	return r
}

// readAddedTools reads the tools that blocks define in mid-conversation. A compaction block keeps those of the
// messages that it replaces.
func readAddedTools(r *stream.Request, blocks payload.Value, path string) {
	for blockPath, block := range request.Elements(blocks, path) {
		if definition := block.Dig("tool.definition"); definition.Exists() {
			layout.AddTool(r, definition, blockPath+".tool.definition", "")
		}
		if changes := block.Get("tool_changes"); changes.Exists() {
			readAddedTools(r, changes, blockPath+".tool_changes")
		}
	}
}

func readRequestBlock(block payload.Value) stream.Part {
	part := layout.Block(block)
	switch part.Type {
	case "tool_use":
		part.Kind = stream.PartCall
		part.CallID = block.Get("id").Str()
		part.Name = block.Get("name").Str()
		part.Text = request.TextOrJSON(block.Get("input"))
	case "tool_result":
		part.Kind = stream.PartResult
		part.CallID = block.Get("tool_use_id").Str()
		part.Text = layout.JoinText(block.Get("content"))
		part.Async = block.Get("status").Is("running")
	}
	return part
}

func writeRequest(r *stream.Request) *payload.Members {
	body := new(payload.Members)
	request.SetIfAny(body, "model", r.Model)
	limit := cmp.Or(r.TokenLimit, defaultTokenLimit)
	reasoning := r.Reasoning
	if reasoning == stream.ReasoningOn && provider.RefusesThinkingBudget.Has(r.Model) {
		reasoning = stream.ReasoningAdaptive
	}
	if reasoning == stream.ReasoningOn && limit <= minThinkingBudget {
		limit += minThinkingBudget // the limit must be above the budget
	}
	body.Set("max_tokens", payload.Integer(limit))

	system, messages := request.SplitSystem(r.Messages)
	request.SetIfAny(body, "system", system)
	body.Set("messages", request.WriteMessages(messages, writeRequestMessage))
	for _, tool := range r.Tools {
		body.Add("tools", layout.Declaration(tool, "input_schema").JSON())
	}
	body.Set("tool_choice", writeToolChoice(r))
	body.Set("temperature", request.Float(r.Temperature))
	body.Set("stop_sequences", request.StringList(r.Stop))
	switch reasoning {
	case stream.ReasoningOn:
		body.Set("thinking", layout.Typed("enabled").Set("budget_tokens", payload.Integer(minThinkingBudget)).JSON())
	case stream.ReasoningAdaptive:
		body.Set("thinking", layout.Typed("adaptive").JSON())
	case stream.ReasoningOff:
		body.Set("thinking", layout.Typed("disabled").JSON())
	}
	if r.Schema != nil {
		format := layout.Typed("json_schema").Set("schema", r.Schema)
		body.Set("output_config", new(payload.Members).Set("format", format.JSON()).JSON())
	}
	body.Set("stream", request.TrueIf(r.Stream))
	return body.SetAll(&r.Settings)
}

func writeToolChoice(r *stream.Request) payload.JSON {
	var choice *payload.Members
	switch {
	case request.ForcedTool(r) != "":
		choice = layout.Typed("tool").SetText("name", request.ForcedTool(r))
	case r.ToolChoice == stream.ToolsRequired:
		choice = layout.Typed("any")
	case r.ToolChoice == stream.ToolsNone:
		return layout.Typed("none").JSON()
	case r.ToolChoice == stream.ToolsAuto, r.OneCall:
		choice = layout.Typed("auto")
	default:
		return nil
	}
	return choice.Set("disable_parallel_tool_use", request.TrueIf(r.OneCall)).JSON()
}

func writeRequestMessage(message stream.Message) []payload.JSON {
	entry := layout.BlockMessage(message, writeRequestBlock)
	if len(message.Parts) == 1 && message.Parts[0].Kind == stream.PartText {
		entry.SetText("content", message.Parts[0].Text)
	}
	return []payload.JSON{entry.JSON()}
}

func writeRequestBlock(part stream.Part) payload.JSON {
	switch part.Kind {
	case stream.PartText:
		return layout.Typed("text").SetText("text", part.Text).JSON()
	case stream.PartReasoning:
		if part.Type == "redacted_thinking" {
			return layout.Typed(part.Type).SetText("data", part.Signature).JSON()
		}
		return layout.Typed("thinking").SetText("thinking", part.Text).SetText("signature", part.Signature).JSON()
	case stream.PartCall:
		block := layout.Typed("tool_use").SetText("id", part.CallID).SetText("name", part.Name)
		return block.Set("input", request.ArgumentsObject(part)).JSON()
	case stream.PartResult:
		return layout.Typed("tool_result").SetText("tool_use_id", part.CallID).SetText("content", part.Text).JSON()
	default:
		return part.Raw
	}
}

// addressRequest takes a base URL with or without /v1: the SDKs want none, and gateways print one.
func addressRequest(base url.URL, body *payload.Members, model string, streamed bool) (url.URL, http.Header) {
	layout.SetModelAndStream(body, model, streamed)
	base.Path = strings.TrimSuffix(strings.TrimSuffix(base.Path, "/"), "/v1")
	return request.Join(base, "/v1/messages"), http.Header{"Anthropic-Version": {apiVersion}}
}
