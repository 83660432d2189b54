package validate

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
)

// A markKind says what a chat template uses a mark for.
type markKind int

const (
	noMark    markKind = iota
	callMark           // frames a tool call or a channel
	thinkMark          // frames reasoning
	stopMark           // ends a turn, or begins the next
	markKinds
)

// A mark is a chat template's token in a text.
type mark struct {
	kind   markKind
	text   string
	offset int
	// ordinary says that it is also an everyday tag, which a prompt may ask for.
	ordinary bool
}

// maxMarkBytes bounds the search for a mark's closing bracket.
const maxMarkBytes = 48

// tokenKind classifies a special token, such as <|im_end|>, by the name between its bars.
// Not every such name is a leak: prompts ask for citations such as <|file-12|>, and GLM marks its final answer with
// <|begin_of_box|> by design.
func tokenKind(name string) markKind {
	name = strings.ToLower(strings.ReplaceAll(name, "▁", "_"))
	switch name {
	case "im_end", "im_start", "im_sep", "im_middle", "im_user", "im_assistant", "im_system",
		"endoftext", "end_of_text", "begin_of_text", "startoftext", "end_of_sentence", "begin_of_sentence",
		"eot", "eot_id", "eom", "eom_id", "eos", "end", "return", "start_header_id", "end_header_id",
		"header_start", "header_end", "turn", "end_of_turn", "endofturn", "end_of_turn_token", "start_of_turn_token",
		"chatbot_token", "role_end", "user", "assistant", "system", "observation",
		"start_response", "end_response", "start_text", "end_text":
		return stopMark
	case "think", "thinking", "start_thinking", "end_thinking", "begin_of_thought", "end_of_thought",
		"end_of_thinking", "begin_of_solution", "end_of_solution", "inner_prefix", "inner_suffix":
		return thinkMark
	case "channel", "message", "constrain", "call", "start", "recipient", "python_tag", "python_start", "python_end",
		"action_start", "action_end", "plugin", "start_action", "end_action", "dsml", `"`:
		return callMark
	}
	if strings.HasPrefix(name, "tool_") || strings.HasPrefix(name, "tools_") || strings.HasPrefix(name, "function_") {
		return callMark
	}
	return noMark
}

// tagKind classifies an XML-like tag by its name.
func tagKind(name string) (kind markKind, ordinary bool) {
	switch name {
	case "tool_call", "tool_calls", "tool_response", "toolcall", "TOOLCALL", "function_calls", "arg_key", "arg_value",
		"minimax:tool_call", "seed:tool_call", "longcat_tool_call", "start_function_call", "end_function_call":
		return callMark, false
	case "think", "seed:think", "mm:think", "longcat_think":
		return thinkMark, false
	case "thought", "thinking", "reasoning":
		return thinkMark, true
	case "function", "parameter", "invoke":
		return callMark, true
	case "end_of_turn", "start_of_turn", "eos", "seed:eos":
		return stopMark, false
	case "s":
		return stopMark, true
	}
	return noMark, false
}

// fixedMarks are the marks that have no family. One that ends in "=" goes on with a name.
var fixedMarks = [...]mark{
	{kind: callMark, text: "<function="},
	{kind: callMark, text: "<parameter="},
	{kind: callMark, text: "<invoke name="},
	{kind: callMark, text: "[TOOL_CALLS]"},
	{kind: callMark, text: "[TOOL_REQUEST]"},
	{kind: callMark, text: "[END_TOOL_REQUEST]"},
	{kind: thinkMark, text: "[THINK]"},
	{kind: thinkMark, text: "[/THINK]"},
	{kind: thinkMark, text: "◁think▷"},
	{kind: thinkMark, text: "◁/think▷"},
	{kind: thinkMark, text: "<|channel>"},
	{kind: thinkMark, text: "<channel|>"},
	{kind: stopMark, text: "[/INST]"},
	{kind: stopMark, text: "[e~["},
}

