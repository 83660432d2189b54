package validate

import (
	"strconv"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
)

var answerRules = []*stream.Rule{idMissing, idDuplicate, nameMissing, nameInvalid, stopAfterCalls, callsAbsent, aborted, tokenLimit, filtered, answerEmpty}

const wholeCapture = stream.HasStart | stream.HasAllEvents

var idMissing = &stream.Rule{
	ID: "tool-id-missing", Severity: stream.SeverityError, Blame: stream.Server, Needs: wholeCapture,
	Breaks:  stream.Breaks{stream.LangChain: "reports an invalid call"},
	Summary: "A tool call has no id",
	Advice:  "Its result cannot name it, so the next request is refused. A gateway from Gemini or Ollama, where ids are optional, must make one up.",
	Basis:   "A tool message requires tool_call_id",
}

var idDuplicate = &stream.Rule{
	ID: "tool-id-duplicate", Severity: stream.SeverityError, Blame: stream.Server,
	Breaks:  stream.Breaks{stream.AISDK: "invents another id for the second"},
	Summary: "Two tool calls have the same id",
	Advice:  "Their results cannot be told apart, and the next request may be refused. Give each call its own id.",
	Basis:   "A tool message names its call by id",
}

var nameMissing = &stream.Rule{
	ID: "tool-name-missing", Severity: stream.SeverityError, Blame: stream.Server, Needs: wholeCapture,
	Breaks:  stream.Breaks{stream.AISDK: "throws"},
	Summary: "A tool call has no name",
	Advice:  "Nothing can be run. Its first fragment was lost, or later fragments were sent under another index.",
	Basis:   "Each dialect's schema",
}

var nameInvalid = &stream.Rule{
	ID: "tool-name-invalid", Severity: stream.SeverityWarning, Blame: stream.Server,
	Summary: "A tool's name holds spaces, quotes or brackets",
	Advice:  "No tool can be declared so. The server's parser has cut the model's output in the wrong place.",
	Basis:   "OpenAI's schema allows letters, digits, underscores and dashes",
}

var stopAfterCalls = &stream.Rule{
	ID: "finish-stop-after-calls", Severity: stream.SeverityWarning, Blame: stream.Server,
	Summary:     "A turn with tool calls ends as if it had none",
	Advice:      "Clients that branch on the finish reason never run the tool. OpenAI does this when tool_choice forces a call; pass --request and that is allowed for.",
	Basis:       "OpenAI's schema for the finish reason tool_calls",
	ExplainedBy: []*stream.Rule{assemble.FinishConflict},
}

var callsAbsent = &stream.Rule{
	ID: "finish-without-calls", Severity: stream.SeverityError, Blame: stream.Server, Needs: wholeCapture,
	Summary:     "The finish reason says tool calls, and there are none",
	Advice:      "An agent has nothing to run, and stops or loops. The server's parser or a gateway has dropped the call.",
	Basis:       "Not seen in 2,050 healthy recorded streams",
	ExplainedBy: []*stream.Rule{assemble.FinishConflict},
}

var aborted = &stream.Rule{
	ID: "finish-aborted", Severity: stream.SeverityError, Blame: stream.Server,
	Summary:     "The finish reason says that generation failed",
	Advice:      "No client throws for it, so the partial answer passes for a whole one. Treat it as an error, and retry.",
	Basis:       "Each provider's list of finish reasons",
	ExplainedBy: []*stream.Rule{assemble.FinishConflict},
}

var tokenLimit = &stream.Rule{
	ID: "answer-token-limit", Severity: stream.SeverityWarning, Blame: stream.Caller,
	Breaks:      stream.Breaks{stream.Python: "throws"},
	Summary:     "The token limit cut the answer",
	Advice:      "Raise the limit. Reasoning counts against it, and can use it all.",
	Basis:       "The finish reason",
	ExplainedBy: []*stream.Rule{assemble.FinishConflict, assemble.ArgumentsCut, repetition},
}

