package clientprobe

import "github.com/ssescope/ssescope/inspect/stream"

// Rules lists the rules that only the probe of a client raises. It raises the history rules too.
func Rules() []*stream.Rule {
	return []*stream.Rule{
		clientFails, clientHangs, callsLost, outputDiffers,
		reasoningDropped, truncatedCall, failureHidden, retriesEarly,
	}
}

// CommandFor returns a command that checks one of [Rules], or "" for any other rule.
func CommandFor(rule *stream.Rule) string {
	switch rule {
	case clientFails, clientHangs, callsLost, outputDiffers:
		return "ssescope probe -- COMMAND"
	case reasoningDropped:
		return "ssescope probe --only reasoning -- COMMAND"
	case truncatedCall:
		return "ssescope probe --only limit -- COMMAND"
	case failureHidden:
		return "ssescope probe --only cut,reset,error -- COMMAND"
	case retriesEarly:
		return "ssescope probe --only rate-limit -- COMMAND"
	default:
		return ""
	}
}

const ownControl = "The same client's behaviour on a plain reply"

var clientFails = &stream.Rule{
	ID: "probe-client-fails", Severity: stream.SeverityError, Blame: stream.Caller,
	Summary: "A client fails on a legal reply",
	Advice:  "Serve the scenario with ssescope replay --scenario, and run the client in a debugger.",
	Basis:   ownControl,
}

var clientHangs = &stream.Rule{
	ID: "probe-client-hangs", Severity: stream.SeverityError, Blame: stream.Caller,
	Summary: "A client does not end after the response has",
	Advice:  "Leave the loop when the body ends or fails, and not only on the last event that you expect.",
	Basis:   ownControl,
}

var callsLost = &stream.Rule{
	ID: "probe-client-calls-lost", Severity: stream.SeverityError, Blame: stream.Caller,
	Summary: "A client ends without answering the calls",
	Advice:  "It has skipped events that it could not read. Report those, and do not pass over them.",
	Basis:   ownControl,
}

var outputDiffers = &stream.Rule{
	ID: "probe-client-output", Severity: stream.SeverityError, Blame: stream.Caller,
	Summary: "A client prints a reply with a part lost or changed",
	Advice:  "Append each delta once, skip those that are null, and decode UTF-8 across reads.",
	Basis:   ownControl,
}

var reasoningDropped = &stream.Rule{
	ID: "probe-client-reasoning", Severity: stream.SeverityError, Blame: stream.Caller,
	Summary: "A client does not send reasoning back with its calls",
	Advice:  "Even where the server accepts the request, the model goes on without its earlier reasoning.",
	Basis:   "The guides to reasoning with tools of OpenAI, Anthropic, Kimi and DeepSeek",
}

var truncatedCall = &stream.Rule{
	ID: "probe-client-truncated-call", Severity: stream.SeverityError, Blame: stream.Caller,
	Summary: "A client runs or sends back a call that the token limit cut",
	Advice: "A tool must not run on a part of its input. And a server that parses the history refuses arguments " +
		"that are not JSON, in this request and in each later one.",
	Basis: "Qwen answers 400 to arguments that are not JSON",
}

var failureHidden = &stream.Rule{
	ID: "probe-client-hides-failure", Severity: stream.SeverityError, Blame: stream.Caller,
	Summary: "A client reports success for a reply that failed",
	Advice:  "Fail or retry unless the finish reason or the last event came, and no error did.",
	Basis:   "The exit status 0 says that the output is complete",
}

var retriesEarly = &stream.Rule{
	ID: "probe-client-retries-early", Severity: stream.SeverityError, Blame: stream.Caller,
	Summary: "A client asks again before Retry-After has passed",
	Advice:  "Wait for as long as the header says. An earlier request is refused too, and uses up a retry.",
	Basis:   "RFC 9110, section 10.2.3",
}