// markAt returns the mark that text begins with, if there is one.
func markAt(text []byte) mark {
	text = text[:min(len(text), maxMarkBytes)]
	closing := bytes.IndexByte(text, '>')
	for _, fixed := range fixedMarks {
		if !bytes.HasPrefix(text, []byte(fixed.text)) {
			continue
		}
		if strings.HasSuffix(fixed.text, "=") && closing > 0 {
			fixed.text = string(text[:closing+1])
		}
		return fixed
	}
	if text[0] != '<' {
		return mark{}
	}

	// A token may be cut short, or go on with attributes as DeepSeek's do, so its closing bracket is optional.
	whole := string(text)
	if closing > 0 {
		whole = whole[:closing+1]
	}
	inner := strings.TrimSuffix(strings.TrimPrefix(whole[1:], "/"), ">")
	inner = strings.ReplaceAll(inner, "｜", "|")
	if strings.HasPrefix(inner, "|") || strings.HasSuffix(inner, "|") {
		name, _, _ := strings.Cut(strings.TrimPrefix(inner, "|"), "|")
		return mark{kind: tokenKind(strings.TrimSpace(name)), text: strings.ToValidUTF8(whole, "")}
	}
	if closing < 0 {
		return mark{}
	}
	kind, ordinary := tagKind(inner)
	return mark{kind: kind, text: whole, ordinary: ordinary}
}

// firstMarks returns the first mark of each kind that is neither in code nor in quotes.
func firstMarks(text []byte) (first [markKinds]mark) {
	const triangle = "◁"
	if bytes.IndexByte(text, '<') < 0 && bytes.IndexByte(text, '[') < 0 && !bytes.Contains(text, []byte(triangle)) {
		return first
	}
	judged := map[string]bool{} // ordinary tags, of which only the first of a name can be out of place
	for start, end := range prose(text) {
		for at := start; at < end; at++ {
			if text[at] != '<' && text[at] != '[' && text[at] != triangle[0] {
				continue
			}
			found := markAt(text[at:])
			found.offset = at
			if found.kind == noMark || first[found.kind].kind != noMark || isQuoted(text, at, at+len(found.text)) {
				continue
			}
			if found.kind == stopMark && isInSentence(text, at, at+len(found.text)) {
				continue
			}
			if found.ordinary {
				isFirst := !judged[found.text]
				judged[found.text] = true
				if !isFirst || !isOutOfPlace(found, text) {
					continue
				}
			}
			first[found.kind] = found
		}
	}
	return first
}

// isOutOfPlace reports whether an everyday tag stands where only a template would put it:
// it closes what nothing opened, or it opens the text with reasoning.
func isOutOfPlace(tag mark, text []byte) bool {
	before := text[:tag.offset]
	name, closes := strings.CutPrefix(strings.TrimSuffix(tag.text, ">"), "</")
	if closes {
		return !bytes.Contains(before, []byte("<"+name))
	}
	return tag.kind == thinkMark && len(bytes.TrimSpace(before)) == 0
}

// When a server drops gpt-oss's special tokens and does not parse its channels, their names run into the text.
var (
	bareCallChannel = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:assistant)?(?:commentary|analysis) ?to=functions\.[\w-]+`)
	})
	bareAnalysisChannel = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*analysis(?:We|The|They|User|I|Need|Let|Okay|First)\b`)
	})
)

// bareChannelName returns the first of gpt-oss's channel names that has run into the text, if there is one.
func bareChannelName(text []byte) mark {
	if bytes.Contains(text, []byte("=functions.")) {
		span := bareCallChannel().FindIndex(text)
		if span != nil && !isCited(text, span[0], span[1]) {
			return mark{kind: callMark, text: string(text[span[0]:span[1]]), offset: span[0]}
		}
	}
	if bytes.Contains(text, []byte("assistant")) {
		for _, joined := range [...]string{"assistantfinal", "assistantanalysis", "assistantcommentary"} {
			at := bytes.Index(text, []byte(joined))
			if at >= 0 && !isCited(text, at, at+len(joined)) {
				return mark{kind: thinkMark, text: joined, offset: at}
			}
		}
	}
	if bytes.HasPrefix(text, []byte("analysis")) && bareAnalysisChannel().Match(text) {
		return mark{kind: thinkMark, text: "analysis"}
	}
	return mark{}
}
