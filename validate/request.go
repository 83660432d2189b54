package validate

import (
	"errors"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/wire"
)

// A request is what a request body of any dialect demands of its reply.
type request struct {
	tools    map[string]payload.Value // name to schema, which may be absent
	open     bool                     // tools may come from elsewhere too
	mustCall bool
	noCalls  bool
	allowed  []string // the only tools that may be called
	oneCall  bool

	choices    int
	wantsJSON  bool
	schema     payload.Value
	limit      stream.Count
	wantsUsage bool
	streamed   bool
}

func (c *Checker) requestOf(s *stream.Stream) *request {
	body := payload.JSON(s.Exchange.RequestBody).Value()
	if body.Kind() != payload.Object {
		return c.tools
	}
	r := &request{streamed: body.Get("stream").True(), wantsUsage: body.Dig("stream_options.include_usage").True()}
	options := body.Get("parameters").Or(body) // DashScope's are a level down
	config := body.Get("generationConfig").Or(body.Get("generation_config"))

	if r.addTools(options.Get("tools").Or(options.Get("functions"))); c.tools != nil {
		r.tools = c.tools.tools
	}
	for _, name := range [...]string{"prompt", "mcp_servers", "cachedContent", "previous_response_id", "conversation"} {
		r.open = r.open || body.Get(name).NonEmpty() && len(r.tools) == 0
	}
	r.readToolChoice(options.Get("tool_choice").Or(options.Get("function_call")).Or(body.Dig("toolConfig.functionCallingConfig")))
	r.oneCall = string(options.Get("parallel_tool_calls").Raw()) == "false" || options.Dig("tool_choice.disable_parallel_tool_use").True()
	r.choices, _ = options.Get("n").Or(config.Get("candidateCount")).Int()
	r.limit = wire.Count(options.Get("max_completion_tokens").Or(options.Get("max_tokens")).Or(options.Get("max_output_tokens")).
		Or(config.Get("maxOutputTokens")).Or(body.Dig("options.num_predict")))

	format := options.Get("response_format").Or(body.Dig("text.format")).Or(body.Dig("output_config.format")).Or(body.Get("output_format"))
	r.schema = format.Get("json_schema").Or(format).Get("schema").Or(config.Get("responseJsonSchema"))
	if ollama := body.Get("format"); ollama.Kind() == payload.Object {
		r.schema = ollama
	}
	r.wantsJSON = r.schema.NonNull() || strings.HasPrefix(format.Get("type").Str(), "json_") || body.Get("format").Is("json") ||
		config.Get("responseMimeType").Is("application/json")
	return r
}

func (r *request) addTools(list payload.Value) {
	if r.tools == nil {
		r.tools = map[string]payload.Value{}
	}
	for entry := range list.Children() {
		tool := entry.Get("function").Or(entry.Get("custom")).Or(entry)
		r.open = r.open || strings.Contains(entry.Get("type").Str(), "tool_search")
		if nested := tool.Get("functionDeclarations").Or(tool.Get("function_declarations")).Or(tool.Get("tools")); nested.NonEmpty() {
			r.addTools(nested)
		} else if name := tool.Get("name"); name.NonEmpty() {
			r.tools[name.Str()] = tool.Get("parametersJsonSchema").Or(tool.Get("input_schema")).Or(tool.Get("parameters"))
		}
	}
}

func (r *request) readToolChoice(v payload.Value) {
	v = v.Get("allowed_tools").Or(v)
	switch strings.ToLower(v.Get("mode").Or(v.Get("type")).Or(v).Str()) {
	case "none":
		r.noCalls = true
	case "required", "any":
		r.mustCall = true
	}
	if name := v.Get("function").Or(v.Get("custom")).Or(v).Get("name"); name.NonEmpty() {
		r.mustCall, r.allowed = true, []string{name.Str()}
	}
	for entry := range v.Get("allowedFunctionNames").Or(v.Get("tools")).Children() {
		r.allowed = append(r.allowed, entry.Get("function").Or(entry).Get("name").Or(entry).Str())
	}
}

// A requestChecker is the part of a Checker that the rules about requests use.
type requestChecker struct {
	tools   *request
	schemas *schemaCache
}

func newRequestChecker(options Options) (requestChecker, error) {
	c := requestChecker{schemas: new(schemaCache)}
	if options.Tools == nil {
		return c, nil
	}
	v := payload.JSON(options.Tools).Value()
	c.tools = new(request)
	c.tools.addTools(v.Get("tools").Or(v))
	if len(c.tools.tools) == 0 {
		return c, errors.New("the tools are not a JSON array of tools with names")
	}
	return c, nil
}

// A requestReview is the part of a review that the rules about requests use.
type requestReview struct {
	request *request // nil if neither it nor its tools are known
}

func (r *review) readRequest() { r.request = r.checker.requestOf(r.Stream) }

func (r *review) checkHistory() {}

func (r *review) requestForcesCall() bool { return r.request != nil && r.request.mustCall }

func (r *review) requestWantsJSON() bool { return r.request != nil && r.request.wantsJSON }

func (r *review) requestHasTools() bool { return r.request != nil && len(r.request.tools) > 0 }
