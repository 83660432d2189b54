package validate

import (
	"maps"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// These rules hold a choice's finish reason against its output. Where a choice has two reasons, that explains them all.
var finishRules = []*stream.Rule{stopAfterCalls, callsAbsent, aborted, tokenLimit, filtered, answerEmpty}

var stopAfterCalls = &stream.Rule{
	ID:       "finish-stop-after-calls",
	Severity: stream.SeverityWarning,
	Blame:    stream.Server,
	Summary:  "A turn with tool calls ends as if it had none",
	Advice: "Send the finish reason for tool calls; clients that branch on it never run the tool. " +
		"OpenAI itself sends stop when tool_choice forces a call: pass --request, and that is allowed for.",
	Basis:       "OpenAI's schema for the finish reason tool_calls",
	ExplainedBy: []*stream.Rule{assemble.FinishConflict},
}

var callsAbsent = &stream.Rule{
	ID:       "finish-without-calls",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Needs:    fullCapture,
	Summary:  "The finish reason announces tool calls, and there are none",
	Advice: "Look for the lost call in the server's tool-call parser, or in a gateway. " +
		"An agent has nothing to run, so it stops or loops.",
	Basis:       "Not seen in 2,050 healthy recorded streams",
	ExplainedBy: []*stream.Rule{assemble.FinishConflict},
}

var aborted = &stream.Rule{
	ID:       "finish-aborted",
	Severity: stream.SeverityError,
	Blame:    stream.Server,
	Summary:  "The finish reason says that generation failed",
	Advice: "Treat it as an error in your client, and retry. " +
		"Client libraries do not throw for it, so the partial answer passes for a complete one.",
	Basis:       "Each provider's list of finish reasons",
	ExplainedBy: []*stream.Rule{assemble.FinishConflict},
}

var tokenLimit = &stream.Rule{
	ID:       "answer-token-limit",
	Severity: stream.SeverityWarning,
	Blame:    stream.Caller,
	Breaks:   stream.Breaks{stream.Python: "throws"},
	Summary:  "The token limit cut the answer short",
	Advice: "Raise the request's token limit. Reasoning counts against it, and can use it all. " +
		"If the output is well under that limit, the server's own limit or the context window ended it.",
	Basis: "The finish reason",
	ExplainedBy: []*stream.Rule{
		assemble.FinishConflict, assemble.ArgumentsCut, assemble.EmptyDeltas, repetition, whitespaceFlood,
	},
}

var filtered = &stream.Rule{
	ID:       "answer-filtered",
	Severity: stream.SeverityWarning,
	Blame:    stream.ServerOrModel,
	Breaks:   stream.Breaks{stream.Python: "throws"},
	Summary:  "A content filter stopped the answer",
	Advice: "Run ssescope inspect on the stream: the provider's extra fields often say which filter it was. " +
		"The rest of the answer was withheld.",
	Basis:       "The finish reason",
	ExplainedBy: []*stream.Rule{assemble.FinishConflict},
}

var answerEmpty = &stream.Rule{
	ID:       "answer-empty",
	Severity: stream.SeverityWarning,
	Blame:    stream.ServerOrModel,
	Needs:    fullCapture,
	Summary:  "The answer is empty",
	Advice: "Read the reasoning, if there is any: the answer may be inside it, or a stop sequence matched there. " +
		"Otherwise the server's parser may have swallowed a tool call.",
	Basis:       "15 of 2,050 healthy recorded streams stop with no text and no call",
	ExplainedBy: []*stream.Rule{assemble.FinishConflict, toolMarkup},
}

func (r *review) checkFinish(c *stream.Choice) {
	if r.Error != nil {
		return
	}
	isEmpty := c.Content.Len()+c.Refusal.Len()+len(c.Calls)+len(c.Others) == 0
	onlyReasoned := isEmpty && c.Reasoning.Len() > 0
	switch c.Outcome {
	case stream.Aborted:
		r.flag(aborted, c.FinishAt, "generation failed: "+finishReason(c))
	case stream.Filtered:
		r.flagCutShort(filtered, c, "the answer was stopped")
	case stream.HitLimit:
		if onlyReasoned {
			r.flagCutShort(tokenLimit, c, "reasoning used up the token limit before any answer")
		} else {
			r.flagCutShort(tokenLimit, c, "the token limit cut the answer")
		}
	case stream.CalledTools:
		if len(c.Calls)+len(c.Others) == 0 {
			r.flag(callsAbsent, c.FinishAt, finishReason(c)+", but no tool call came")
		}
	case stream.Stopped:
		switch {
		case len(c.Calls) > 0:
			r.checkStopAfterCalls(c)
		case r.request != nil && r.request.WarmsUp: // It asks for no output.
		case onlyReasoned:
			r.flag(answerEmpty, c.FinishAt, "the model stopped after reasoning, with no text and no tool call")
		case isEmpty:
			r.flag(answerEmpty, c.FinishAt, "the model stopped with no text and no tool call")
		}
	}
}

func finishReason(c *stream.Choice) string {
	return "the finish reason is " + excerpt.Quote(c.Finish)
}

func (r *review) checkStopAfterCalls(c *stream.Choice) {
	if r.request != nil && r.request.ToolChoice == stream.ToolsRequired {
		return
	}
	call := c.Calls[0]
	message := finishReason(c) + ", though " + excerpt.Quote(call.Name) + " is called" + assemble.OnLine(call.Position)
	f := stopAfterCalls.At(c.FinishAt, message)
	f.Related = []stream.Related{{Position: call.Position, Message: "the tool call"}}
	r.add(f)
}

func (r *review) flagCutShort(rule *stream.Rule, c *stream.Choice, what string) {
	f := rule.At(c.FinishAt, what+": "+finishReason(c))
	if rule == tokenLimit && r.sent != nil && r.sent.TokenLimit == 0 {
		f.Message += "; the request sets no limit, so it is the server's own or the context window"
		f.Blame = stream.Server
	}
	r.addBreaking(f, maps.Clone(r.dialect.Clients.CutShort[c.Finish]))
}
