package provider

// chat is the dialect that most providers speak.
const chat = "openai-chat"

// The order is that of detection: a gateway passes on the marks of the server behind it.
var table = []Provider{
	{
		Name:         "llmeu",
		Dialect:      chat,
		URLVariables: urls("LLMEU_BASE_URL"),
		Keys:         keys("LLMEU_API_KEY"),
		Marks:        []Mark{"llmeu"},
		NoTransform:  true,
	},
	{
		Name:         "openrouter",
		Dialect:      chat,
		BaseURL:      "https://openrouter.ai/api/v1",
		URLVariables: urls("OPENROUTER_BASE_URL"),
		Keys:         keys("OPENROUTER_API_KEY"),
		IsGateway:    true,
		Marks:        []Mark{OpenRouterComment, "provider"},
		// The chunk with the usage repeats the finish reason, in 195 of 213 recordings.
		BreaksByDesign: []string{"finish-repeated"},
	},
	{
		Name:         "litellm",
		Dialect:      chat,
		BaseURL:      "http://localhost:4000/v1",
		URLVariables: urls("LITELLM_BASE_URL"),
		Keys:         keys("LITELLM_API_KEY"),
		IsGateway:    true,
		KeyOptional:  true,
		AskForUsage:  true,
		Headers:      []string{"x-litellm-call-id"},
		Marks:        []Mark{"choices[].provider_specific_fields", "choices[].thinking_blocks"},
	},
	{
		Name:    "azure",
		Dialect: chat,
		URLVariables: []URLVariable{
			{Name: "AZURE_OPENAI_BASE_URL"},
			{Name: "AZURE_OPENAI_ENDPOINT", Path: "/openai/v1", Excludes: "OPENAI_BASE_URL"},
		},
		Keys: []Key{
			{Variable: "AZURE_OPENAI_AD_TOKEN", Rare: true},
			{Variable: "AZURE_OPENAI_API_KEY", Header: "api-key"},
		},
		AskForUsage: true,
		Aliases:     []string{"azure_openai", "azure-openai", "azure.ai.openai"},
		Hosts:       []string{"openai.azure.com"},
		Marks:       []Mark{"prompt_filter_results", "choices[].content_filter_results"},
		History:     openAIDemands,
		// Its content filter reports in a first chunk with no choices, and holds output back to check it
		// (learn.microsoft.com/azure/foundry/openai/concepts/content-streaming).
		BreaksByDesign: []string{"choices-empty", "probe-output-held"},
	},
	{
		Name:         "openai",
		Dialect:      chat,
		BaseURL:      "https://api.openai.com/v1",
		URLVariables: urls("OPENAI_BASE_URL"),
		Keys:         keys("OPENAI_API_KEY"),
		AskForUsage:  true,
		OwnsDialect:  true,
		Marks:        []Mark{"obfuscation"},
		History:      openAIDemands,
	},
	{
		Name:               "kimi",
		Dialect:            chat,
		BaseURL:            "https://api.moonshot.ai/v1",
		URLVariables:       []URLVariable{{Name: "MOONSHOT_BASE_URL"}, {Name: "KIMI_BASE_URL", Key: "KIMI_API_KEY"}},
		KeyHint:            kimiKeyHint,
		Keys:               keys("MOONSHOT_API_KEY", "KIMI_API_KEY"),
		AskForUsage:        true,
		Aliases:            []string{"moonshot", "moonshotai"},
		Hosts:              []string{"api.moonshot.cn", "api.kimi.com"},
		Headers:            []string{"msh-request-id"},
		Marks:              []Mark{"choices[].usage"},
		ContentBeforeCalls: true,
		History:            kimiDemands,
	},
	{
		Name:         "deepseek",
		Dialect:      chat,
		BaseURL:      "https://api.deepseek.com",
		URLVariables: urls("DEEPSEEK_BASE_URL"),
		Keys:         keys("DEEPSEEK_API_KEY"),
		Marks:        []Mark{"usage.prompt_cache_hit_tokens"},
		InputParts:   []string{"prompt_cache_hit_tokens", "prompt_cache_miss_tokens"},
		History:      deepSeekDemands,
	},
	{
		Name:         "glm",
		Dialect:      chat,
		BaseURL:      "https://api.z.ai/api/paas/v4",
		URLVariables: urls("ZAI_BASE_URL"),
		Keys:         keys("ZAI_API_KEY"),
		Aliases:      []string{"zai", "z.ai", "zhipu", "zhipuai"},
		Hosts:        []string{"open.bigmodel.cn"},
	},
	{
		Name:         "groq",
		Dialect:      chat,
		BaseURL:      "https://api.groq.com/openai/v1",
		URLVariables: []URLVariable{{Name: "GROQ_BASE_URL", Path: "/openai/v1"}},
		Keys:         keys("GROQ_API_KEY"),
		Marks:        []Mark{"x_groq"},
		History:      groqDemands,
		// Usage is under x_groq (groq-python, chat_completion_chunk.py), and may come again in the usual place.
		BreaksByDesign: []string{"usage-misplaced", "usage-repeated"},
	},
	{
		Name:               "xai",
		Dialect:            chat,
		BaseURL:            "https://api.x.ai/v1",
		URLVariables:       urls("XAI_BASE_URL"),
		Keys:               keys("XAI_API_KEY"),
		AskForUsage:        true,
		Aliases:            []string{"x_ai", "x-ai"},
		Marks:              []Mark{"usage.num_sources_used", "usage.cost_in_usd_ticks"},
		ReasoningAddsToSum: true,
	},
	{
		Name:         "mistral",
		Dialect:      chat,
		BaseURL:      "https://api.mistral.ai/v1",
		URLVariables: urls("MISTRAL_BASE_URL"),
		Keys:         keys("MISTRAL_API_KEY"),
		Aliases:      []string{"mistralai", "mistral_ai"},
		Marks:        []Mark{"p"},
		History:      mistralDemands,
	},
	{
		Name:               "gemini-openai",
		Dialect:            chat,
		BaseURL:            "https://generativelanguage.googleapis.com/v1beta/openai",
		URLVariables:       urls("GEMINI_OPENAI_BASE_URL"),
		Keys:               []Key{{Variable: "GEMINI_OPENAI_API_KEY", Rare: true}, {Variable: "GEMINI_API_KEY"}},
		AskForUsage:        true,
		Aliases:            []string{"gemini", "google"},
		Marks:              []Mark{"choices[].extra_content"},
		ReasoningAddsToSum: true,
		History:            geminiDemands,
	},
	{
		Name:         "perplexity",
		Dialect:      chat,
		BaseURL:      "https://api.perplexity.ai",
		URLVariables: urls("PERPLEXITY_BASE_URL"),
		Keys:         keys("PERPLEXITY_API_KEY"),
		Marks:        []Mark{"citations", "search_results", "usage.search_context_size"},
		NoTerminator: true,
	},
	{
		Name:         "llamacpp",
		Dialect:      chat,
		BaseURL:      "http://localhost:8080/v1",
		URLVariables: urls("LLAMA_BASE_URL"),
		Keys:         keys("LLAMA_API_KEY"),
		KeyOptional:  true,
		AskForUsage:  true,
		Aliases:      []string{"llama.cpp", "llama_cpp", "llama-cpp"},
		Marks:        []Mark{"timings"},
	},
	{
		Name:    "ollama-openai",
		Dialect: chat,
		BaseURL: "http://localhost:11434/v1",
		URLVariables: []URLVariable{
			{Name: "OLLAMA_OPENAI_BASE_URL"},
			{Name: "OLLAMA_HOST", Path: "/v1", Port: "11434"},
		},
		Keys:        keys("OLLAMA_OPENAI_API_KEY", "OLLAMA_API_KEY"),
		KeyOptional: true,
		AskForUsage: true,
		Aliases:     []string{"ollama"},
		Hosts:       []string{"ollama.com"},
		Marks:       []Mark{OllamaFingerprint},
	},
	{
		Name:         "qwen",
		Dialect:      chat,
		BaseURL:      "https://dashscope.aliyuncs.com/compatible-mode/v1",
		URLVariables: urls("DASHSCOPE_BASE_URL", "DASHSCOPE_COMPATIBLE_BASE_URL"),
		KeyHint:      qwenKeyHint,
		Keys:         keys("DASHSCOPE_API_KEY"),
		AskForUsage:  true,
		Aliases:      []string{"dashscope", "alibaba"},
		Hosts:        dashScopeHosts,
		Headers:      []string{"x-dashscope-call-gateway"},
		Marks:        []Mark{EmptyCallID},
		History:      qwenDemands,
	},
	{
		Name:         "sglang",
		Dialect:      chat,
		BaseURL:      "http://localhost:30000/v1",
		URLVariables: urls("SGLANG_BASE_URL"),
		Keys:         keys("SGLANG_API_KEY"),
		KeyOptional:  true,
		AskForUsage:  true,
		Marks:        []Mark{"choices[].matched_stop", "sglext"},
	},
	{
		Name:         "vllm",
		Dialect:      chat,
		BaseURL:      "http://localhost:8000/v1",
		URLVariables: urls("VLLM_BASE_URL"),
		Keys:         keys("VLLM_API_KEY"),
		KeyOptional:  true,
		AskForUsage:  true,
		Aliases:      []string{"hosted_vllm"},
		Marks:        []Mark{"choices[].stop_reason", "choices[].token_ids", "prompt_token_ids"},
	},
	{
		Name:         "openai-responses",
		Dialect:      "openai-responses",
		BaseURL:      "https://api.openai.com/v1",
		URLVariables: urls("OPENAI_BASE_URL"),
		Keys:         keys("OPENAI_API_KEY"),
		Aliases:      []string{"openai"},
		History:      responsesDemands,
	},
	{
		Name:         "anthropic",
		Dialect:      "anthropic",
		BaseURL:      "https://api.anthropic.com",
		URLVariables: []URLVariable{{Name: "ANTHROPIC_BASE_URL", Path: "/v1", BareEndpoint: "/messages"}},
		Keys: []Key{
			{Variable: "ANTHROPIC_API_KEY"},
			{Variable: "ANTHROPIC_AUTH_TOKEN", Header: "Authorization"},
		},
		SendsEveryKey: true,
		OwnsDialect:   true,
		History:       anthropicDemands,
	},
	{
		Name:         "gemini",
		Dialect:      "gemini",
		BaseURL:      "https://generativelanguage.googleapis.com/v1beta",
		URLVariables: []URLVariable{{Name: "GEMINI_BASE_URL"}, {Name: "GOOGLE_GEMINI_BASE_URL", Path: "/v1beta"}},
		Keys:         []Key{{Variable: "GOOGLE_API_KEY", Rare: true}, {Variable: "GEMINI_API_KEY"}},
		OwnsDialect:  true,
		Aliases:      []string{"google", "gcp.gemini"},
		History:      geminiDemands,
	},
	{
		Name:         "gemini-interactions",
		Dialect:      "gemini-interactions",
		BaseURL:      "https://generativelanguage.googleapis.com/v1beta",
		URLVariables: []URLVariable{{Name: "GEMINI_BASE_URL"}, {Name: "GOOGLE_GEMINI_BASE_URL", Path: "/v1beta"}},
		Keys:         []Key{{Variable: "GOOGLE_API_KEY", Rare: true}, {Variable: "GEMINI_API_KEY"}},
	},
	{
		Name:         "ollama",
		Dialect:      "ollama",
		BaseURL:      "http://localhost:11434",
		URLVariables: []URLVariable{{Name: "OLLAMA_BASE_URL"}, {Name: "OLLAMA_HOST", Port: "11434"}},
		Keys:         keys("OLLAMA_API_KEY"),
		KeyOptional:  true,
		Hosts:        []string{"ollama.com"},
	},
	{
		Name:         "dashscope",
		Dialect:      "dashscope",
		BaseURL:      "https://dashscope.aliyuncs.com/api/v1",
		URLVariables: urls("DASHSCOPE_HTTP_BASE_URL"),
		KeyHint:      qwenKeyHint,
		Keys:         []Key{{Variable: "DASHSCOPE_HTTP_API_KEY", Rare: true}, {Variable: "DASHSCOPE_API_KEY"}},
		Aliases:      []string{"qwen", "alibaba"},
		Hosts:        dashScopeHosts,
		History:      qwenDemands,
	},
	{
		Name:            "bedrock",
		Dialect:         "bedrock",
		BaseURL:         "https://bedrock-runtime.{region}.amazonaws.com",
		URLVariables:    urls("BEDROCK_BASE_URL", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"),
		Keys:            keys("AWS_BEARER_TOKEN_BEDROCK"),
		RegionVariables: []string{"AWS_REGION", "AWS_DEFAULT_REGION"},
		Aliases:         []string{"aws.bedrock", "amazon-bedrock", "bedrock_converse"},
		History:         bedrockDemands,
	},
	{
		Name:         "cohere",
		Dialect:      "cohere",
		BaseURL:      "https://api.cohere.com/v2",
		URLVariables: []URLVariable{{Name: "COHERE_BASE_URL"}, {Name: "CO_API_URL", Path: "/v2"}},
		Keys:         keys("CO_API_KEY", "COHERE_API_KEY"),
		Aliases:      []string{"cohere_chat"},
		Hosts:        []string{"api.cohere.ai"},
	},
}

// Alibaba recommends WORKSPACE.REGION.maas.aliyuncs.com. Source: alibabacloud.com/help/model-studio/base-url.
var dashScopeHosts = []string{
	"maas.aliyuncs.com", "dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com", "dashscope-us.aliyuncs.com",
}

const (
	qwenKeyHint = "a Qwen key works only in its own region and billing plan, so check that the base URL is that " +
		"region's, such as https://WORKSPACE.REGION.maas.aliyuncs.com/compatible-mode/v1"
	// Source: env-vars.md in MoonshotAI/kimi-code.
	kimiKeyHint = "check that the base URL is the key's own: a subscription uses https://api.kimi.com/coding/v1, " +
		"and the platforms use api.moonshot.ai or api.moonshot.cn"
)

func keys(variables ...string) []Key {
	list := make([]Key, len(variables))
	for i, variable := range variables {
		list[i].Variable = variable
	}
	return list
}

func urls(variables ...string) []URLVariable {
	list := make([]URLVariable, len(variables))
	for i, variable := range variables {
		list[i].Name = variable
	}
	return list
}
