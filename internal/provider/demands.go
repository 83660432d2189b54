package provider

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
)

// Demands is what a provider demands of a request, beyond the shape of its dialect. Each demand rests on the
// provider's documentation or on reports of its refusal (see refusals.txt), and may change with the model.
type Demands struct {
	// Maker is the provider's name in a sentence. It is "" for a provider with no known demands.
	Maker string
	// Models are the provider's own. They serve a request whose server is not known.
	Models Models

	MaxCallID      int
	CallIDLength   int  // an id has just so many characters, all letters and digits
	PlainCallIDs   bool // an id has only letters, digits, _ and -
	UniqueCallIDs  bool // no two calls of a request share an id, even in different turns
	JSONArguments  bool // a call's arguments parse as JSON
	NoEmptyMessage bool // an assistant's message has something in it
	NoEmptyText    bool // no block of text is empty
	// SystemFirst holds the models whose chat template takes a system message only as the first message.
	SystemFirst Models
	// NoUserAfterResult says that only the assistant may speak after a result.
	NoUserAfterResult bool
	// Alternating says that the user and the assistant take turns, with the user first.
	Alternating bool
	// NoPrefill says that the last message is not the assistant's.
	NoPrefill bool

	// ReasoningField is the field that must hold the reasoning on each message with calls, if the model reasons.
	ReasoningField string
	// ReasoningModels reason unless they are told not to.
	ReasoningModels Models
	// ReasoningOnEveryReply holds the models that want it on messages without calls too, in a request with tools.
	ReasoningOnEveryReply Models
	// RefusedField holds reasoning that must not be sent back.
	RefusedField string
	// SignedReasoning says that reasoning comes back unchanged and with its signature, and that with
	// reasoning on, the turn whose calls are being answered starts with it.
	SignedReasoning bool
	// LinkedReasoning says that a stored item which followed reasoning comes back only with that reasoning.
	LinkedReasoning bool
	// SignedCalls holds the models that want a signature on the first call of each step in the current turn.
	SignedCalls Models
	// StandInSignatures are those that the provider documents for a call which has none.
	StandInSignatures []string

	PlainToolNames  bool   // a tool's name has only letters, digits, _ and -
	BuiltInPrefix   string // begins the names of the provider's own tools, which need not be plain
	UniqueToolNames bool
	MaxTools        int
	// Schemas limits the schema of every tool, and StrictSchemas those that the server is asked to enforce.
	Schemas, StrictSchemas *SchemaLimits
	// Settings lists the options that some of its models refuse.
	Settings []RefusedSetting
}

// A RefusedSetting is an option, or a pair of options, that a provider's own server refuses for some models.
type RefusedSetting struct {
	Models Models
	IsSet  func(*stream.Request) bool
	What   string // completes "the provider refuses …"
}

const reasoningContent = "reasoning_content"

