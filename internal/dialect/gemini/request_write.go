package gemini

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect/layout"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

func writeRequest(r *stream.Request) *payload.Members {
	body := new(payload.Members)
	system, messages := request.SplitSystem(r.Messages)
	if system != "" {
		part := new(payload.Members).SetText("text", system)
		body.Set("systemInstruction", new(payload.Members).Set("parts", payload.List(part.JSON())).JSON())
	}
	body.Set("contents", request.WriteMessages(messages, writeContent))

	functions := new(payload.Members)
	for _, tool := range r.Tools {
		tool.Strict = false // the API refuses the field
		functions.Add("functionDeclarations", layout.Declaration(tool, "parametersJsonSchema").JSON())
	}
	if functions.Len() > 0 {
		body.Add("tools", functions.JSON())
	}
	toolConfig := new(payload.Members)
	request.SetObject(toolConfig, "functionCallingConfig", writeCallingConfig(r))
	request.SetObject(body, "toolConfig", toolConfig)
	request.SetObject(body, "generationConfig", writeGenerationConfig(r))
	return body.SetAll(&r.Settings)
}

func writeCallingConfig(r *stream.Request) *payload.Members {
	config := new(payload.Members)
	switch {
	case r.ToolChoice == stream.ToolsRequired:
		config.SetText("mode", "ANY")
	case r.ToolChoice == stream.ToolsNone:
		config.SetText("mode", "NONE")
	case len(r.AllowedTools) > 0:
		config.SetText("mode", "VALIDATED") // AUTO takes no list of names
	case r.ToolChoice == stream.ToolsAuto:
		config.SetText("mode", "AUTO")
	}
	return config.Set("allowedFunctionNames", request.StringList(r.AllowedTools))
}

func writeGenerationConfig(r *stream.Request) *payload.Members {
	config := new(payload.Members)
	config.Set("maxOutputTokens", request.Positive(r.TokenLimit))
	config.Set("temperature", request.Float(r.Temperature))
	config.Set("candidateCount", request.Positive(r.Choices))
	config.Set("stopSequences", request.StringList(r.Stop))
	if r.WantsJSON || r.Schema != nil {
		config.SetText("responseMimeType", "application/json")
		config.Set("responseJsonSchema", r.Schema)
	}
	switch r.Reasoning {
	case stream.ReasoningOn, stream.ReasoningAdaptive:
		config.Set("thinkingConfig", payload.JSON(`{"includeThoughts":true}`))
	case stream.ReasoningOff:
		config.Set("thinkingConfig", payload.JSON(`{"thinkingBudget":0}`))
	}
	return config
}

func writeContent(message stream.Message) []payload.JSON {
	content := new(payload.Members).SetText("role", "user")
	if message.Role == stream.RoleAssistant {
		content.SetText("role", "model")
	}
	for _, part := range message.Parts {
		content.Add("parts", writeRequestPart(part))
	}
	return []payload.JSON{content.JSON()}
}

func writeRequestPart(part stream.Part) payload.JSON {
	entry := new(payload.Members)
	function := new(payload.Members)
	request.SetIfAny(function, "id", part.CallID)
	function.SetText("name", part.Name)
	switch part.Kind {
	case stream.PartText, stream.PartRefusal:
		entry.SetText("text", part.Text)
	case stream.PartReasoning:
		entry.SetText("text", part.Text).Set("thought", request.Bool(true))
	case stream.PartCall:
		entry.Set("functionCall", function.Set("args", request.ArgumentsObject(part)).JSON())
	case stream.PartResult:
		response := new(payload.Members).SetText("output", part.Text) // a response must be an object
		entry.Set("functionResponse", function.Set("response", response.JSON()).JSON())
	default:
		entry = payload.MembersOf(part.Raw.Value())
	}
	request.SetIfAny(entry, "thoughtSignature", part.Signature)
	return entry.JSON()
}

func addressRequest(base url.URL, _ *payload.Members, model string, streamed bool) (url.URL, http.Header) {
	if !strings.Contains(model, "/") { // a full name has its own collection, as in tunedModels/NAME
		model = "models/" + model
	}
	if !streamed {
		return request.Join(base, "/"+model+":generateContent"), http.Header{}
	}
	base.RawQuery = strings.TrimPrefix(base.RawQuery+"&alt=sse", "&")
	return request.Join(base, "/"+model+":streamGenerateContent"), http.Header{}
}
