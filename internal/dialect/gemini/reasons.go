package gemini

import (
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
)

var outcomes = assemble.Outcomes{
	"STOP":       stream.Stopped,
	"MAX_TOKENS": stream.HitLimit,

	"SAFETY":                   stream.Filtered,
	"RECITATION":               stream.Filtered,
	"LANGUAGE":                 stream.Filtered,
	"BLOCKLIST":                stream.Filtered,
	"PROHIBITED_CONTENT":       stream.Filtered,
	"SPII":                     stream.Filtered,
	"IMAGE_SAFETY":             stream.Filtered,
	"IMAGE_PROHIBITED_CONTENT": stream.Filtered,
	"IMAGE_RECITATION":         stream.Filtered,
	"MODEL_ARMOR":              stream.Filtered,

	"MALFORMED_FUNCTION_CALL":   stream.Aborted,
	"UNEXPECTED_TOOL_CALL":      stream.Aborted,
	"TOO_MANY_TOOL_CALLS":       stream.Aborted,
	"MISSING_THOUGHT_SIGNATURE": stream.Aborted,
	"MALFORMED_RESPONSE":        stream.Aborted,

	"OTHER":                stream.Unclear,
	"IMAGE_OTHER":          stream.Unclear,
	"NO_IMAGE":             stream.Unclear,
	"ESCALATION":           stream.Unclear,
	"CONTINUATION":         stream.Unclear,
	"PUP_LIMITED_DISABLED": stream.Unclear,
}

// These give the names of an enumeration by number. From 6 on, Vertex numbers its finish reasons in its own way.
var (
	finishReasons = []string{"", "STOP", "MAX_TOKENS", "SAFETY", "RECITATION", "OTHER",
		"LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MALFORMED_FUNCTION_CALL", "IMAGE_SAFETY",
		"UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS", "IMAGE_PROHIBITED_CONTENT", "IMAGE_OTHER", "NO_IMAGE",
		"IMAGE_RECITATION"}
	vertexFinishReasons = []string{"", "STOP", "MAX_TOKENS", "SAFETY", "RECITATION", "OTHER",
		"BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MALFORMED_FUNCTION_CALL", "MODEL_ARMOR"}
	blockReasons = []string{"", "SAFETY", "OTHER", "BLOCKLIST", "PROHIBITED_CONTENT"}
)

// reasonName returns the name of a reason, or its digits if the number is not known.
// It is "" for the default value, which says that there is no reason yet.
func reasonName(v payload.Value, names []string) string {
	number, isNumber := v.Int()
	switch {
	case isNumber && 0 <= number && number < len(names):
		return names[number]
	case isNumber:
		return string(v.Raw())
	case strings.HasSuffix(string(v.Bytes()), "_UNSPECIFIED"):
		return ""
	}
	return v.Str()
}