var filtered = &stream.Rule{
	ID: "answer-filtered", Severity: stream.SeverityWarning, Blame: stream.Model,
	Breaks:      stream.Breaks{stream.Python: "throws"},
	Summary:     "A content filter stopped the answer",
	Advice:      "The rest was withheld. The vendor's own members, which inspect shows, may say why.",
	Basis:       "The finish reason",
	ExplainedBy: []*stream.Rule{assemble.FinishConflict},
}

var answerEmpty = &stream.Rule{
	ID: "answer-empty", Severity: stream.SeverityWarning, Blame: stream.Model, Needs: wholeCapture,
	Summary:     "The answer is empty",
	Advice:      "If there is reasoning, the answer may be inside it, or a stop sequence matched there. Otherwise a parser may have swallowed a tool call.",
	Basis:       "15 of 2,050 healthy recorded streams stop with no text and no call",
	ExplainedBy: []*stream.Rule{assemble.FinishConflict, toolMarkup},
}

func (r *review) checkCalls(c *stream.Choice) {
	if len(c.Calls) == 0 {
		return
	}
	idsOptional := r.dialect.CallIDsOptional
	byID := make(map[string]*stream.Call, len(c.Calls))
	for _, call := range c.Calls {
		switch first := byID[call.ID]; {
		case call.Name == "":
			if r.Complete {
				r.flag(nameMissing, call.Position, "a tool call has no name")
			}
		case call.ID == "":
			if !idsOptional && call.Type != "function_call" && r.Complete {
				r.flag(idMissing, call.Position, "the call of "+excerpt.Quote(call.Name)+" has no id")
			}
		case first != nil:
			r.flag(idDuplicate, call.Position, "the id "+excerpt.Quote(call.ID)+" is also that of the call on line "+strconv.Itoa(first.Line))
		default:
			byID[call.ID] = call
		}
	}
}

func (r *review) checkFinish(c *stream.Choice) {
	if r.Error != nil || c.Outcome == "" {
		return
	}
	reason := "the finish reason is " + excerpt.Quote(c.Finish)
	switch empty := c.Content.Len()+c.Refusal.Len()+len(c.Calls)+len(c.Others) == 0; c.Outcome {
	case stream.Aborted:
		r.flag(aborted, c.FinishAt, reason)
	case stream.Filtered:
		r.flagCutShort(filtered, c, "the answer was stopped: "+reason)
	case stream.HitLimit:
		if empty && c.Reasoning.Len() > 0 {
			r.flagCutShort(tokenLimit, c, "reasoning used up the token limit before any answer: "+reason)
		} else {
			r.flagCutShort(tokenLimit, c, "the token limit cut the answer: "+reason)
		}
	case stream.CalledTools:
		if len(c.Calls)+len(c.Others) == 0 {
			r.flag(callsAbsent, c.FinishAt, reason+", but no tool call came")
		}
	case stream.Stopped:
		if len(c.Calls) > 0 && (r.request == nil || !r.request.mustCall) {
			r.flag(stopAfterCalls, c.FinishAt, reason+", though "+excerpt.Quote(c.Calls[0].Name)+" is called on line "+strconv.Itoa(c.Calls[0].Line))
		} else if empty && c.Reasoning.Len() > 0 {
			r.flag(answerEmpty, c.FinishAt, "the model stopped after reasoning, with no text and no tool call")
		} else if empty && c.Reasoning.Len() == 0 {
			r.flag(answerEmpty, c.FinishAt, "the model stopped with no text and no tool call")
		}
	}
}

// flagCutShort names clients only for OpenAI's own reasons, which are what its SDK looks for.
func (r *review) flagCutShort(rule *stream.Rule, c *stream.Choice, message string) {
	f := rule.At(c.FinishAt, message)
	if c.Finish != "length" && c.Finish != "content_filter" {
		f.Breaks = nil
	}
	r.add(f)
}
