package provider

import "strings"

// Demands is what a provider demands of the earlier turns in a request, beyond the shape of its
// dialect. Each one rests on reports of the provider's 400, and may change with the model.
type Demands struct {
	// Maker is the provider's name in a sentence. It is "" for a provider with no known demands.
	Maker string
	// Models lists how the names of the provider's own models begin. It serves a request whose
	// server is not known.
	Models []string

	LongestCallID  int
	PlainCallIDs   bool // an id has only letters, digits, _ and -
	UniqueCallIDs  bool // no two calls of a request share an id, even in different turns
	JSONArguments  bool // a call's arguments parse as JSON
	NoEmptyMessage bool // an assistant's message has something in it
	NoEmptyText    bool // no block of text is empty

	// ReasoningMember must hold the reasoning on each message with calls, if the model reasons.
	ReasoningMember string
	// RefusedMember holds reasoning that must not be sent back.
	RefusedMember string
	// SignedReasoning says that reasoning comes back unchanged and with its signature, and that with
	// reasoning on, the turn whose calls are being answered starts with it.
	SignedReasoning bool
	// SignedCallsFrom lists how the names of the models begin that want a signature on the first
	// call of each step in the current turn.
	SignedCallsFrom []string
}

var (
	openAIDemands = Demands{Maker: "OpenAI", Models: []string{"gpt-4", "gpt-5", "o1", "o3", "o4"}, LongestCallID: 40}
	// The Responses API takes longer ids than chat does.
	responsesDemands = Demands{Maker: "OpenAI", LongestCallID: 64}
	kimiDemands      = Demands{
		Maker: "Kimi", Models: []string{"kimi-", "moonshot-"},
		ReasoningMember: "reasoning_content", NoEmptyMessage: true,
	}
	deepSeekDemands = Demands{
		Maker: "DeepSeek", Models: []string{"deepseek-"},
		ReasoningMember: "reasoning_content", UniqueCallIDs: true,
	}
	qwenDemands      = Demands{Maker: "Qwen", Models: []string{"qwen"}, JSONArguments: true}
	groqDemands      = Demands{Maker: "Groq", RefusedMember: "reasoning_content"}
	mistralDemands   = Demands{Maker: "Mistral", NoEmptyMessage: true}
	anthropicDemands = Demands{
		Maker:        "Anthropic",
		PlainCallIDs: true, UniqueCallIDs: true, NoEmptyMessage: true, NoEmptyText: true, SignedReasoning: true,
	}
	geminiDemands = Demands{
		Maker: "Gemini", Models: []string{"gemini-"},
		SignedCallsFrom: []string{"gemini-3"},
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
		&mistralDemands, &anthropicDemands, &geminiDemands,
	}
	for _, demands := range all {
		if NameBegins(model, demands.Models) {
			return *demands
		}
	}
	return Demands{}
}
