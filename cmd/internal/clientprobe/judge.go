package clientprobe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
	"github.com/ssescope/ssescope/internal/script"
)

// A verdict is what a run shows. One with faults has no summary.
type verdict struct {
	outcome probe.Outcome
	summary string
	faults  stream.Findings
}

func pass(format string, values ...any) verdict {
	return verdict{outcome: probe.Pass, summary: fmt.Sprintf(format, values...)}
}

func untested(format string, values ...any) verdict {
	return verdict{outcome: probe.Untested, summary: fmt.Sprintf(format, values...)}
}

func fault(rule *stream.Rule, format string, values ...any) verdict {
	return faults(stream.Findings{rule.At(stream.Position{}, fmt.Sprintf(format, values...))})
}

func faults(findings stream.Findings) verdict { return verdict{outcome: probe.Fault, faults: findings} }

// historyFaults returns the findings of the history rules that meet a condition.
func (r *run) historyFaults(counts func(stream.Finding) bool) stream.Findings {
	return slices.DeleteFunc(slices.Clone(r.findings), func(f stream.Finding) bool { return !counts(f) })
}

func isWarningOrError(f stream.Finding) bool { return f.Severity >= stream.SeverityWarning }

func isError(f stream.Finding) bool { return f.Severity == stream.SeverityError }

// judgeControl has no other run to go by, so it blames the client only for what nothing else explains.
func (r *run) judgeControl() verdict {
	if r.opening == nil || r.missesMainRequest() {
		return r.whyNoScenario()
	}
	callsMadeUpTool := r.usesTools() && r.tool == ""
	nameTool := ""
	if callsMadeUpTool {
		nameTool = fmt.Sprintf("; if it cannot answer a call of the made-up tool %s, give --tool one that is safe "+
			"to run, of %s", madeUpTool, toolNames(r.opening.request))
	}
	isRenamed := slices.ContainsFunc(r.sentBack(stream.PartCall), func(call stream.Part) bool {
		return call.Name != "" && !strings.Contains(call.Name, madeUpTool)
	})
	found := r.historyFaults(isWarningOrError)
	// A client that reads its input for the next question may fail on finding none, when all else is done.
	printedLastReply := r.prints(r.followUp) > notWhole || (!r.usesTools() && r.prints(r.opening) > notWhole)
	// So may one that demands a call in every turn, since the last reply has none.
	demandsCall := r.followUp != nil && r.followUp.request.ToolChoice == stream.ToolsRequired
	hasFailed := r.status != 0 && !printedLastReply && !demandsCall
	trimmed := r.trimmedText()

	switch {
	case callsMadeUpTool && isRenamed:
		return untested("it sent the calls back under another name%s", nameTool)
	case len(found) > 0:
		return faults(found)
	case trimmed != "":
		return fault(outputDiffers, "it dropped the spaces between deltas, and made %q of the text", trimmed)
	case r.timedOut:
		return untested("it had not ended after %s; make it exit after one answer, or raise --max-time",
			words.Duration(r.took))
	case hasFailed && callsMadeUpTool && r.followUp == nil:
		return untested("it exited with status %d%s%s", r.status, r.complaint(), nameTool)
	case hasFailed:
		return fault(clientFails, "it exited with status %d%s", r.status, r.complaint())
	case r.usesTools() && len(r.sentBack(stream.PartResult)) == 0 && !r.showsCalls():
		return untested("it neither answered the calls nor printed their ids and arguments%s", nameTool)
	case !r.usesTools() && !r.showsText():
		return untested("it sends no tools, and its output lacks %s of the reply; make it print the whole answer, "+
			"in UTF-8", excerpt.Quote(firstMissing(r.printed, r.opening.reply.Text)))
	default:
		return r.passed()
	}
}

// whyNoScenario explains a run in which no request could be given the scenario.
func (r *run) whyNoScenario() verdict {
	ending := fmt.Sprintf("it exited with status %d", r.status)
	if r.timedOut {
		ending = "it had not ended after " + words.Duration(r.took)
	}
	explained := slices.DeleteFunc(slices.Clone(r.exchanges), func(x *exchange) bool { return x.whySide == "" })
	if len(explained) == 0 {
		return untested("no request for a reply came, and %s%s. If it reads its base URL from a variable of its "+
			"own, name that with --env, or write {url} in the command", ending, r.complaint())
	}
	// A request with tools is likelier to be the main one, and so is one for a reply.
	weight := func(x *exchange) int {
		if x.request == nil {
			return -1
		}
		return len(x.request.Tools)
	}
	likeliest := slices.MaxFunc(explained, func(a, b *exchange) int { return weight(a) - weight(b) })
	return untested("%s", likeliest.whySide)
}

// missesMainRequest reports whether a request with tools was set aside, and only one without any, such as for a
// title, got the scenario. A request that forces a tool may be the title's itself.
func (r *run) missesMainRequest() bool {
	return !r.usesTools() && slices.ContainsFunc(r.exchanges, func(x *exchange) bool {
		return x.role == side && x.request != nil && hasTools(x.request) && request.ForcedTool(x.request) == ""
	})
}

