package provider

import "github.com/ssescope/ssescope/inspect/stream"

const chat = stream.OpenAIChat

// The order is that of detection: a gateway passes on the marks of the server behind it.
var table = []Provider{
	{Name: "llmeu", Dialect: chat, EnvPrefix: "LLMEU", Marks: []Mark{"llmeu"}, NoTransform: true},
	{Name: "openrouter", Dialect: chat, BaseURL: "https://openrouter.ai/api/v1", EnvPrefix: "OPENROUTER",
		Marks: []Mark{OpenRouterComment, "provider"}},
	{Name: "litellm", Dialect: chat, BaseURL: "http://localhost:4000/v1", EnvPrefix: "LITELLM", KeyOptional: true, AskForUsage: true,
		Headers: []string{"x-litellm-call-id"}, Marks: []Mark{"choices[].provider_specific_fields", "choices[].thinking_blocks"}},
	{Name: "azure", Dialect: chat, EnvPrefix: "AZURE_OPENAI", KeyHeader: "api-key", AskForUsage: true,
		Hosts: []string{"openai.azure.com"}, Marks: []Mark{"prompt_filter_results", "choices[].content_filter_results"}},
	{Name: "openai", Dialect: chat, BaseURL: "https://api.openai.com/v1", EnvPrefix: "OPENAI", AskForUsage: true,
		Marks: []Mark{"obfuscation"}},
	{Name: "kimi", Dialect: chat, BaseURL: "https://api.moonshot.ai/v1", EnvPrefix: "MOONSHOT", OtherKeyEnv: "KIMI_API_KEY", AskForUsage: true,
		Hosts: []string{"api.moonshot.cn"}, Headers: []string{"msh-request-id"}, Marks: []Mark{"choices[].usage"},
		ContentBeforeCalls: true, NeedsReasoningField: true},
	{Name: "deepseek", Dialect: chat, BaseURL: "https://api.deepseek.com", EnvPrefix: "DEEPSEEK",
		Marks: []Mark{"usage.prompt_cache_hit_tokens"}, NeedsReasoningField: true,
		InputParts: []string{"prompt_cache_hit_tokens", "prompt_cache_miss_tokens"}},
	{Name: "glm", Dialect: chat, BaseURL: "https://api.z.ai/api/paas/v4", EnvPrefix: "ZAI", Hosts: []string{"open.bigmodel.cn"}},
	{Name: "groq", Dialect: chat, BaseURL: "https://api.groq.com/openai/v1", EnvPrefix: "GROQ", Marks: []Mark{"x_groq"}},
	{Name: "xai", Dialect: chat, BaseURL: "https://api.x.ai/v1", EnvPrefix: "XAI", AskForUsage: true,
		Marks: []Mark{"usage.num_sources_used", "usage.cost_in_usd_ticks"}, ReasoningAddsToSum: true},
	{Name: "mistral", Dialect: chat, BaseURL: "https://api.mistral.ai/v1", EnvPrefix: "MISTRAL", Marks: []Mark{"p"}},
	{Name: "gemini-openai", Dialect: chat, BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai",
		EnvPrefix: "GEMINI_OPENAI", OtherKeyEnv: "GEMINI_API_KEY", Marks: []Mark{"choices[].extra_content"}},
	{Name: "perplexity", Dialect: chat, BaseURL: "https://api.perplexity.ai", EnvPrefix: "PERPLEXITY",
		Marks: []Mark{"citations", "search_results", "usage.search_context_size"}, NoTerminator: true},
	{Name: "llamacpp", Dialect: chat, BaseURL: "http://localhost:8080/v1", EnvPrefix: "LLAMA", KeyOptional: true, AskForUsage: true,
		Marks: []Mark{"timings"}},
	{Name: "ollama-openai", Dialect: chat, BaseURL: "http://localhost:11434/v1", EnvPrefix: "OLLAMA_OPENAI", KeyOptional: true, AskForUsage: true,
		Hosts: []string{"ollama.com"}, Marks: []Mark{OllamaFingerprint}},
	{Name: "qwen", Dialect: chat, BaseURL: "https://dashscope.aliyuncs.com/compatible-mode/v1", EnvPrefix: "DASHSCOPE", AskForUsage: true,
		Hosts: dashScopeHosts, Headers: []string{"x-dashscope-call-gateway"}, Marks: []Mark{EmptyCallID}},
	{Name: "sglang", Dialect: chat, BaseURL: "http://localhost:30000/v1", EnvPrefix: "SGLANG", KeyOptional: true, AskForUsage: true,
		Marks: []Mark{"choices[].matched_stop", "sglext"}},
	{Name: "vllm", Dialect: chat, BaseURL: "http://localhost:8000/v1", EnvPrefix: "VLLM", KeyOptional: true, AskForUsage: true,
		Marks: []Mark{"choices[].stop_reason", "choices[].token_ids", "prompt_token_ids"}},

	{Name: "openai-responses", Dialect: stream.OpenAIResponses, BaseURL: "https://api.openai.com/v1", EnvPrefix: "OPENAI"},
	{Name: "anthropic", Dialect: stream.Anthropic, BaseURL: "https://api.anthropic.com", EnvPrefix: "ANTHROPIC", KeyHeader: "x-api-key"},
	{Name: "gemini", Dialect: stream.Gemini, BaseURL: "https://generativelanguage.googleapis.com/v1beta", EnvPrefix: "GEMINI",
		OtherKeyEnv: "GOOGLE_API_KEY", KeyHeader: "x-goog-api-key"},
	{Name: "ollama", Dialect: stream.Ollama, BaseURL: "http://localhost:11434", EnvPrefix: "OLLAMA", KeyOptional: true,
		Hosts: []string{"ollama.com"}},
	{Name: "dashscope", Dialect: stream.DashScope, BaseURL: "https://dashscope.aliyuncs.com/api/v1", EnvPrefix: "DASHSCOPE_HTTP",
		OtherKeyEnv: "DASHSCOPE_API_KEY", Hosts: dashScopeHosts},
}

var dashScopeHosts = []string{"dashscope-intl.aliyuncs.com", "dashscope-us.aliyuncs.com"}
