package frame

import "github.com/ssescope/ssescope/inspect/stream"

// Rules lists the rules of framing.
func Rules() []*stream.Rule {
	return []*stream.Rule{
		InvalidJSON, Shortened, PastLimit, wrapGuessed, retyped, echoed,
		BlankLineMissing, BlankLineSpaces, EventsGlued, PrefixDoubled, DataPrefixMissing, LineBroken, PayloadIndented,
		LastEventOpen, unknownField, ErrorField, eventWithoutData, ByteOrderMark, LoneCR,
	}
}

// repaired returns a finding for a fault that the reader got past.
func repaired(rule *stream.Rule, where stream.Position, message, repair string) stream.Finding {
	fault := rule.At(where, message)
	fault.Repair = repair
	return fault
}

// PrefixMissing is the finding for a payload that a parser would not take for data.
func PrefixMissing(where stream.Position, message string) stream.Finding {
	return repaired(DataPrefixMissing, where, message, "read it as data")
}

// WrapGuessed is the finding for a line break that cannot be undone exactly.
func WrapGuessed(where stream.Position) stream.Finding {
	const message = "lines were broken inside the text, and the paste does not show which spaces stood there"
	return repaired(wrapGuessed, where, message, "joined the lines, and guessed")
}

// Retyped is the finding for a paste whose quotes were changed.
func Retyped(where stream.Position, severity stream.Severity, message, repair string) stream.Finding {
	fault := repaired(retyped, where, message, repair)
	fault.Severity = severity
	return fault
}

// Echoed is the finding for a chunk that a log prints more than once.
func Echoed(where stream.Position, severity stream.Severity, message string) stream.Finding {
	fault := repaired(echoed, where, message, "read only the first copy")
	fault.Severity = severity
	return fault
}

// withoutData is the finding for a block that has no data. Some clients skip one that has no name either.
func withoutData(where stream.Position, name string) stream.Finding {
	fault := eventWithoutData.At(where, "a block ends here that has fields and no data")
	if name == "" {
		fault.Breaks = stream.Breaks{stream.Python: "throws"}
	}
	return fault
}

const standard = "HTML Standard 9.2.6, interpreting an event stream"

var (
	notJSON = stream.Breaks{
		stream.Python:    "throws",
		stream.Node:      "throws",
		stream.Go:        "stops with an error",
		stream.AISDK:     "emits an error part",
		stream.LangChain: "throws",
	}
	dropped = stream.Breaks{
		stream.Python:    "drops the event",
		stream.Node:      "drops the event",
		stream.Go:        "drops the event",
		stream.AISDK:     "drops the event",
		stream.LangChain: "drops the event",
	}
)

// InvalidJSON is the rule for a payload that cannot be parsed.
var InvalidJSON = &stream.Rule{
	ID: "json-invalid", Severity: stream.SeverityError, Blame: stream.ServerOrCapture, Breaks: notJSON,
	Summary: "A payload is not JSON",
	Advice: "What the event carried is lost. Look for a proxy that handles reads instead of whole events, or a " +
		"logger that cuts long lines.",
	Basis: "Every dialect puts one JSON object in an event",
}

// PastLimit is the rule for input that is too large to read.
var PastLimit = &stream.Rule{
	ID: "limit-exceeded", Severity: stream.SeverityError, Blame: stream.ServerOrCapture,
	Summary: "The input is past a limit of ssescope",
	Advice: "That part was not read, and the rest was. The limits are far above real use, so look for a lost line " +
		"end or a runaway writer.",
	Basis: "docs/limits.md",
}

// Shortened is the rule for a payload of which a part was left out.
var Shortened = &stream.Rule{
	ID: "capture-shortened", Severity: stream.SeverityError, Blame: stream.Capture,
	Summary: "A payload or a stream was shortened by a person or a logger",
	Advice: "The server did not send this, but what was left out cannot be rebuilt. Capture the stream again, " +
		"with --save or curl -N.",
	Basis: "An ellipsis stands where the JSON stops being valid, or on a line between two chunks",
}

