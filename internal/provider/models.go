package provider

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Models is a set of models, given by patterns. A pattern is how a name begins. One that ends in a version and a plus
// sign, such as "kimi-k2.5+", stands for a family from that version on, so that it does not go stale.
type Models []string

// everyModel holds for a demand that a server has just made, whatever it calls the model.
var everyModel = Models{""}

// Has reports whether a model is in the set. A gateway may put the maker before the name,
// as in google/gemini-3-pro or us.anthropic.claude-opus-4-7-v1.
func (m Models) Has(model string) bool {
	name := ownName(model)
	return slices.ContainsFunc(m, func(pattern string) bool {
		pattern, isOpenEnded := strings.CutSuffix(pattern, "+")
		if !isOpenEnded {
			return strings.HasPrefix(name, pattern)
		}
		family := strings.TrimRight(pattern, digits+".")
		rest, isOfFamily := strings.CutPrefix(name, family)
		return isOfFamily && readVersion(rest).compare(readVersion(pattern[len(family):])) >= 0
	})
}

const digits = "0123456789"

func ownName(model string) string {
	name := strings.ToLower(model[strings.LastIndexByte(model, '/')+1:])
	for {
		maker, rest, hasDot := strings.Cut(name, ".")
		if !hasDot || strings.ContainsAny(maker, digits) {
			return name
		}
		name = rest
	}
}

type version struct{ major, minor int }

func (v version) compare(other version) int {
	return cmp.Or(v.major-other.major, v.minor-other.minor)
}

// readVersion reads the start of a text such as "5.6-sol" or "4-7". A date or a size after a dash, as in
// "4-20250514" or "3-8b", is no minor version.
func readVersion(text string) version {
	major, rest := cutNumber(text)
	if rest == "" || (rest[0] != '.' && rest[0] != '-') {
		return version{major, 0}
	}
	minor, after := cutNumber(rest[1:])
	isOneDigit := len(rest)-len(after) == len("-7")
	endsThere := after == "" || strings.ContainsAny(after[:1], "-@[")
	if rest[0] == '-' && !(isOneDigit && endsThere) {
		return version{major, 0}
	}
	return version{major, minor}
}

func cutNumber(text string) (number int, rest string) {
	rest = strings.TrimLeft(text, digits)
	number, _ = strconv.Atoi(text[:len(text)-len(rest)]) // no digits give 0
	return number, rest
}

// RefusesThinkingBudget holds the Claude models that take only adaptive thinking.
// Source: anthropic-model-catalog.ts in @ai-sdk/anthropic 4.0.129.
var RefusesThinkingBudget = Models{"claude-opus-4.7+", "claude-sonnet-5+", "claude-haiku-5+", "claude-fable-5+"}

// IsMultimodalQwen reports whether DashScope serves a model at multimodal-generation, and not at text-generation.
// Sources: agentscope-ai/agentscope#1295, and agentscope-ai/agentscope-java#1105, #1459 and #2550.
func IsMultimodalQwen(model string) bool {
	multimodal := Models{"qwen3.5+", "qvq"}
	textOnly := Models{"qwen3.6-max", "qwen3.7-max"}
	isVision := slices.Contains(strings.Split(ownName(model), "-"), "vl")
	return isVision || (multimodal.Has(model) && !textOnly.Has(model))
}
