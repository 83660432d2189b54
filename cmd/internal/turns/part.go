package turns

import (
	"bytes"
	"cmp"
	"strings"
	"unique"

	"github.com/tidwall/pretty"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/conversation"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// A partKind says which share of the context a part counts for.
type partKind string

const (
	kindSystem    partKind = "system"
	kindTool      partKind = "tool"
	kindUser      partKind = "user"
	kindAssistant partKind = "assistant"
	kindResult    partKind = "result"
	kindOther     partKind = "other"
)

// A group is the parts that are counted together, such as all results of one tool.
type group struct {
	kind partKind
	name string // of the tool
}

// A part is a tool's definition or a piece of a message. Every request that repeats it shares the one value.
type part struct {
	group
	id     int
	label  string // what it is, such as "call read_file"
	path   string // in the first request that holds it
	callID string
	turn   int // the first that sends it, or 0 if only the server holds it
	seenIn int // the last turn that sends it
	copies int // how often that turn repeats it

	bytes        int
	features     vector
	hiddenTokens float64 // a guess at what its text does not show, such as an image
	isReasoning  bool
	isUsers      bool // it is in a message of the user, and is no result
	isAppended   bool // it first came in one of the messages that a turn added

	text        unique.Handle[string] // if it will be shown. Conversations share their prompts and tools
	description unique.Handle[string] // of a tool
}

// A slot is where a part stands in a request. A later version of the part has the same one.
type slot struct {
	group
	place string
}

func (p *part) slot() slot {
	if p.kind == kindTool {
		return slot{group: p.group}
	}
	return slot{p.group, cmp.Or(p.callID, p.path)}
}

// isVersionOf reports whether a part is the one that stood in its slot, with a small edit. That one may be nil.
func (p *part) isVersionOf(old *part) bool {
	return old != nil && !p.isAppended && p.bytes < 2*old.bytes && old.bytes < 2*p.bytes
}

func definitionPart(tool stream.Tool) (p part, text string) {
	name := conversation.ToolLabel(tool)
	text = string(pretty.Ugly(tool.Raw))
	p = part{group: group{kindTool, name}, label: "tool " + name, path: tool.Path, bytes: len(text)}
	p.description = unique.Make(tool.Description)
	p.features = featuresOf(text)
	schema := featuresOf(string(pretty.Ugly(tool.Schema)))
	p.features[schemaSize] = schema[symbols] + schema[extraSymbol]
	if isProviders(tool) {
		p.hiddenTokens = mediaTokens / 10
	}
	return p, text
}

// isProviders reports whether a tool is the provider's own, so that the provider adds its description.
func isProviders(tool stream.Tool) bool {
	return tool.Name == "" || (len(tool.Schema) == 0 && tool.Description == "")
}

// messagePart describes a piece of a message. Tool names the one whose result it is, if it is a result.
func messagePart(sent *stream.Part, role, tool string) part {
	p := part{callID: sent.CallID, label: role, bytes: len(sent.Text), features: featuresOf(sent.Text)}
	p.isUsers = role == stream.RoleUser && tool == ""
	switch {
	case tool != "":
		p.group = group{kindResult, tool}
		p.label = "result " + tool
		p.features[toolFraming] = 1
	case sent.Kind == stream.PartOther:
		p.kind = kindOther
		p.label = role + " " + sent.Type
	case role == stream.RoleSystem, role == stream.RoleUser, role == stream.RoleAssistant:
		p.kind = partKind(role)
	default:
		p.kind = kindOther
	}

	switch {
	case sent.Kind == stream.PartOther, tool != "" && hasMedia(sent):
		p.bytes = len(sent.Raw)
		p.hiddenTokens = min(mediaTokens, float64(p.bytes)/4)
	case sent.Kind == stream.PartCall:
		p.label = "call " + sent.Name
		p.features = featuresOf(sent.Name + sent.Text)
		p.features[toolFraming] = 1
	case sent.Kind == stream.PartReasoning:
		p.label = "reasoning"
		p.isReasoning = true
		p.bytes += len(sent.Signature)
		if sent.Text == "" { // The server restores it from the signature.
			p.hiddenTokens = float64(len(sent.Signature)) / 8
		}
	}
	return p
}

// isMedia reports whether a string of JSON is long, and has no spaces, as base64 has none.
func isMedia(value []byte) bool {
	const minBytes = 2 << 10
	return len(value) >= minBytes && !bytes.ContainsAny(value, " \n")
}

// hasMedia reports whether a result holds more than its text, such as an image.
func hasMedia(result *stream.Part) bool {
	if len(result.Raw) > 6*len(result.Text)+512 { // Escapes make a text at most six times as long.
		return true
	}
	for value := range result.Raw.Strings() {
		if isMedia(value) && !strings.Contains(result.Text, string(value[:64])) {
			return true
		}
	}
	return false
}

// withoutMedia returns a part's JSON with its images and files left out, as nobody reads megabytes of base64.
func (o Options) withoutMedia(raw stream.JSON) string {
	const shown = 40 // bytes
	text := string(raw)
	for value := range raw.Strings() {
		if isMedia(value) && !o.Full {
			leftOut := " (" + term.Count(len(value), "byte") + "; --full has them)"
			text = strings.Replace(text, string(value), excerpt.Shorten(value, shown)+leftOut, 1)
		}
	}
	return text
}

func (p *part) holdsMedia() bool { return p.hiddenTokens > 0 && !p.isReasoning }
