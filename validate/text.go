package validate

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

var textRules = []*stream.Rule{toolMarkup, thinkTags, replacementCharacter, repetition}

var toolMarkup = &stream.Rule{
	ID: "leak-tool-markup", Severity: stream.SeverityWarning, Blame: stream.Server,
	Summary: "The model's own markup is in the text",
	Advice:  "The user sees it, and the tool never runs. The server's parser does not fit this model: in vLLM, look at --tool-call-parser. Markup inside code or quotes is not counted.",
	Basis:   "The chat templates of Qwen, Kimi, DeepSeek, GLM, Llama, Mistral and gpt-oss",
}

var thinkTags = &stream.Rule{
	ID: "leak-think-tags", Severity: stream.SeverityWarning, Blame: stream.Server,
	Summary: "Think tags are in the text",
	Advice:  "Clients show the reasoning as the answer. Turn on the server's reasoning parser. Tags inside code or quotes are not counted.",
	Basis:   "The chat templates of reasoning models",
}

var replacementCharacter = &stream.Rule{
	ID: "text-broken-character", Severity: stream.SeverityWarning, Blame: stream.Server,
	Summary:     "The text holds U+FFFD",
	Advice:      "A character was lost, most often because each token or read was decoded by itself. Keep incomplete bytes for the next one.",
	Basis:       "Decoders put U+FFFD for bytes that are not UTF-8",
	ExplainedBy: []*stream.Rule{assemble.SurrogateLone, assemble.InvalidUTF8},
}

var repetition = &stream.Rule{
	ID: "text-loop", Severity: stream.SeverityWarning, Blame: stream.Model,
	Summary: "The model repeats itself",
	Advice:  "The stream is well formed, but the tokens are wasted. Look at the sampling settings and the chat template.",
	Basis:   "One piece of text 8 times over at the token limit or a cut, or for 1,000 bytes anywhere",
}

var (
	toolMarks = [...]string{"<tool_call>", "</tool_call>", "<tool_calls>", "<function=", "<parameter=", "<function_calls>", "<invoke name=",
		"<arg_key>", "<arg_value>", "<minimax:tool_call>", "<seed:tool_call>", "<｜", "</｜", "[TOOL_CALLS]", "[TOOL_REQUEST]"}
	thinkMarks = [...]string{"<think>", "</think>", "<seed:think>", "</seed:think>", "[THINK]", "[/THINK]", "◁think▷", "◁/think▷"}
)

func (r *review) checkText(c *stream.Choice) {
	for _, lane := range [...]struct {
		name string
		*stream.Text
	}{{"reasoning", &c.Reasoning}, {"content", &c.Content}} {
		if lane.Len() > 0 {
			r.checkMarkup(lane.name, lane.Text)
			r.checkCharacters(c, lane.name, lane.Text)
			r.checkLoop(c, lane.name, lane.Text)
		}
	}
	for _, call := range c.Calls {
		r.checkCharacters(c, "arguments", &call.Arguments)
		if c.Outcome == stream.HitLimit {
			r.checkLoop(c, "arguments", &call.Arguments)
		}
		if at, rule, mark := firstMarkup([]byte(call.Name)); at >= 0 {
			r.flag(rule, call.Position, "the tool's name "+excerpt.Quote(call.Name)+" holds the markup "+mark)
		} else if strings.ContainsAny(call.Name, " \t\r\n\"'<>(){}[]") {
			r.flag(nameInvalid, call.Position, excerpt.Quote(call.Name)+" cannot be the name of a tool")
		}
	}
	if len(c.Calls) == 0 && (r.request == nil || !r.request.wantsJSON && len(r.request.tools) > 0) && isBareCall(c.Content.Bytes()) {
		r.flagText(toolMarkup, &c.Content, 0, "the content is a tool call, written out as JSON")
	}
}

func isBareCall(text []byte) bool {
	if text = bytes.TrimSpace(text); len(text) == 0 || text[0] != '{' && text[0] != '[' {
		return false
	}
	v := payload.JSON(text).Value()
	if v.Kind() == payload.Array {
		v = v.First()
	}
	return v.Len() <= 3 && v.Get("name").Kind() == payload.String && v.Get("arguments").Or(v.Get("parameters")).Kind() == payload.Object
}

func (r *review) checkMarkup(name string, t *stream.Text) {
	if at, rule, mark := firstMarkup(t.Bytes()); at >= 0 {
		r.flagText(rule, t, at, "the "+name+" holds the markup "+mark)
	}
}

