package layout

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

// This file has the options that chat puts at the top of its body, and DashScope under "parameters".

// ReadOptions returns a request with those options, and with the tools that stand beside them at toolsPath.
func ReadOptions(options payload.Value, toolsPath string) *stream.Request {
	r := &stream.Request{
		OneCall:     request.IsFalse(options.Get("parallel_tool_calls")),
		ManyCalls:   options.Get("parallel_tool_calls").True(),
		Choices:     request.Count(options.Get("n")),
		Temperature: request.Number(options.Get("temperature")),
		TokenLimit:  request.Count(TokenLimit(options)),
		Stop:        request.Strings(options.Get("stop")),
	}
	AddTools(r, options.Get("tools"), toolsPath)
	ReadToolChoice(r, options.Get("tool_choice").Or(options.Get("function_call")))
	ReadFormat(r, options.Get("response_format"))
	return r
}

// TokenLimit returns the field that holds the token limit.
func TokenLimit(options payload.Value) payload.Value {
	return options.Get("max_completion_tokens").Or(options.Get("max_tokens"))
}

// WriteOptions writes the tools and those options, with the token limit under the given name.
func WriteOptions(options *payload.Members, r *stream.Request, limitName string) {
	WriteFunctions(options, r.Tools)
	WriteFunctionChoice(options, r, func(name string) payload.JSON {
		return Typed("function").Set("function", new(payload.Members).SetText("name", name).JSON()).JSON()
	})
	options.Set(limitName, request.Positive(r.TokenLimit))
	options.Set("temperature", request.Float(r.Temperature))
	options.Set("n", request.Positive(r.Choices))
	options.Set("stop", request.StringList(r.Stop))
	switch {
	case r.Schema != nil:
		options.Set("response_format", Typed("json_schema").Set("json_schema", NamedSchema(r.Schema).JSON()).JSON())
	case r.WantsJSON:
		options.Set("response_format", Typed("json_object").JSON())
	}
}