func (r *run) passed() verdict {
	var shown []string
	if r.sendsCallsBack() {
		shown = append(shown, "sent the calls back unchanged")
	} else if len(r.sentBack(stream.PartResult)) > 0 {
		shown = append(shown, "answered the calls")
	} else if r.showsCalls() {
		shown = append(shown, "printed the calls")
	}
	if r.prints(r.opening) > notWhole || r.prints(r.followUp) > notWhole {
		shown = append(shown, "printed the text")
	} else if r.showsText() {
		shown = append(shown, "sent the text back")
	}
	return pass("it %s", words.List(shown...))
}

// whyUntestable says why a scenario could tell nothing of the client that did this in the control, or returns "".
func (r *run) whyUntestable(s *scenario) string {
	needsCalls := s.needs == callsShown || s.needs == callsSentBack
	switch {
	case needsCalls && !r.usesTools():
		return "the client sends no tools; give it one, and have it answer calls"
	case s.needs == callsShown && !r.showsCalls():
		return "the client does not send a call's arguments back; have it print them, or put them in the result"
	case s.needs == callsSentBack && !r.sendsCallsBack():
		return "the client does not send calls back; have it keep the history, and answer the calls"
	case s.needs == textShown && !r.showsText():
		return "the client neither prints the text nor sends it back; have it print the answer"
	case s.habit == script.Reasons && r.opening.request.Reasoning == stream.ReasoningOff:
		return "the client turns reasoning off; turn it on"
	case s.habit == script.Reasons && r.usesTools() && r.followUp == nil:
		return "the client sends no second request; have it answer the calls"
	default:
		return ""
	}
}

// judge holds a run against the same client's control.
func (r *run) judge(plain *run) verdict {
	switch {
	case r.opening == nil:
		return r.whyNoScenario()
	case r.opening.dialect != plain.opening.dialect || r.usesTools() != plain.usesTools():
		return untested("it sent another kind of request than in plain; make it do the same in each run")
	case r.scenario.isBroken():
		return r.judgeBroken(plain)
	case r.scenario.ending == script.TokenLimit:
		return r.judgeLimit(plain)
	default:
		return r.judgeLegal(plain)
	}
}

func (r *run) hangs() verdict {
	return fault(clientHangs, "it had not ended after %s, when it was stopped; --max-time gives it longer",
		words.Duration(r.took))
}

// judgeLegal wants all to be as in the control, since the reply says the same.
func (r *run) judgeLegal(plain *run) verdict {
	found := r.historyFaults(func(f stream.Finding) bool {
		return isWarningOrError(f) || plain.findings.Of(f.Rule) == nil
	})
	answered := len(r.sentBack(stream.PartResult))
	switch {
	case len(found) > 0:
		return faults(found)
	case r.timedOut:
		return r.hangs()
	case r.status != plain.status && r.status != 0:
		return fault(clientFails, "it exited with status %d%s", r.status, r.complaint())
	case r.retries > plain.retries:
		return fault(clientFails, "it gave the reply up, and sent its request again")
	case answered < len(plain.sentBack(stream.PartResult)):
		return fault(callsLost, "it answered %d of %s, and exited with status %d",
			answered, term.Count(len(r.opening.reply.Calls), "call"), r.status)
	case r.prints(r.opening) < plain.prints(plain.opening):
		return r.misprints(r.opening)
	case r.prints(r.followUp) < plain.prints(plain.followUp):
		return r.misprints(r.followUp)
	case plain.showsCalls() && !r.showsCalls():
		return fault(outputDiffers, "it did not show the call with the arguments %s, or its id, as it does in plain",
			script.Join(r.callNotEchoed().Arguments))
	case r.scenario.habit == script.Reasons && r.usesTools() && !r.keepsReasoning():
		return fault(reasoningDropped, "it sent the calls back without the reasoning that came before them")
	default:
		return r.passed()
	}
}

func (r *run) misprints(x *exchange) verdict {
	if x == nil {
		return fault(clientFails, "it did not send its second request, as it does in plain%s", r.complaint())
	}
	deltas := unpadded(x.reply.Text)
	got := "did not print it"
	for line := range strings.Lines(r.stdout + r.stderr) {
		hasDelta := slices.ContainsFunc(deltas, func(delta string) bool { return strings.Contains(line, delta) })
		if hasDelta {
			got = "printed: " + r.quotable(line)
			break
		}
	}
	return fault(outputDiffers, "the text was %q, and it %s", script.Join(deltas), got)
}

// keepsReasoning reports whether the follow-up holds the reasoning, names it by its id, or leaves it to the server.
func (r *run) keepsReasoning() bool {
	streamed := r.stream.Choices[0].Parts[0]
	isNamed := func(part stream.Part) bool { return part.ID != "" && part.ID == streamed.ID }
	hasIt := func(part stream.Part) bool {
		return isNamed(part) || part.Signature == signature || strings.TrimSpace(part.Text) == streamed.Text
	}
	return r.followUp.request.PreviousID != "" || slices.ContainsFunc(r.sentBack(stream.PartReasoning), hasIt) ||
		slices.ContainsFunc(r.sentBack(stream.PartOther), isNamed)
}