var wrapGuessed = &stream.Rule{
	ID: "capture-wrapped", Severity: stream.SeverityError, Blame: stream.Capture,
	Summary: "Lines were wrapped in a way that cannot be undone exactly",
	Advice: "A space or a newline may be missing from the rebuilt text, or added to it. Copy the stream from a " +
		"file and not from a mail or a terminal, or capture it again with --save.",
	Basis: "Lines that are broken at one width join exactly. Wrapping at spaces drops them",

	ExplainedBy: []*stream.Rule{LineBroken},
}

var retyped = &stream.Rule{
	ID: "capture-retyped", Severity: stream.SeverityWarning, Blame: stream.Capture,
	Summary: "The quotes of a paste were curled or escaped as HTML",
	Advice: "The server did not send them so. What curls quotes also changes dashes, dots and backslashes, so the " +
		"rebuilt text may differ from what was sent. Paste it in a code block. " +
		"HTML's escapes lose nothing, and are a note.",
	Basis: "RFC 8259, section 7: a JSON string stands between straight quotes",
}

var echoed = &stream.Rule{
	ID: "capture-echoed", Severity: stream.SeverityNote, Blame: stream.Capture,
	Summary: "A log prints each chunk more than once",
	Advice: "The text is read once. This is a warning where the copies differ, or where nothing shows that the " +
		"logger made them and not the server. It is an error where the copies cannot be told from true repeats. " +
		"Filter the log with grep to read one set of lines alone.",
	Basis: "Chunks come again under other words, or every chunk comes twice, or the stream's first two come again",
}

// BlankLineMissing is the rule for events with no blank line between them.
var BlankLineMissing = &stream.Rule{
	ID: "sse-blank-line-missing", Severity: stream.SeverityError, Blame: stream.ServerOrCapture,
	Needs:   stream.HasFraming,
	Breaks:  notJSON.With(stream.Go, "fails or sees no events"),
	Summary: "Events are not separated by a blank line",
	Advice: "A parser joins the lines into one payload, which is not JSON. A relay that forwards line by line " +
		"must keep the empty lines. If they were lost in copying, pass --input paste.",
	Basis: standard,
}

// BlankLineSpaces is the rule for a separating line that is not empty.
var BlankLineSpaces = &stream.Rule{
	ID: "sse-blank-line-spaces", Severity: stream.SeverityWarning, Blame: stream.ServerOrCapture,
	Needs:   stream.HasFraming,
	Breaks:  notJSON,
	Summary: "The line between two events holds spaces",
	Advice: "Only an empty line ends an event, so a parser would join the two. If an editor added the spaces, " +
		"pass --input paste.",
	Basis: standard,
}

// EventsGlued is the rule for two events on one line.
var EventsGlued = &stream.Rule{
	ID: "sse-events-glued", Severity: stream.SeverityError, Blame: stream.ServerOrCapture,
	Needs:   stream.HasFraming,
	Breaks:  notJSON,
	Summary: "Two events share a line",
	Advice: "A parser sees one payload with text after its end. Write two line ends after every event, and do not " +
		"escape them.",
	Basis: standard,
}

// PrefixDoubled is the rule for a payload that was framed twice.
var PrefixDoubled = &stream.Rule{
	ID: "sse-prefix-doubled", Severity: stream.SeverityError, Blame: stream.Server,
	Needs:   stream.HasFraming,
	Breaks:  notJSON,
	Summary: `A line begins "data: data:"`,
	Advice: "A relay has framed text that was framed already. Hand its SSE writer the payload, or forward the " +
		"bytes untouched.",
	Basis: standard,
}

// DataPrefixMissing is the rule for a payload that is not on a data line.
var DataPrefixMissing = &stream.Rule{
	ID: "sse-prefix-missing", Severity: stream.SeverityError, Blame: stream.Server,
	Needs:   stream.HasFraming,
	Breaks:  dropped,
	Summary: `A payload is not on a "data:" line`,
	Advice:  `Parsers compare field names exactly, and drop the line without a word. Begin it with "data: ".`,
	Basis:   standard,
}