// firstMarkup finds tool markup that is not quoted or, failing that, a think tag.
func firstMarkup(text []byte) (at int, rule *stream.Rule, mark string) {
	at = -1
	if bytes.IndexByte(text, '<') < 0 && bytes.IndexByte(text, '[') < 0 && !bytes.Contains(text, []byte("◁")) {
		return at, nil, ""
	}
	fenced := false
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '`':
			ticks := text[i:][:len(text)-i-len(bytes.TrimLeft(text[i:], "`"))]
			rest := text[i+len(ticks):]
			if i += len(ticks) - 1; len(ticks) >= 3 {
				fenced = !fenced
			} else if end := bytes.IndexAny(rest, "`\n"); !fenced && end >= 0 && rest[end] == '`' {
				i += end + len(ticks)
			}
		case '<', '[', "◁"[0]:
			found, kind := markAt(text[i:])
			quoted := i > 0 && (text[i-1] == '"' || text[i-1] == '\'') && bytes.HasPrefix(text[i+len(found):], text[i-1:i])
			if found == "" || fenced || quoted {
				continue
			}
			if kind == toolMarkup {
				return i, kind, found
			}
			if at < 0 {
				at, rule, mark = i, kind, found
			}
		}
	}
	return at, rule, mark
}

func markAt(text []byte) (string, *stream.Rule) {
	const longestToken = 40
	start := text[:min(len(text), longestToken)]
	if end := bytes.IndexByte(start, '>') + 1; end > 4 && start[1] == '|' && start[end-2] == '|' && bytes.IndexByte(start[:end], ' ') < 0 {
		return string(start[:end]), toolMarkup // a special token, such as <|tool_call_begin|>
	}
	for _, mark := range toolMarks {
		if bytes.HasPrefix(start, []byte(mark)) {
			return string(start[:max(len(mark), bytes.IndexByte(start, '>')+1)]), toolMarkup
		}
	}
	for _, mark := range thinkMarks {
		if bytes.HasPrefix(start, []byte(mark)) {
			return mark, thinkTags
		}
	}
	return "", nil
}

func (r *review) checkCharacters(c *stream.Choice, name string, t *stream.Text) {
	const replacement = "\ufffd"
	at := bytes.Index(t.Bytes(), []byte(replacement))
	cutByLimit := at+len(replacement) == t.Len() && c.Outcome != stream.Stopped
	if at >= 0 && !cutByLimit {
		r.flagText(replacementCharacter, t, at, "a character of the "+name+" has been replaced by U+FFFD")
	}
}

const (
	longestUnit = 400
	loopRepeats = 8
	loopAtEnd   = 120  // bytes, where the model did not stop by itself
	loopInside  = 1000 // bytes, anywhere
)

func (r *review) checkLoop(c *stream.Choice, name string, t *stream.Text) {
	text, least := t.Bytes(), loopInside
	if c.Outcome != stream.Stopped && c.Outcome != stream.CalledTools {
		least = loopAtEnd
	}
	for end := len(text); end >= least; end, least = end-loopInside, loopInside {
		if start, unit := loopEndingAt(text[:end], least); unit > 0 {
			r.flagText(repetition, t, start+unit, fmt.Sprintf("the %s repeats %s at least %d times", name, excerpt.Quote(text[start:start+unit]), (end-start)/unit))
			return
		}
	}
}

// loopEndingAt finds the shortest unit that the end of text repeats for long enough.
func loopEndingAt(text []byte, least int) (start, unit int) {
	const probe = 16 // if the last bytes have not come shortly before, nothing repeats
	if !bytes.Contains(text[max(0, len(text)-probe-longestUnit):len(text)-1], text[len(text)-probe:]) {
		return 0, 0
	}
	for unit = 1; unit <= min(longestUnit, len(text)/loopRepeats); unit++ {
		start = len(text) - unit
		for start > 0 && text[start-1] == text[start-1+unit] && len(text)-start < 1<<16 {
			start--
		}
		if run := len(text) - start; run >= least && run >= loopRepeats*unit {
			// A rule, a table or a row of zeros is no loop, unless the text ends in it.
			if least == loopInside && !bytes.ContainsFunc(text[start:start+unit], unicode.IsLetter) {
				break
			}
			return start, unit
		}
	}
	return 0, 0
}
