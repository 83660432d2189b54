package validate

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

var leakRules = []*stream.Rule{toolMarkup, thinkTags, stopToken, reasoningInContent, errorAsContent}

var toolMarkup = &stream.Rule{
	ID:       "leak-tool-markup",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "The model's markup for a tool call is in the text",
	Advice: "Give the server the tool-call parser that fits this model (in vLLM, --tool-call-parser). " +
		"Until then the user sees the markup, and the tool may never run.",
	Basis: "The chat templates of Qwen, Kimi, DeepSeek, GLM, Llama, Gemma, Mistral and gpt-oss. " +
		"Markup in code or in quotes is not counted",
}

var thinkTags = &stream.Rule{
	ID:       "leak-think-tags",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "The model's markup for reasoning is in the text",
	Advice: "Turn on the server's reasoning parser for this model (in vLLM, --reasoning-parser). " +
		"Until then clients show the reasoning as part of the answer.",
	Basis:       "The chat templates of reasoning models. Tags in code or in quotes are not counted",
	ExplainedBy: []*stream.Rule{toolMarkup},
}

var stopToken = &stream.Rule{
	ID:       "leak-stop-token",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "The token that ends the model's turn is in the text",
	Advice: "Check that the server uses this model's own chat template, and lists the token as an end of sequence. " +
		"Until then the user sees it, and the model may go on to invent further turns.",
	Basis:       "The chat templates of open models. Tokens in code, in quotes or inside a sentence are not counted",
	ExplainedBy: []*stream.Rule{toolMarkup},
}

var reasoningInContent = &stream.Rule{
	ID:       "leak-reasoning",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "The same text is sent both as reasoning and as the answer",
	Advice: "Send each piece of text once, as one or the other; a gateway's option to merge reasoning may be on. " +
		"Until then the user reads the text twice.",
	Basis:       "The answer begins with all of the reasoning, or events carry the same piece as both",
	ExplainedBy: []*stream.Rule{thinkTags},
}

var errorAsContent = &stream.Rule{
	ID:       "leak-error",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "An error message is sent as part of the answer",
	Advice: "Make the gateway send failures as error events. " +
		"Until then clients take a failed answer for a good one, and do not retry.",
	Basis: "The last piece of text has the form of an error message, and came in one event",
}

// checkMarkup looks for a chat template's marks in the reasoning or the content.
func (r *review) checkMarkup(kind stream.DeltaKind, text *stream.Text) {
	marks := firstMarks(text.Bytes())
	channel := bareChannelName(text.Bytes())
	if marks[channel.kind].kind == noMark {
		marks[channel.kind] = channel
	}
	rules := [markKinds]*stream.Rule{callMark: toolMarkup, thinkMark: thinkTags, stopMark: stopToken}
	for _, found := range marks {
		if found.kind != noMark && !r.isWanted(found) {
			r.flagText(rules[found.kind], text, found.offset, "the "+kind.String()+" holds the markup "+found.text)
		}
	}
}

// isWanted reports whether an everyday tag is there by design: the dialect's models write it, or the prompt names it.
func (r *review) isWanted(tag mark) bool {
	if !tag.ordinary || tag.kind != thinkMark {
		return false
	}
	if r.dialect.ThinksInText || thinksInText(r.Model) {
		return true
	}
	name := strings.Trim(tag.text, "</>")
	request := r.Exchange.RequestBody
	return bytes.Contains(request, []byte(name+">")) || bytes.Contains(request, []byte(name+`\u003e`))
}

// thinksInText reports whether a model writes tags around its reasoning by design, whatever gateway it is behind.
func thinksInText(model string) bool {
	isNamed := func(family string) bool { return strings.Contains(strings.ToLower(model), family) }
	return slices.ContainsFunc(dialect.All(), func(d *assemble.Dialect) bool {
		return slices.ContainsFunc(d.ThinkingModels, isNamed)
	})
}

// checkCallMarkup looks for what a server's parser has left in a call, by cutting it in the wrong place.
func (r *review) checkCallMarkup(call *stream.Call) {
	if found := markInName(call.Name); found != "" {
		f := nameInvalid.At(call.Position, "the tool's name "+excerpt.Quote(call.Name)+" holds the markup "+found)
		f.Severity = stream.SeverityError
		r.add(f)
	} else if strings.ContainsAny(call.Name, " \t\r\n\"'<>(){}[]") {
		r.flag(nameInvalid, call.Position, excerpt.Quote(call.Name)+" cannot be the name of a tool")
	}

	arguments := call.Arguments.Bytes()
	mayHoldTag := bytes.Contains(arguments, []byte(`>"`)) || bytes.Contains(arguments, []byte(`\u003e"`))
	if call.FreeText || !mayHoldTag {
		return
	}
	for argument := range payload.JSON(arguments).Value().Children() {
		if found := trailingCallMark(argument.Bytes()); argument.Kind() == payload.String && found != "" {
			message := "the argument " + excerpt.Quote(argument.Name()) + " ends in the markup " + found
			r.flagText(toolMarkup, &call.Arguments, argument.Offset(), message)
		}
	}
}

