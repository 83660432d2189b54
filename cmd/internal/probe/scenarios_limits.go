package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/request"
)

const (
	tinyLimit = 3
	// smallLimit is the least that OpenAI's Responses API takes.
	smallLimit = 16
)

func limitScenario(control *Scenario) *Scenario {
	return &Scenario{
		Name:     "limit",
		Sends:    "A limit of 3 tokens, under each name of the option.",
		Requires: "The output stops there, and the finish reason says why.",
		needs:    control,
		steps:    limitSteps,
		run:      runLimit,
		weights:  limitWeights(),
	}
}

// limitWeights silences the rules that can only suspect what the scenarios about limits can prove.
func limitWeights() map[ruleID]Outcome {
	return map[ruleID]Outcome{limitExceeded: expected, limitSuspected: expected, answerEmpty: expected}
}

func limitSteps(format *request.Format) []step {
	st := askForGreeting().withExactLimit(tinyLimit)
	if len(format.TokenLimitNames) == 0 {
		return []step{st}
	}
	var steps []step
	for _, name := range format.TokenLimitNames {
		st.TokenLimitName = name
		steps = append(steps, st)
	}
	return steps
}

func runLimit(t *trial, steps []step) {
	if !t.hasControl() {
		return
	}
	var refused []*Reply
	for _, st := range steps {
		reply := t.send(st)
		if reply != nil && reply.isRejected() {
			st.TokenLimit = smallLimit
			reply = t.send(st)
		}
		if reply != nil && reply.isRejected() {
			refused = append(refused, reply)
			continue
		}
		if t.examine(st, reply) != nil {
			judgeLimit(t, reply)
		}
	}
	for _, reply := range refused {
		if len(refused) == len(steps) {
			t.examineRefusal(reply)
		} else {
			t.note(fmt.Sprintf("did not test %s, which the server refused", reply.sent.TokenLimitName))
		}
	}
}

func judgeLimit(t *trial, reply *Reply) {
	limit := reply.sent.TokenLimit
	tokens, isCounted := reply.outputTokens()
	isShortened := reply.outputSize() < t.control.outputSize()
	isOver := reply.outputSize() > limit*spend.MaxBytesPerToken && !isShortened
	if isCounted {
		// Some providers do not count reasoning against the limit, and say so.
		isOver = isOver || tokens-reply.reasoningTokens() > limit+1
	}
	isOtherAnswer := !strings.HasPrefix(t.control.text(), reply.text())
	fitsByChance := isCounted && tokens < limit && isOtherAnswer

	switch {
	case isOver:
		flagLimitIgnored(t, reply)
	case reply.hitLimit():
		t.conclude(Pass, "the output stopped at the limit, and the finish reason says so")
	case !isShortened || fitsByChance:
		t.conclude(Untested, "the model finished within the limit of %d tokens", limit)
	default:
		flagLimitUnreported(t, reply, "the text after "+excerpt.Quote(reply.text()))
	}
}

func flagLimitIgnored(t *trial, reply *Reply) {
	size := fmt.Sprintf("%d bytes", reply.outputSize())
	tokens, isCounted := reply.outputTokens()
	if isCounted {
		size = fmt.Sprintf("%d tokens", tokens)
	}
	name := cmp.Or(reply.sent.TokenLimitName, "the token limit")
	message := fmt.Sprintf("%s is %d, and the output is %s", name, reply.sent.TokenLimit, size)
	t.flag(Ignored, reply, limitIgnored.At(reply.finish(), message))
}

func flagLimitUnreported(t *trial, reply *Reply, what string) {
	if !reply.Complete {
		return // the rules have said why there is no proper end
	}
	message := fmt.Sprintf("the limit of %d tokens cut %s, yet the finish reason is %q",
		reply.sent.TokenLimit, what, reply.choice().Finish)
	// Arguments that stop short are this fault's doing, whoever the rules blame for them.
	t.findings = slices.DeleteFunc(t.findings, func(f *Finding) bool { return ruleID(f.Rule.ID) == argumentsInvalid })
	t.retract(reply)
	t.flag(Fault, reply, limitUnreported.At(reply.finish(), message))
}

