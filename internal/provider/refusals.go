package provider

// The first refusal that matches is taken, so the more exact words come first.
// A comment names who says it and, for the commonest words, a report on GitHub that quotes them or their cause.
// None was obtained from a provider's server.
var refusals = []Refusal{
	// Calls and their results.
	{
		Rule: "history-result-missing", Cause: "a call is not followed at once by its result",
		Words: []string{
			"must be followed by tool messages",                  // OpenAI, Kimi, Qwen, DeepSeek: QwenLM/qwen-code#869
			"did not have response messages",                     // the same, with its start cut off
			"insufficient tool messages following tool_calls",    // DeepSeek
			"ids were found without tool_result blocks",          // Anthropic: anthropics/claude-code#1237
			"was found without a corresponding…tool_result",      // Anthropic, of a server's tool
			"Did not find…tool_result block(s) at the beginning", // Anthropic
			"No tool output found for",                           // OpenAI's Responses
			"Expected toolResult blocks at",                      // Bedrock
		},
	},
	{
		Rule: "history-result-missing", Cause: "the message after a turn's calls does not hold one result for each",
		Words: []string{
			"number of function response parts…equal to",          // Gemini: continuedev/continue#9562
			"Not the same number of function calls and responses", // Mistral: mistralai/client-ts#106
		},
	},
	{
		Rule: "history-result-unmatched", Cause: "a result answers no call in the message before it",
		Words: []string{
			"role tool must be a response to a",                      // OpenAI, Qwen, DeepSeek: QwenLM/qwen-code#2360
			"not found in tool_calls of previous message",            // OpenAI
			"tool_call_id is not found",                              // Kimi
			"Invalid request: tool_call_id…is not found",             // Kimi
			"unexpected tool_use_id found in",                        // Anthropic: tghamm/Anthropic.SDK#184
			"must have a corresponding tool_use block",               // Anthropic
			"tool_result block(s) provided when previous message",    // Anthropic
			"No tool call found for…output",                          // OpenAI's Responses
			"toolResult blocks…exceeds the number of toolUse blocks", // Bedrock
			"function response turn comes immediately after a",       // Gemini
			"Unexpected role tool after role",                        // Mistral: charmbracelet/crush#279
			"Unexpected tool call id",                                // Mistral
			"tool result's tool id…not found",                        // MiniMax
			"tool call result does not follow tool call",             // MiniMax
			"has tool role, but there was no previous assistant",     // the templates of gpt-oss and MiniMax
		},
	},
	{
		Rule: "history-result-unmatched", Cause: "a call has more than one result",
		Words: []string{"each tool_use must have a single result"}, // Anthropic
	},

	// Ids.
	{
		Rule: "history-call-id", Cause: "a call's id is longer than the provider allows",
		Words: []string{
			"Expected a string with maximum length 40", // OpenAI: vercel/ai#5171
			"tool_call_id: string too long",            // OpenAI
		},
		Demands: Demands{MaxCallID: 40},
	},
	{
		Rule: "history-call-id", Cause: "a call's id is empty, or longer than the provider allows",
		Words: []string{
			"call_id: string too long",               // OpenAI's Responses
			"call_id: empty string",                  // OpenAI's Responses
			"toolUseId failed to satisfy constraint", // Bedrock
		},
	},
	{
		Rule: "history-call-id", Cause: "a call's id is empty, or has characters other than letters, digits, _ and -",
		Words: []string{
			"tool_use.id: String should match pattern", // Anthropic: BerriAI/litellm#23510
			"tool_use_id: String should match pattern", // Anthropic
		},
		Demands: Demands{PlainCallIDs: true},
	},
	{
		Rule: "history-call-id", Cause: "two calls in the request have the same id",
		Words: []string{
			"tool_use ids must be unique",              // Anthropic: farion1231/cc-switch#1181
			"Duplicate value for tool_call_id",         // DeepSeek: craft-ai-agents/craft-agents-oss#630
			"blocks at messages…contain duplicate Ids", // Bedrock
			"Duplicate tool call id",                   // Mistral
		},
		Demands: Demands{UniqueCallIDs: true},
	},
	{
		Rule: "history-call-id", Cause: "a call's id is not of 9 letters and digits",
		Words:   []string{"with a length of 9"}, // Mistral: karthink/gptel#1203
		Demands: Demands{CallIDLength: 9},
	},
	{
		Rule: "history-call-id", Cause: "a call's item has an id that is not its own, such as its call_id",
		Words: []string{"Expected an ID that begins with fc"}, // OpenAI's Responses: nodetool-ai/nodetool#4252
	},
	{
		Rule: "history-item-id", Cause: "an item has an id that the server did not give it",
		Words: []string{
			"Expected an ID that begins with",      // OpenAI's Responses: diegosouzapw/OmniRoute#224
			"Expected an ID that contains letters", // the same
			"Invalid input…id: string too long",    // the same
		},
	},
	{
		Rule: "history-item-repeated", Cause: "an item is sent twice, or the stored reply already has it",
		Words: []string{"Duplicate item found with id"}, // OpenAI's Responses: MacPaw/OpenAI#432
	},

	// Arguments.
	{
		Rule: "history-arguments", Cause: "a call's arguments are not JSON",
		Words: []string{
			"function.arguments parameter of the code model must be in JSON", // Qwen: HKUDS/nanobot#1487
			"invalid function arguments json string",                         // MiniMax
			"invalid tool call arguments",                                    // Ollama
			"arguments must be valid JSON",                                   // SGLang
			"arguments must be a valid JSON object",                          // justrach/codegraff#752
			"arguments must be a JSON object",                                // SGLang: sgl-project/sglang#28035
		},
		Demands: Demands{JSONArguments: true},
	},
	{
		Rule: "history-arguments", Cause: "a call's arguments are missing, or of the wrong type",
		Words: []string{
			"Invalid type for…arguments: expected",              // OpenAI: aaif-goose/goose-mobile#20
			"Missing required parameter…arguments",              // OpenAI
			"tool_use.input: Input should be",                   // Anthropic
			"tool_use.input: Field required",                    // Anthropic
			"toolUse.input is invalid",                          // Bedrock
			"toolUse.input is empty",                            // Bedrock
			"Invalid value at…function_call.args",               // Gemini
			"cannot unmarshal…tool_calls.function.arguments of", // Ollama
		},
	},

	// Reasoning and signatures.
	{
		Rule: "history-reasoning-unwanted", Cause: "a message has a field for reasoning that this provider refuses",
		Words: []string{
			"reasoning_content is unsupported",                 // Groq: tashfeenahmed/freellmapi#1070
			"reasoning_content…Extra inputs are not permitted", // servers built on pydantic
			"Extra inputs are not permitted…reasoning_content", // Mistral, Fireworks
			"Unknown parameter…reasoning_content",              // OpenAI
		},
		Demands: Demands{RefusedField: "reasoning_content"},
	},
	{
		Rule: "history-reasoning-missing", Cause: "an earlier reply is sent back without its reasoning_content",
		Words: []string{
			"reasoning_content is missing", // Kimi: continuedev/continue#11600
			"Missing reasoning_content",    // DeepSeek
		},
		Demands: Demands{ReasoningField: "reasoning_content", ReasoningModels: everyModel},
	},
	{
		Rule: "history-reasoning-missing", Cause: "an earlier reply is sent back without its reasoning_content",
		Words: []string{"reasoning_content…must be passed back"}, // DeepSeek: NousResearch/hermes-agent#15228
		Demands: Demands{
			ReasoningField: "reasoning_content", ReasoningModels: everyModel, ReasoningOnEveryReply: everyModel,
		},
	},
	{
		Rule: "history-reasoning-missing", Cause: "the turn whose calls are answered does not start with its thinking",
		Words: []string{
			"Expected thinking or redacted_thinking, but found", // Anthropic: anomalyco/opencode#3077
			"must start with a thinking block",                  // Anthropic
			"the first block must be thinking",                  // Anthropic
			"thinking in the thinking mode must be passed back", // DeepSeek, in Anthropic's dialect
		},
		Demands: Demands{SignedReasoning: true},
	},
	{
		Rule: "history-reasoning-missing", Cause: "an earlier reply is sent back without its reasoning",
		Words: []string{"in the thinking mode must be passed back"}, // DeepSeek, in the other dialects
	},
	{
		Rule: "history-reasoning-missing", Cause: "a reasoning item and the item after it are not sent back together",
		Words: []string{
			"of type…was provided without its required", // OpenAI's Responses: openai/openai-node#1567
		},
		Demands: Demands{LinkedReasoning: true},
	},
	{
		Rule:  "history-reasoning-missing",
		Cause: "an item is given by its id, but with store: false the server has not kept it",
		Words: []string{"Items are not persisted when store is set to false"}, // OpenAI: earendil-works/pi#3369
	},
	{
		Rule: "history-signature-missing", Cause: "a thinking block is sent back without its signature",
		Words:   []string{"thinking.signature: Field required"}, // Anthropic
		Demands: Demands{SignedReasoning: true},
	},
	{
		Rule: "history-signature-missing", Cause: "a call is sent back without its thought signature",
		Words:   []string{"missing a thought_signature"}, // Gemini: googleapis/js-genai#1275
		Demands: Demands{SignedCalls: everyModel},
	},
	{
		Rule: "history-reasoning-changed", Cause: "a thinking block or its signature is not as it was streamed",
		Words: []string{
			"Invalid signature in thinking block",         // Anthropic: anthropics/anthropic-sdk-python#1598
			"Invalid data in redacted_thinking block",     // Anthropic
			"redacted_thinking blocks…cannot be modified", // Anthropic
		},
		Demands: Demands{SignedReasoning: true},
	},
	{
		Rule: "history-reasoning-changed", Cause: "a thought signature is not one that this model streamed",
		Words:   []string{"Corrupted thought signature", "Thought signature is not valid"}, // Gemini
		Demands: Demands{SignedCalls: everyModel},
	},
	{
		Rule: "history-reasoning-changed", Cause: "encrypted reasoning was changed, or comes from another account",
		Words: []string{"The encrypted content…could not be", "invalid_encrypted_content"}, // OpenAI's Responses
	},

	// What is empty.
	{
		Rule: "history-empty", Cause: "a block of text is empty, or only white space",
		Words: []string{
			"text content blocks must be non-empty",           // Anthropic: 1Panel-dev/MaxKB#6683
			"text content blocks must contain non-whitespace", // Anthropic
			"text field in the ContentBlock object…is blank",  // Bedrock: NousResearch/hermes-agent#55092
			"text content is empty",                           // Kimi
			"must have a text parameter",                      // Gemini
		},
		Demands: Demands{NoEmptyText: true},
	},
	{
		Rule: "history-empty", Cause: "a message is empty",
		Words: []string{
			"with role…must not be empty",                            // Kimi: wiseria-ai-labs/pie-ai-agent#115
			"messages must have non-empty content",                   // Anthropic
			"either content or tool_calls",                           // Mistral
			"content or tool_calls must be set",                      // DeepSeek
			"content field in the Message object…is empty",           // Bedrock
			"contents.parts must not be empty",                       // Gemini
			"must include at least one parts field",                  // Gemini
			"Invalid value for content: expected a string, got null", // OpenAI
		},
		Demands: Demands{NoEmptyMessage: true},
	},
	{
		Rule: "history-empty", Cause: `a message has "tool_calls": []`,
		Words: []string{
			"tool_calls: empty array",           // OpenAI, DeepSeek: openai/openai-node#1341
			"is too short…tool_calls",           // OpenAI
			"Empty tool_calls is not supported", // Qwen
		},
	},
	{
		Rule: "history-empty", Cause: "the result of a call that failed is empty",
		Words: []string{
			"content cannot be empty if is_error is true",           // Anthropic
			"toolResult cannot be empty when status value is error", // Bedrock
		},
	},
	{
		Rule: "history-empty", Cause: "the request has no message",
		Words: []string{
			"Invalid messages: empty array",    // OpenAI
			"at least one message is required", // Anthropic
			"contents is not specified",        // Gemini
		},
	},

	// The order of messages.
	{
		Rule: "history-order", Cause: "a system message is not the first message",
		Words:   []string{"System message must be at the beginning"}, // Qwen's template: RunanywhereAI/wally#77
		Demands: Demands{SystemFirst: everyModel},
	},
	{
		Rule: "history-order", Cause: "the user speaks straight after a result",
		Words:   []string{"Unexpected role user after role tool"}, // Mistral: BerriAI/litellm#6323
		Demands: Demands{NoUserAfterResult: true},
	},
	{
		Rule: "history-order", Cause: "the messages do not take turns between the user and the assistant",
		Words: []string{
			"roles must alternate",                              // many templates: charmbracelet/crush#279
			"function call turn comes immediately after a user", // Gemini
			"conversation must start with a user message",       // Bedrock
			"No user query found in messages",                   // Qwen's template
		},
	},
	{
		Rule: "history-order", Cause: "the last message is the assistant's, and this model cannot go on from one",
		Words: []string{
			"does not support assistant message prefill", // Anthropic
			"Expected last role User or Tool",            // Mistral
		},
	},

	// Tools.
	{
		Rule: "request-schema-invalid", Cause: "a schema is not valid JSON Schema, or a $ref in it leads nowhere",
		Words: []string{
			"Invalid schema for…is not of type",             // OpenAI, DeepSeek
			"Invalid schema for…is not valid under any of",  // OpenAI, DeepSeek
			"JSON schema is invalid. It must match",         // Anthropic
			"moonshot flavored json schema…$defs not found", // Kimi
			"moonshot flavored json schema…invalid $ref",    // Kimi
		},
	},
	{
		Rule: "request-schema-unsupported", Cause: "a tool's schema is outside the subset that Kimi accepts",
		Words: []string{
			"not a valid moonshot flavored json schema",        // Kimi: MoonshotAI/kimi-code#2661
			"function.parameters.type is required and must be", // Kimi: Hmbown/Codewhale#4613
		},
		Demands: Demands{Schemas: &kimiSchemas},
	},
	{
		Rule: "request-schema-unsupported", Cause: "a schema is outside the subset that the provider accepts",
		Words: []string{
			"Invalid schema for function",          // OpenAI: lastmile-ai/openai-agents-mcp#2
			"Invalid schema for response_format",   // OpenAI: Part-DB/Part-DB-server#1540
			"is required to be supplied and to be", // the same, with its start cut off
			"array schema missing items",           // the same
		},
		Demands: Demands{Schemas: &openAISchemas, StrictSchemas: &openAIStrictSchemas},
	},
	{
		Rule: "request-schema-unsupported", Cause: "a schema is outside the subset that Anthropic accepts",
		Words: []string{
			"input_schema does not support oneOf, allOf, or anyOf", // Anthropic, as are all these
			"input_schema.type: Field required",
			"input_schema.type: Input should be",
			"additionalProperties must be explicitly set to false",
			"custom: For…not supported",
			"format.schema: For…not supported",
			"Too many strict tools",
			"Schemas contains too many",
			"compiled grammar is too large",
		},
		Demands: Demands{Schemas: &anthropicSchemas, StrictSchemas: &anthropicStrictSchemas},
	},
	{
		Rule: "request-schema-unsupported", Cause: "a tool's schema is outside Google's subset of OpenAPI",
		Words: []string{"function_declarations…parameters"}, // Gemini
	},
	{
		Rule: "request-tool-definition", Cause: "a tool's name has a character or a length that the provider refuses",
		Words: []string{
			"Invalid tools…name: string",             // OpenAI, DeepSeek
			"custom.name: String should",             // Anthropic
			"function name is invalid, must start",   // Kimi
			"Invalid function name. Must start with", // Gemini
		},
		Demands: Demands{PlainToolNames: true},
	},
	{
		Rule: "request-tool-definition", Cause: "two tools have the same name",
		Words: []string{
			"Tool names must be unique",            // Anthropic, DeepSeek
			"function name…is duplicated",          // Kimi
			"Duplicate function declaration found", // Gemini
		},
		Demands: Demands{UniqueToolNames: true},
	},
	{
		Rule: "request-tool-definition", Cause: "the request has more tools than the provider allows",
		Words:   []string{"Invalid tools: array too long"}, // OpenAI
		Demands: Demands{MaxTools: 128},
	},

	// Options.
	{
		Rule: "request-option-refused", Cause: `this model takes tools on Chat only with reasoning_effort "none"`,
		Words: []string{"Function tools with reasoning_effort are not supported"}, // OpenAI: openai/openai-openapi#541
	},
	{
		Rule: "request-option-refused", Cause: "this model cannot be forced to call a tool while thinking is on",
		Words: []string{
			"tool_choice…is incompatible with thinking",           // Kimi: can1357/oh-my-pi#1077
			"Thinking may not be enabled when tool_choice forces", // Anthropic
			"tool_choice parameter does not support being set to", // Qwen
			"does not support this tool_choice",                   // DeepSeek
		},
	},
	{
		Rule: "request-option-refused", Cause: "this model's temperature is fixed",
		Words: []string{
			"invalid temperature: only",           // Kimi: opencyvis/opencyvis-phone#12
			"temperature may only be set to 1",    // Anthropic
			"Unsupported value: temperature does", // OpenAI
		},
	},
	{
		Rule: "request-option-refused", Cause: `this model takes no thinking budget, and needs {"type":"adaptive"}`,
		Words: []string{"thinking.type.enabled is not supported"}, // Anthropic
	},
	{
		Rule: "request-option-refused", Cause: "this model thinks only in a stream",
		Words: []string{"enable_thinking must be set to false for non-streaming"}, // Qwen
	},

	// Shapes.
	{
		Rule: "history-malformed", Cause: "a reasoning item is sent back without its summary, which may be []",
		Words: []string{"Missing required parameter: input…summary"}, // OpenAI's Responses: newo-ether/Agora#141
	},
	{
		Rule: "history-malformed", Cause: "the history has calls, so the request must still declare its tools",
		Words: []string{"toolConfig field must be defined when using"}, // Bedrock: langgenius/dify#17545
	},
	{
		Rule: "history-malformed", Cause: "a call or a result is sent back without its tool's name",
		Words: []string{
			"function_response.name: Name cannot be empty", // Gemini
			"Invalid messages…function.name: empty string", // OpenAI
			"tool_use.name: String should have at least",   // Anthropic
		},
	},
	{
		Rule: "history-malformed", Cause: "a message has a block or a field that this dialect does not define there",
		Words: []string{
			"messages…content…Input tag…found using type does not match", // Anthropic
			"Invalid value…Supported values are: input_text",             // OpenAI's Responses
			"Invalid value…Supported values are: output_text",            // OpenAI's Responses
			"Invalid value…Supported values are: text…image_url",         // OpenAI
			"Unknown parameter: input",                                   // OpenAI's Responses
			"Missing required parameter: messages",                       // OpenAI
			"Invalid type for messages",                                  // OpenAI
			"target type: messages…unknown variant",                      // DeepSeek
		},
	},

	// These words have other causes too, so they only say what to look for in the request.
	{
		Words: []string{
			"line…column…char", // vLLM passes on the error of Python's JSON parser: vllm-project/vllm#48922
			"arguments…JSON",   // llama.cpp, which says the same of the model's output
		},
		Demands: Demands{JSONArguments: true},
	},
}
