package provider

import (
	"cmp"
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A Refusal is a cause for which providers refuse a request, with the words in which they say so.
type Refusal struct {
	Rule  string // the id of the rule that the request breaks, or "" if the words do not settle that
	Cause string // a whole clause
	Words []string
	// Demands is what the words show the server to demand. A gateway passes on the words of the provider behind it,
	// which nothing else may name.
	Demands Demands

	phrases [][]string // of each wording, as they are compared
}

// NamesRule reports whether the words settle the cause. The refusal may be nil.
func (r *Refusal) NamesRule() bool { return r != nil && r.Rule != "" }

//go:embed refusals.txt
var refusalTable string

// shownDemands defines the demands that the table names.
var shownDemands = map[string]Demands{
	"call-ids-up-to-40":       {MaxCallID: 40},
	"call-ids-up-to-64":       {MaxCallID: 64},
	"plain-call-ids":          {PlainCallIDs: true},
	"unique-call-ids":         {UniqueCallIDs: true},
	"nine-character-call-ids": {CallIDLength: 9},
	"json-arguments":          {JSONArguments: true},
	"no-reasoning-field":      {RefusedField: reasoningContent},
	"reasoning-with-calls":    {ReasoningField: reasoningContent, ReasoningModels: everyModel},
	"reasoning-on-every-reply": {
		ReasoningField: reasoningContent, ReasoningModels: everyModel, ReasoningOnEveryReply: everyModel,
	},
	"signed-reasoning":     {SignedReasoning: true},
	"linked-reasoning":     {LinkedReasoning: true},
	"signed-calls":         {SignedCalls: everyModel},
	"no-empty-text":        {NoEmptyText: true},
	"no-empty-message":     {NoEmptyMessage: true},
	"system-first":         {SystemFirst: everyModel},
	"alternating":          {Alternating: true},
	"no-prefill":           {NoPrefill: true},
	"no-user-after-result": {NoUserAfterResult: true},
	"plain-tool-names":     {PlainToolNames: true},
	"unique-tool-names":    {UniqueToolNames: true},
	"object-schemas":       {Schemas: &objectSchemas},
	"kimi-schemas":         {Schemas: &kimiSchemas},
	"openai-schemas":       {Schemas: &openAISchemas, StrictSchemas: &openAIStrictSchemas},
	"anthropic-schemas":    {Schemas: &anthropicSchemas, StrictSchemas: &anthropicStrictSchemas},
}

// Refusals lists all that are known, in the order in which they are tried. They must not be changed.
var Refusals = sync.OnceValue(func() []*Refusal {
	var refusals []*Refusal
	for line := range strings.Lines(refusalTable) {
		text, _, _ := strings.Cut(line, "#")
		text = strings.TrimSpace(text)
		switch {
		case text == "":
		case line[0] == ' ':
			refusals[len(refusals)-1].addWording(text)
		default:
			refusals = append(refusals, readHeading(text))
		}
	}
	return refusals
})

func readHeading(text string) *Refusal {
	names, cause, _ := strings.Cut(text, ":")
	rule, demand, hasDemand := strings.Cut(names, " ")
	demands, isDefined := shownDemands[demand]
	if hasDemand && !isDefined {
		panic("provider: refusals.txt names the undefined demand " + demand)
	}
	return &Refusal{Rule: strings.TrimPrefix(rule, "-"), Cause: strings.TrimSpace(cause), Demands: demands}
}

func (r *Refusal) addWording(words string) {
	var phrases []string
	for phrase := range strings.SplitSeq(words, "…") {
		phrases = append(phrases, lettersAndDigits(phrase))
	}
	r.Words = append(r.Words, words)
	r.phrases = append(r.phrases, phrases)
}

// maxRefusalText bounds the search of a text. Some errors go on to quote the whole request.
const maxRefusalText = 8 << 10

var (
	// escape matches what an encoder writes for a quote, a line break or a colour, and would be taken for letters.
	escape = regexp.MustCompile(`\\+(u00[0-9a-fA-F]{2}|[nrt])|&(#x?[0-9a-f]+|quot|apos);|\x1b\[[0-9;]*m`)
	// index matches an index in a path, or the letter that people write for one.
	index = regexp.MustCompile(`\[(\d+|[NXin])\]|\.(\d+|N)\b`)
)

// RefusalOf returns the refusal that an error stands for, or nil. Some servers give the reason as the param or code.
func RefusalOf(failure *stream.Error) *Refusal {
	return cmp.Or(refusalIn(failure.Message), refusalIn(failure.Param+" "+failure.Code))
}

// refusalIn returns the first refusal whose words a text has, or nil.
func refusalIn(text string) *Refusal {
	text = escape.ReplaceAllString(text[:min(len(text), maxRefusalText)], " ")
	plain := lettersAndDigits(index.ReplaceAllString(text, "0"))
	for _, refusal := range Refusals() {
		if slices.ContainsFunc(refusal.phrases, func(phrases []string) bool { return hasInOrder(plain, phrases) }) {
			return refusal
		}
	}
	return nil
}

// IsKnownRefusal reports whether a text has the words of a known refusal, however it was quoted or wrapped.
func IsKnownRefusal(text string) bool {
	return refusalIn(text).NamesRule()
}

// lettersAndDigits drops what SDKs and terminals change: quotes, case, and the breaks and borders of lines.
func lettersAndDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// hasInOrder reports whether a text has the phrases in order, each soon after the one before.
func hasInOrder(text string, phrases []string) bool {
	const maxGap = 400
	for {
		_, after, found := strings.Cut(text, phrases[0])
		if !found || len(phrases) == 1 {
			return found
		}
		if hasInOrder(after[:min(len(after), maxGap)], phrases[1:]) {
			return true
		}
		text = after
	}
}