func stopScenario(control *Scenario) *Scenario {
	st := askForGreeting().compared()
	st.Stop = []string{"ich an"}
	st.varies = "the stop sequence is cut from the reply to text"
	return &Scenario{
		Name:     "stop",
		Sends:    "A stop sequence that falls across two chunks of the answer.",
		Requires: "The text ends before it, and no part of it is sent.",
		needs:    control,
		steps:    fixed(st),
		run:      runStop,
		// The scenario knows the text without the option, so it can tell a leak from an ignored option.
		weights: map[ruleID]Outcome{stopInText: expected},
	}
}

func runStop(t *trial, steps []step) {
	if !t.hasControl() {
		return
	}
	before, sequence := chooseStop(&t.control.choice().Content)
	if sequence == "" {
		t.conclude(Untested, "the answer of the scenario text is too short to cut a stop sequence from")
		return
	}
	st := steps[0]
	st.Stop = []string{sequence}
	reply := t.stream(st)
	if reply == nil {
		return
	}

	text := reply.text()
	rest, beginsAlike := strings.CutPrefix(text, before)
	at := strings.Index(text, sequence)
	switch {
	case beginsAlike && rest != "" && strings.HasPrefix(sequence, rest):
		message := fmt.Sprintf("the stop sequence is %q, and the text ends in %q", sequence, rest)
		t.flag(Fault, reply, stopLeaked.At(reply.choice().Content.Locate(len(before)), message))
	case at >= 0 && len(text) < len(t.control.text()) && strings.HasPrefix(t.control.text(), text):
		message := fmt.Sprintf("the stop sequence is %q, and the text ends in %s", sequence, excerpt.Quote(text[at:]))
		t.flag(Fault, reply, stopLeaked.At(reply.choice().Content.Locate(at), message))
	case at >= 0:
		message := fmt.Sprintf("the stop sequence is %q, and the text goes on: %s", sequence, excerpt.Quote(text[at:]))
		t.flag(Ignored, reply, stopIgnored.At(reply.choice().Content.Locate(at), message))
	case strings.TrimSpace(text) != strings.TrimSpace(before):
		t.conclude(Untested, "the answer never came to the stop sequence %q: it is %s", sequence, excerpt.Quote(text))
	case reply.Complete && reply.choice().Outcome != stream.Stopped:
		message := fmt.Sprintf("the text ends at the stop sequence, and the finish reason is %q", reply.choice().Finish)
		t.flag(Fault, reply, stopUnreported.At(reply.finish(), message))
	default:
		t.conclude(Pass, "the text ends before %q", sequence)
	}
}

// chooseStop cuts a stop sequence out of a text, across a boundary of its chunks if it has one,
// and returns the text before it too. The sequence is "" if the text is too short.
func chooseStop(content *stream.Text) (before, sequence string) {
	text := content.String()
	var boundaries []int
	end := 0
	for _, piece := range content.Pieces() {
		end += len(piece)
		boundaries = append(boundaries, end)
	}
	for offset := range text { // for a text that came in one chunk
		boundaries = append(boundaries, offset)
	}

	const reach = 2 // characters on each side of the boundary
	for _, boundary := range boundaries {
		if boundary >= len(text) || !utf8.RuneStart(text[boundary]) {
			continue
		}
		left := []rune(text[:boundary])
		right := []rune(text[boundary:])
		if len(left) <= 2*reach+1 || len(right) <= reach {
			continue
		}
		before = string(left[:len(left)-reach])
		sequence = string(left[len(left)-reach:]) + string(right[:reach])
		// Some servers trim a stop sequence, and it must not occur earlier.
		if sequence == strings.TrimSpace(sequence) && strings.Index(text, sequence) == len(before) {
			return before, sequence
		}
	}
	return "", ""
}