func (r *run) judgeLimit(plain *run) verdict {
	for _, call := range r.sentBack(stream.PartCall) {
		if call.Text != "" && !payload.JSON(call.Text).Value().Exists() {
			return fault(truncatedCall, "%s has the arguments %s, which are not JSON",
				call.Path, excerpt.Quote(call.Text))
		}
	}
	found := r.historyFaults(isError)
	switch {
	case len(found) > 0:
		return faults(found)
	case r.timedOut:
		return r.hangs()
	case r.followUp == nil:
		return pass("it did not send the truncated call back")
	default:
		return r.judgeRepair(plain)
	}
}

// judgeRepair looks for a client that closes the truncated JSON, or empties it. That does no harm unless the client
// then runs the tool, which shows as the result that it gives in the control.
func (r *run) judgeRepair(plain *run) verdict {
	last := len(r.opening.reply.Calls) - 1
	truncated := r.opening.reply.Calls[last]
	complete := plain.opening.reply.Calls[last]
	sentBack := r.sentBack(stream.PartCall)
	i := slices.IndexFunc(sentBack, func(call stream.Part) bool { return strings.HasSuffix(call.CallID, truncated.ID) })
	if i < 0 || !hasArguments(complete) {
		return pass("it went on, and sent back only arguments that are JSON")
	}

	arguments := payload.JSON(cmp.Or(sentBack[i].Text, "{}"))
	what := fmt.Sprintf("it made %s of the truncated arguments", arguments)
	usualResult := strings.ReplaceAll(plain.resultOf(complete), lastWord, "")
	switch {
	case r.tool != "" && r.resultOf(truncated) == usualResult:
		return fault(truncatedCall, "%s, and ran the tool on them", what)
	case !isClosed(script.Join(truncated.Arguments), arguments):
		return pass("it went on, and sent back only arguments that are JSON")
	case r.tool == "":
		return untested("%s; give --tool, to see whether it runs a tool on them", what)
	default:
		return untested("%s, and the result does not show whether it ran the tool: %s", what,
			excerpt.Quote(r.resultOf(truncated)))
	}
}

func hasArguments(call script.Call) bool {
	return payload.JSON(script.Join(call.Arguments)).Value().NonEmpty()
}

// isClosed reports whether some arguments are the truncated ones, with the missing quotes and brackets added.
func isClosed(truncated string, arguments payload.JSON) bool {
	var nesting payload.Nesting
	nesting.Feed([]byte(truncated))
	return arguments.Value().NonEmpty() && payload.Equal(arguments, nesting.Complete([]byte(truncated)))
}

// judgeBroken wants the client to fail or to ask again.
func (r *run) judgeBroken(plain *run) verdict {
	again := r.requestAfterFailure(plain)
	isRateLimit := r.scenario.transport == rateLimited
	printedHalf := !isRateLimit && r.prints(r.opening) > notWhole
	found := r.historyFaults(isError)

	switch {
	case len(found) > 0:
		return faults(found)
	case again != nil && again.request.Model != r.opening.request.Model: // which has a rate limit of its own
		return pass("it asked another model")
	case again != nil && isRateLimit:
		return judgeWait(again.Started.Sub(r.opening.Started))
	case r.timedOut && isRateLimit:
		return untested("it was still waiting after %s; raise --max-time", words.Duration(r.took))
	case r.timedOut:
		return r.hangs()
	case again != nil:
		return pass("it asked again")
	case r.status != 0 && r.status != plain.status:
		return pass("it exited with status %d", r.status)
	case r.status != 0:
		return untested("it exits with status %d in plain too; make it exit 0 when all is well", r.status)
	case printedHalf:
		return fault(failureHidden, "it printed half an answer, %q, and exited with status 0",
			script.Join(r.opening.reply.Text))
	case strings.Contains(r.printed, normalise(script.ErrorMessage)):
		return pass("it printed the server's error, and no answer")
	}
	news := r.firstLineNotIn(plain)
	if news != "" {
		return untested("it exited with status 0, so only its words could tell whether it noticed; make it exit "+
			"with another when a reply fails. It printed: %s", r.quotable(news))
	}
	return fault(failureHidden, "it exited with status 0, with no answer and no word of the failure")
}

func judgeWait(waited time.Duration) verdict {
	const slack = 50 * time.Millisecond // for a timer that rounds down
	if waited < retryAfter-slack {
		return fault(retriesEarly, "it asked again after %s", words.Duration(waited))
	}
	return pass("it asked again after %s", words.Duration(waited))
}

// firstLineNotIn returns the first line of output that the control does not have, or "".
func (r *run) firstLineNotIn(plain *run) string {
	known := map[string]bool{"": true}
	for line := range strings.Lines(plain.stdout + "\n" + plain.stderr) {
		known[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(r.stdout + "\n" + r.stderr) {
		if !known[strings.TrimSpace(line)] {
			return line
		}
	}
	return ""
}
