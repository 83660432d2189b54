package provider

import (
	"slices"
	"strings"
)

// Demands is what a provider demands of the earlier turns in a request, beyond the shape of its
// dialect. Each one rests on reports of the provider's 400, and may change with the model.
type Demands struct {
	// Maker is the provider's name in a sentence. It is "" for a provider with no known demands.
	Maker string
	// Models lists how the names of the provider's own models begin. It serves a request whose
	// server is not known.
	Models []string

	LongestCallID  int
	CallIDLength   int  // an id has just so many characters, all letters and digits
	PlainCallIDs   bool // an id has only letters, digits, _ and -
	UniqueCallIDs  bool // no two calls of a request share an id, even in different turns
	JSONArguments  bool // a call's arguments parse as JSON
	NoEmptyMessage bool // an assistant's message has something in it
	NoEmptyText    bool // no block of text is empty

	// ReasoningMember must hold the reasoning on each message with calls, if the model reasons.
	ReasoningMember string
	// ReasoningModels lists how the names of the models begin that reason unless they are told not to.
	ReasoningModels []string
	// RefusedMember holds reasoning that must not be sent back.
	RefusedMember string
	// SignedReasoning says that reasoning comes back unchanged and with its signature, and that with
	// reasoning on, the turn whose calls are being answered starts with it.
	SignedReasoning bool
	// LinkedReasoning says that a stored item which followed reasoning comes back only with that reasoning.
	LinkedReasoning bool
	// SignedCallsFrom lists how the names of the models begin that want a signature on the first
	// call of each step in the current turn.
	SignedCallsFrom []string
	// StandInSignatures are those that the provider documents for a call which has none.
	StandInSignatures []string
}

var (
	openAIDemands = Demands{Maker: "OpenAI", Models: []string{"gpt-4", "gpt-5", "o1", "o3", "o4"}, LongestCallID: 40}
	// The Responses API takes longer ids than chat does.
	responsesDemands = Demands{Maker: "OpenAI", LongestCallID: 64, LinkedReasoning: true}
	kimiDemands      = Demands{
		Maker: "Kimi", Models: []string{"kimi-", "moonshot-"},
		ReasoningMember: "reasoning_content", NoEmptyMessage: true,
		ReasoningModels: []string{"kimi-k2-thinking", "kimi-k2.5", "kimi-k2.6"},
	}
	deepSeekDemands = Demands{
		Maker: "DeepSeek", Models: []string{"deepseek-"},
		ReasoningMember: "reasoning_content", UniqueCallIDs: true,
		ReasoningModels: []string{"deepseek-reasoner", "deepseek-v4"},
	}
	qwenDemands = Demands{Maker: "Qwen", Models: []string{"qwen"}, JSONArguments: true}
	groqDemands = Demands{Maker: "Groq", RefusedMember: "reasoning_content"}
	// Mistral's validator, in mistral-common, wants this of an id for the tokenizers before version 13.
	mistralDemands   = Demands{Maker: "Mistral", CallIDLength: 9, NoEmptyMessage: true}
	anthropicDemands = Demands{
		Maker:        "Anthropic",
		PlainCallIDs: true, UniqueCallIDs: true, NoEmptyMessage: true, NoEmptyText: true, SignedReasoning: true,
	}
	// The length is that of toolUseId in AWS's API reference, whose pages differ on its characters.
	bedrockDemands = Demands{Maker: "Bedrock", LongestCallID: 64, NoEmptyMessage: true, NoEmptyText: true}
	geminiDemands  = Demands{
		Maker: "Gemini", Models: []string{"gemini-"},
		SignedCallsFrom:   []string{"gemini-3"},
		StandInSignatures: []string{"skip_thought_signature_validator", "context_engineering_is_the_way_to_go"},
	}
)

// NameBegins reports whether a model's name begins with one of the prefixes. A gateway may put the
// maker before the name, as in google/gemini-3-pro.
func NameBegins(model string, prefixes []string) bool {
	name := strings.ToLower(model[strings.LastIndexByte(model, '/')+1:])
	for _, prefix := range prefixes {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// DemandsOfModel returns the demands of the provider that makes a model, or none.
func DemandsOfModel(model string) Demands {
	all := [...]*Demands{
		&openAIDemands, &responsesDemands, &kimiDemands, &deepSeekDemands, &qwenDemands, &groqDemands,
		&mistralDemands, &anthropicDemands, &bedrockDemands, &geminiDemands,
	}
	for _, demands := range all {
		if NameBegins(model, demands.Models) {
			return *demands
		}
	}
	return Demands{}
}

// DemandsInError returns the demands that a refusal's own words show. A gateway passes on the words of
// the provider behind it, which nothing else may name.
func DemandsInError(message string) Demands {
	message = strings.ToLower(message)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
	}
	demands := Demands{
		Maker:           "this server",
		PlainCallIDs:    says("should match pattern"),
		UniqueCallIDs:   says("must be unique", "duplicate value"),
		JSONArguments:   says("arguments") && says("json"),
		NoEmptyMessage:  says("must not be empty", "must have non-empty content", "either content or tool_calls"),
		NoEmptyText:     says("must be non-empty", "is blank"),
		SignedReasoning: says("`thinking`", "thinking.signature"),
	}
	if says("maximum length 40") {
		demands.LongestCallID = openAIDemands.LongestCallID
	}
	if says("with a length of 9") {
		demands.CallIDLength = mistralDemands.CallIDLength
	}
	if says("thought_signature", "thought signature") {
		demands.SignedCallsFrom = everyModel()
	}
	switch {
	case !says("reasoning_content"):
	case says("unsupported", "not permitted", "not allowed", "unknown", "unrecognized"):
		demands.RefusedMember = "reasoning_content"
	default:
		demands.ReasoningMember = "reasoning_content"
		demands.ReasoningModels = everyModel()
	}
	return demands
}

// everyModel returns the prefix that every name has.
func everyModel() []string { return []string{""} }