// markInName returns the markup in a tool's name, where any special token is out of place.
func markInName(name string) string {
	if !strings.ContainsAny(name, "<[◁") {
		return bareChannelName([]byte(name)).text
	}
	for at := range name {
		found := markAt([]byte(name[at:min(len(name), at+maxMarkBytes)]))
		if found.kind != noMark || strings.HasPrefix(found.text, "<|") {
			return found.text
		}
	}
	return ""
}

// trailingCallMark returns the markup that ends an argument's value, if it is the value's only markup.
// A value with more of it is likely a file about markup, which an agent is writing.
func trailingCallMark(value []byte) string {
	found := firstMarks(value)[callMark]
	if found.kind == noMark || found.offset+len(found.text) < len(value) || found.offset == 0 {
		return ""
	}
	return found.text
}

// checkBareCall finds a tool call that a server has passed on as the model wrote it: JSON with no markup.
func (r *review) checkBareCall(c *stream.Choice) {
	couldCall := r.request == nil || (len(r.request.Tools) > 0 && !r.request.WantsJSON)
	if len(c.Calls) == 0 && couldCall && isBareCall(c.Content.Bytes()) {
		r.flagText(toolMarkup, &c.Content, 0, "the content is a tool call, written out as JSON")
	}
}

func isBareCall(text []byte) bool {
	text = bytes.TrimSpace(text)
	if !bytes.HasPrefix(text, []byte("{")) && !bytes.HasPrefix(text, []byte("[")) {
		return false
	}
	call := payload.JSON(text).Value()
	if call.Kind() == payload.Array {
		call = call.First()
	}
	const maxFields = 3 // the name, the arguments, and a type or an id
	arguments := call.Get("arguments").Or(call.Get("parameters"))
	return call.Len() <= maxFields && call.Get("name").Kind() == payload.String && arguments.Kind() == payload.Object
}

// minCopied is how many bytes reasoning must have before an answer that begins with it is no coincidence.
const minCopied = 20

func (r *review) checkReasoningInContent(c *stream.Choice) {
	if c.Reasoning.Len() == 0 || c.Content.Len() == 0 {
		return
	}
	reasoning := bytes.TrimSpace(c.Reasoning.Bytes())
	if len(reasoning) >= minCopied && bytes.HasPrefix(bytes.TrimSpace(c.Content.Bytes()), reasoning) {
		r.flagText(reasoningInContent, &c.Content, 0, "the content begins with a copy of the reasoning")
		return
	}
	if offset, found := mirroredPieces(&c.Reasoning, &c.Content); found {
		r.flagText(reasoningInContent, &c.Content, offset, "events carry the same text as reasoning and as content")
	}
}

// mirroredPieces reports whether two or more events added the same piece to both texts,
// and where the first is in the content. One such event may be chance, where reasoning turns into the answer.
func mirroredPieces(reasoning, content *stream.Text) (offset int, found bool) {
	if reasoning.Holding(reasoning.Len()).EventIndex <= content.Holding(0).EventIndex {
		return 0, false
	}
	reasoningByEvent := map[int][]byte{}
	for piece, text := range reasoning.Pieces() {
		reasoningByEvent[piece.EventIndex] = text
	}
	first := -1
	for piece, text := range content.Pieces() {
		if !bytes.Equal(text, reasoningByEvent[piece.EventIndex]) || len(bytes.TrimSpace(text)) == 0 {
			continue
		}
		if first >= 0 {
			return first, true
		}
		first = piece.Start
	}
	return 0, false
}

// A model writes about errors too, but token by token and in prose. A gateway writes its message
// in one last piece: in brackets, as JSON, or after a label and in the words of a failed request.
var (
	bracketedError = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)^[\s*_>]*\[(?:[\w-]+ ){0,2}\w*error(?: \d{3})?:.+\][\s*_]*$`)
	})
	labelledError = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)^[^\pL\d"{]*(?:[\w.-]+ ){0,2}[\w.]*error(?: [\w-]+){0,2}[*_]*[:\]]` +
			`.*\b(?:upstream|gateway|proxy|provider|time[d ]*out|connection|rate.?limit|overloaded|quota|` +
			`unavailable|stream|status|EOF|ECONN\w+|API|[45]\d\d)`)
	})
)

const maxErrorBytes = 1000

func (r *review) checkErrorAsContent(c *stream.Choice) {
	if c.Content.Len() == 0 || r.Error != nil {
		return
	}
	last := c.Content.Holding(c.Content.Len())
	text := c.Content.Bytes()[last.Start:]
	mentionsError := bytes.Contains(text, []byte("rror")) || bytes.Contains(text, []byte("RROR"))
	if !mentionsError || len(text) > maxErrorBytes {
		return
	}
	isError := bracketedError().Match(text) || labelledError().Match(text) || isErrorObject(text)
	if isError && !isCited(c.Content.Bytes(), last.Start, last.End) {
		message := "the content ends in what looks like a gateway's error: " + excerpt.Quote(bytes.TrimSpace(text))
		r.flag(errorAsContent, last.Position, message)
	}
}

// isErrorObject reports whether text is an API's error. A model that is asked for JSON
// may answer {"error": "not found"}, but it does not add a type or a code.
func isErrorObject(text []byte) bool {
	v := payload.JSON(bytes.TrimSpace(text)).Value()
	if !provider.IsError(v) {
		return false
	}
	failure := provider.ReadError(v)
	return failure.Type != "" || failure.Code != ""
}