// LineBroken is the rule for a line end inside a payload.
var LineBroken = &stream.Rule{
	ID: "sse-line-broken", Severity: stream.SeverityError, Blame: stream.ServerOrCapture,
	Needs:   stream.HasFraming,
	Breaks:  notJSON,
	Summary: "A line ends in the middle of a payload",
	Advice: "Either the text was wrapped in copying, or the server did not escape a newline. In the second case " +
		"the rebuilt text lacks that newline.",
	Basis: standard,
}

// PayloadIndented is the rule for a payload that is laid out over lines.
var PayloadIndented = &stream.Rule{
	ID: "sse-payload-indented", Severity: stream.SeverityError, Blame: stream.Server,
	Needs:   stream.HasExactBytes,
	Breaks:  notJSON,
	Summary: "A payload is indented over several lines",
	Advice:  `A parser keeps only the first line. Send compact JSON, or begin every line with "data:".`,
	Basis:   standard,
}

// LastEventOpen is the rule for a last event that is not ended.
var LastEventOpen = &stream.Rule{
	ID: "sse-last-event-open", Severity: stream.SeverityError, Blame: stream.Server,
	Needs:   stream.HasExactBytes,
	Summary: "No blank line follows the last event",
	Advice: "A conforming parser discards that event. End every event with two line ends. Editors trim them too, " +
		"so this is checked only where the bytes are exact.",
	Basis: standard,
}

var unknownField = &stream.Rule{
	ID: "sse-unknown-field", Severity: stream.SeverityWarning, Blame: stream.ServerOrCapture,
	Needs:   stream.HasFraming,
	Breaks:  stream.Breaks{stream.LoopEveryLine: "throws"},
	Summary: "A line is not an SSE field",
	Advice: "Parsers ignore it. It is often an error page, or a log line, written into a body that had already " +
		"begun.",
	Basis: standard,
}

// ErrorField is the rule for an error in a field of its own.
var ErrorField = &stream.Rule{
	ID: "sse-error-field", Severity: stream.SeverityWarning, Blame: stream.Server,
	Breaks: stream.Breaks{
		stream.Python:    "never sees the error",
		stream.Node:      "never sees the error, and throws for a missing finish reason",
		stream.Go:        "never sees the error",
		stream.AISDK:     "emits an error part for a missing finish reason",
		stream.LangChain: "never sees the error",
	},
	Summary: `An error is sent on an "error:" line`,
	Advice: `SSE has no such field, so clients see a stream that just stops. Send data: {"error": …}. Older ` +
		`llama.cpp builds and GPUStack do this.`,
	Basis: standard,
}

var eventWithoutData = &stream.Rule{
	ID: "sse-event-without-data", Severity: stream.SeverityNote, Blame: stream.Server,
	Needs:   stream.HasFraming,
	Breaks:  stream.Breaks{stream.Python: "throws", stream.Node: "throws", stream.LangChain: "throws"},
	Summary: "A block has an event or retry field and no data",
	Advice:  "The standard dispatches nothing, but some SDKs parse the empty payload. Use a comment as a keep-alive.",
	Basis:   standard,
}

// ByteOrderMark is the rule for a body that begins with U+FEFF.
var ByteOrderMark = &stream.Rule{
	ID: "sse-byte-order-mark", Severity: stream.SeverityNote, Blame: stream.Server,
	Needs:   stream.HasExactBytes,
	Breaks:  stream.Breaks{stream.Python: "loses the first event", stream.Go: "loses the first event"},
	Summary: "The body begins with a byte order mark",
	Advice:  "The standard drops it, but some SDKs take it for part of the field name. Write UTF-8 without one.",
	Basis:   "HTML Standard 9.2.5, parsing an event stream",
}

// LoneCR is the rule for lines that end in CR.
var LoneCR = &stream.Rule{
	ID: "sse-lone-cr", Severity: stream.SeverityNote, Blame: stream.Server,
	Needs:   stream.HasFraming,
	Breaks:  stream.Breaks{stream.Go: "sees no events, and no error", stream.LoopEveryLine: "sees one line"},
	Summary: "Lines end in CR alone",
	Advice:  "That is legal, but many readers split only at LF. End lines with LF or CRLF.",
	Basis:   "HTML Standard 9.2.5, parsing an event stream",
}