var (
	openAIModels  = Models{"gpt-3+", "chatgpt-", "o1", "o3", "o4"}
	openAIDemands = Demands{
		Maker: "OpenAI", Models: openAIModels, MaxCallID: 40,
		PlainToolNames: true, MaxTools: 128, Schemas: &openAISchemas, StrictSchemas: &openAIStrictSchemas,
		// Sources: openai-model-catalog.ts in @ai-sdk/openai 4.0.145; openai/openai-openapi#541.
		Settings: []RefusedSetting{{
			Models{"gpt-5.6+"},
			func(r *stream.Request) bool { return len(r.Tools) > 0 && r.Reasoning != stream.ReasoningOff },
			`function tools on Chat Completions unless reasoning_effort is "none"; the Responses API takes both`,
		}, {
			Models{"gpt-5.4", "gpt-5.5"},
			func(r *stream.Request) bool { return len(r.Tools) > 0 && r.Reasoning == stream.ReasoningOn },
			"function tools together with reasoning_effort on Chat Completions; the Responses API takes both",
		}, {
			openAIModels,
			func(r *stream.Request) bool { return r.ToolChoice != "" && len(r.Tools) == 0 },
			"tool_choice in a request with no tools",
		}, {
			openAIModels,
			func(r *stream.Request) bool { return r.WantsUsage && !r.Stream },
			"stream_options unless stream is true",
		}},
	}
	// The Responses API takes longer ids than chat does.
	responsesDemands = Demands{
		Maker: "OpenAI", Models: openAIModels, MaxCallID: 64, LinkedReasoning: true,
		PlainToolNames: true, Schemas: &openAISchemas, StrictSchemas: &openAIStrictSchemas,
	}
	// Source of the models: moonshotai-model-catalog.ts in @ai-sdk/moonshotai 3.0.98.
	kimiDemands = Demands{
		Maker: "Kimi", Models: Models{"kimi-", "moonshot-"}, NoEmptyMessage: true,
		ReasoningField: reasoningContent, ReasoningModels: Models{"kimi-k2-thinking", "kimi-k2.5+"},
		PlainToolNames: true, BuiltInPrefix: "$", UniqueToolNames: true, Schemas: &kimiSchemas,
		Settings: []RefusedSetting{{
			Models{"kimi-k2.6", "kimi-k2.7"},
			func(r *stream.Request) bool { return forcesCall(r) && r.Reasoning != stream.ReasoningOff },
			"a tool_choice that forces a call while thinking is on",
		}, {
			Models{"kimi-k2.5+"},
			func(r *stream.Request) bool { return changesTemperature(r) && r.Reasoning != stream.ReasoningOff },
			"any temperature but 1",
		}, {
			Models{"kimi-k3+"},
			func(r *stream.Request) bool { return r.Choices > 1 },
			"n above 1",
		}},
	}
	// Sources: api-docs.deepseek.com/guides/thinking_mode; deepseek-model-catalog.ts in @ai-sdk/deepseek 3.0.94.
	deepSeekDemands = Demands{
		Maker: "DeepSeek", Models: Models{"deepseek-"}, UniqueCallIDs: true,
		ReasoningField:        reasoningContent,
		ReasoningModels:       Models{"deepseek-reasoner", "deepseek-v4+", "deepseek-flash"},
		ReasoningOnEveryReply: Models{"deepseek-v4+", "deepseek-flash"},
		PlainToolNames:        true, UniqueToolNames: true, Schemas: &objectSchemas,
	}
	// Sources of SystemFirst: RunanywhereAI/wally#77; lmstudio-ai/lmstudio-bug-tracker#2298.
	qwenDemands = Demands{Maker: "Qwen", Models: Models{"qwen"}, JSONArguments: true, SystemFirst: Models{"qwen3.5+"}}
	groqDemands = Demands{Maker: "Groq", RefusedField: reasoningContent}
	// Mistral's validator, in mistral-common, wants this of an id for the tokenizers before version 13.
	mistralDemands = Demands{
		Maker: "Mistral", Models: Models{"mistral-", "ministral-", "magistral-", "codestral-", "devstral-"},
		CallIDLength: 9, NoEmptyMessage: true, NoUserAfterResult: true,
	}
	anthropicDemands = Demands{
		Maker:        "Anthropic",
		PlainCallIDs: true, UniqueCallIDs: true, NoEmptyMessage: true, NoEmptyText: true, SignedReasoning: true,
		PlainToolNames: true, UniqueToolNames: true,
		Schemas: &anthropicSchemas, StrictSchemas: &anthropicStrictSchemas,
		// Source: anthropic-model-catalog.ts in @ai-sdk/anthropic 4.0.129.
		Settings: []RefusedSetting{{
			RefusesThinkingBudget,
			hasThinkingBudget,
			`a thinking budget, and needs {"type":"adaptive"}`,
		}, {
			Models{"claude-opus-4-5", "claude-sonnet-4-5", "claude-haiku-4-5", "claude-opus-4-1"},
			func(r *stream.Request) bool { return r.Reasoning == stream.ReasoningAdaptive },
			"adaptive thinking, and needs a budget",
		}, {
			Models{"claude-"},
			func(r *stream.Request) bool { return hasThinkingBudget(r) && changesTemperature(r) },
			"any temperature but 1 while thinking is on",
		}, {
			Models{"claude-"},
			func(r *stream.Request) bool { return hasThinkingBudget(r) && forcesCall(r) },
			"a tool_choice that forces a call while thinking is on",
		}},
	}
	// The length is that of toolUseId in AWS's API reference, whose pages differ on its characters.
	bedrockDemands = Demands{
		Maker: "Bedrock", MaxCallID: 64, NoEmptyMessage: true, NoEmptyText: true, PlainToolNames: true,
	}
	geminiDemands = Demands{
		Maker: "Gemini", Models: Models{"gemini-"}, UniqueToolNames: true,
		SignedCalls:       Models{"gemini-3+"},
		StandInSignatures: []string{"skip_thought_signature_validator", "context_engineering_is_the_way_to_go"},
	}
)

func forcesCall(r *stream.Request) bool { return r.ToolChoice == stream.ToolsRequired }

func changesTemperature(r *stream.Request) bool { return r.Temperature != nil && *r.Temperature != 1 }

func hasThinkingBudget(r *stream.Request) bool {
	return r.Settings.Get("thinking").Value().Get("type").Is("enabled")
}

// DemandsOfModel returns the demands of the provider that makes a model, or none. In a dialect that is not
// the provider's own, they are only those that do not depend on the dialect.
func DemandsOfModel(model string, dialect stream.Dialect) Demands {
	maker := best(dialect, func(p *Provider) bool { return p.History.Models.Has(model) })
	switch {
	case maker == nil:
		return Demands{}
	case maker.Dialect == dialect:
		return maker.History
	}
	return Demands{Maker: maker.History.Maker, SystemFirst: maker.History.SystemFirst, Schemas: maker.History.Schemas}
}

// Topics says in a few words each what the demands are about, for one model.
func (d *Demands) Topics(model string) []string {
	var topics []string
	add := func(topic string, isDemanded bool) {
		if isDemanded {
			topics = append(topics, topic)
		}
	}
	add("call ids", d.MaxCallID > 0 || d.CallIDLength > 0 || d.PlainCallIDs || d.UniqueCallIDs)
	add("arguments", d.JSONArguments)
	add("empty messages", d.NoEmptyMessage || d.NoEmptyText)
	add("the order of messages", d.SystemFirst.Has(model) || d.NoUserAfterResult)
	add("reasoning", d.ReasoningField != "" || d.RefusedField != "" || d.LinkedReasoning)
	add("signatures", d.SignedReasoning || d.SignedCalls.Has(model))
	add("tool names", d.PlainToolNames || d.UniqueToolNames)
	add("limits on schemas", d.Schemas != nil)
	add("options", slices.ContainsFunc(d.Settings, func(s RefusedSetting) bool { return s.Models.Has(model) }))
	return topics
}
