package bedrock

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect/layout"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

func writeRequest(r *stream.Request) *payload.Members {
	body := new(payload.Members)
	system, messages := request.SplitSystem(r.Messages)
	if system != "" {
		body.Add("system", textBlock(system))
	}
	body.Set("messages", request.WriteMessages(messages, writeRequestMessage))

	inference := new(payload.Members)
	inference.Set("maxTokens", request.Positive(r.TokenLimit))
	inference.Set("temperature", request.Float(r.Temperature))
	inference.Set("stopSequences", request.StringList(r.Stop))
	request.SetObject(body, "inferenceConfig", inference)
	request.SetObject(body, "toolConfig", writeTools(r))

	if r.Schema != nil {
		definition := new(payload.Members).SetText("name", "answer").SetText("schema", string(r.Schema))
		format := layout.Typed("json_schema").Set("structure", named("jsonSchema", definition.JSON()))
		body.Set("outputConfig", named("textFormat", format.JSON()))
	}
	return body.SetAll(&r.Settings)
}

func writeTools(r *stream.Request) *payload.Members {
	config := new(payload.Members)
	for _, tool := range r.Tools {
		declaration := layout.Declaration(tool, "inputSchema")
		declaration.Set("inputSchema", named("json", declaration.Get("inputSchema")))
		config.Add("tools", named("toolSpec", declaration.JSON()))
	}
	switch {
	case request.ForcedTool(r) != "":
		config.Set("toolChoice", named("tool", named("name", payload.Quote(request.ForcedTool(r)))))
	case r.ToolChoice == stream.ToolsRequired:
		config.Set("toolChoice", named("any", payload.JSON("{}")))
	case r.ToolChoice == stream.ToolsAuto:
		config.Set("toolChoice", named("auto", payload.JSON("{}")))
	}
	return config
}

func writeRequestMessage(message stream.Message) []payload.JSON {
	return []payload.JSON{layout.BlockMessage(message, writeBlock).JSON()}
}

func writeBlock(part stream.Part) payload.JSON {
	switch part.Kind {
	case stream.PartText:
		return textBlock(part.Text)
	case stream.PartReasoning:
		if part.Type == redactedContent {
			return named(reasoningContent, named(redactedContent, payload.Quote(part.Signature)))
		}
		reasoning := new(payload.Members).SetText("text", part.Text)
		request.SetIfAny(reasoning, "signature", part.Signature)
		return named(reasoningContent, named("reasoningText", reasoning.JSON()))
	case stream.PartCall:
		call := new(payload.Members).SetText("toolUseId", part.CallID).SetText("name", part.Name)
		return named(toolUse, call.Set("input", request.ArgumentsObject(part)).JSON())
	case stream.PartResult:
		result := new(payload.Members).SetText("toolUseId", part.CallID)
		return named(toolResult, result.Set("content", payload.List(textBlock(part.Text))).JSON())
	default:
		return part.Raw
	}
}

func textBlock(text string) payload.JSON { return named("text", payload.Quote(text)) }

// named returns an object with one field, which is how the API writes each case of a union.
func named(name string, value payload.JSON) payload.JSON {
	return new(payload.Members).Set(name, value).JSON()
}
