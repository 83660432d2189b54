package redact

import (
	"bytes"
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
)

// A walker finds the credentials in the JSON of a request or an event. It tells three regions apart: the conversation,
// which people and the model wrote; schemas; and the settings around them, which is where credentials go.
type walker struct {
	secrets    *Secrets
	isRequest  bool
	inError    bool
	inLabels   bool // in metadata, which a server stores and does not act on
	inVendor   bool // in a member that does not lead to the conversation
	inNamesake bool // in a vendor's member with a name such as input, which may be a copy of the prompt
	inGrant    bool // in a request for an OAuth token

	event  payload.Value // the whole event, unless only its vendor members are walked
	parent payload.Value // of the setting that is being walked
	// spoken, if set, is given each string of the conversation.
	spoken func(payload.Value)

	edits []edit
}

// isSchema reports whether a value is a JSON schema, whose names and examples only describe credentials.
func isSchema(v payload.Value) bool {
	if v.Kind() != payload.Object {
		return false
	}
	if bytes.HasSuffix(v.Key(), []byte("chema")) {
		return true
	}
	properties := v.Get("properties")
	isDescribed := v.Get("type").Exists() || string(v.Key()) == "parameters" ||
		properties.First().Kind() == payload.Object
	return (isDescribed && properties.Kind() == payload.Object) || v.Get("$defs").Exists() || v.Get("$schema").Exists()
}

// isForCommand reports whether a member of a request holds what a tool's program is started with.
func (w *walker) isForCommand(v payload.Value) bool {
	return w.isRequest && (string(v.Key()) == "args" || string(v.Key()) == "env")
}

// settings walks a value outside the conversation. Inherited is what the names around it say.
func (w *walker) settings(v payload.Value, inherited sensitivity) {
	switch {
	case v.Kind() < payload.String || isSchema(v):
	case w.isForCommand(v) && v.Kind() != payload.String:
		w.members(v, suspected)
	case w.inGrant && v.Kind() == payload.String && isGrantSecret(v.Name()):
		w.setting(v, certain)
	case !isConversation(v) || (w.inError && string(v.Key()) != "failed_generation"):
		w.byKind(v, inherited)
	case w.isNamesake(v):
		wasInNamesake := w.inNamesake
		w.inNamesake = true
		w.byKind(v, inherited)
		w.inNamesake = wasInNamesake
	case !w.isRequest && holdsParts(v) && hasKnownLayout(w.event):
		w.parts(v)
	default:
		w.conversation(v)
	}
}

// byKind walks a string, headers or other members that are known to be settings.
func (w *walker) byKind(v payload.Value, inherited sensitivity) {
	switch {
	case v.Kind() == payload.String:
		w.setting(v, inherited)
	case bytes.HasSuffix(v.Key(), []byte("eaders")):
		w.headers(v)
	default:
		// Not all that is under a name such as "auth" is secret, so its values are judged one by one.
		w.members(v, max(inherited, min(sensitivityOfMember(v.Name()), suspected)))
	}
}

// members walks the settings in an object or an array.
func (w *walker) members(v payload.Value, kind sensitivity) {
	wasInError := w.inError
	wasInLabels := w.inLabels
	wasInVendor := w.inVendor
	w.inVendor = w.inVendor || !leadsToConversation(v)
	w.inError = w.inError || (!w.isRequest && isError(v))
	w.inLabels = w.inLabels || string(v.Key()) == "metadata"
	for child := range v.Children() {
		w.parent = v
		if string(child.Key()) == "value" { // as in {"name": "API_KEY", "value": …}
			w.settings(child, max(kind, min(sensitivityOfLabel(v.Get("name").Str()), suspected)))
		} else {
			w.settings(child, kind)
		}
	}
	w.inError = wasInError
	w.inLabels = wasInLabels
	w.inVendor = wasInVendor
}

func (w *walker) setting(v payload.Value, inherited sensitivity) {
	text := v.Bytes()
	kind := max(inherited, sensitivityOfMember(v.Name()))
	switch {
	case kind != harmless && holdsCredential(kind, string(text)):
		w.mask(v, kind)
		return
	case !w.isRequest && (w.inError || isErrorText(v)):
		w.rewrite(v, text, w.secrets.inText(text))
		return
	case isEncodedData(text):
		return
	}
	isProse := string(v.Key()) == "description" || w.inNamesake
	edits := findKeyShapes(text)
	if w.isRequest && !isProse { // a string may hold settings of its own, as a connection string does
		edits = append(edits, findLabelledKeys(text)...)
	}
	if w.isRequest && !w.inNamesake { // a key in a prompt is no reason to alter the answer
		for _, e := range edits {
			w.secrets.remember(string(text[e.start:e.end]), suspected)
		}
	}
	if w.mayRepeatKey(v) {
		edits = append(edits, w.secrets.find(text, suspected)...)
	}
	if !isProse {
		edits = append(edits, w.secrets.inLinks(text, w.isRequest && isAddress(v))...)
	}
	w.rewrite(v, text, edits)
}

// mayRepeatKey reports whether a suspected credential in a setting is to be hidden. Clients and servers repeat ids and
// models in headers that are not known, and those are needed to read the exchange.
func (w *walker) mayRepeatKey(v payload.Value) bool {
	switch string(v.Key()) {
	case "model", "conversation", "prompt_cache_key":
		return false
	}
	if bytes.HasSuffix(v.Key(), []byte("id")) || len(*w.secrets) == 0 {
		return false
	}
	return !w.isRequest || looksRandom(v.Str())
}

func isError(v payload.Value) bool {
	hasMessage := v.Get("message").Kind() == payload.String
	return string(v.Key()) == "error" || (hasMessage && (v.Get("code").Exists() || v.Get("type").Is("error")))
}

func isErrorText(v payload.Value) bool {
	switch string(v.Key()) {
	case "error", "errorText", "detail":
		return true
	}
	return false
}

func isAddress(v payload.Value) bool {
	name := normalise(v.Name())
	return strings.HasSuffix(name, "url") || strings.HasSuffix(name, "uri")
}

// headers walks the HTTP headers that a request asks the server to send on, as to an MCP server, or that a gateway
// reports in its reply.
func (w *walker) headers(v payload.Value) {
	for field := range v.Children() {
		switch {
		case w.isRequest && field.Kind() == payload.String:
			cleaned := w.secrets.Field(field.Name(), field.Str())
			if cleaned != field.Str() {
				w.replace(field, cleaned)
			}
		case w.isRequest || isUnknownParameter(field.Name()):
			w.settings(field, suspected)
		default:
			w.settings(field, harmless)
		}
	}
}

// conversation walks messages, which are left as they are, but for the tools and the links to files that they hold.
func (w *walker) conversation(v payload.Value) {
	if !w.isRequest && w.spoken == nil {
		return
	}
	if v.Kind() == payload.String {
		w.said(v)
		return
	}
	for child := range v.Children() {
		switch name := string(child.Key()); {
		case w.isRequest && (name == "input" || name == "args" || name == "arguments"):
			// The model wrote these, and they must go back as they came.
		case w.isRequest && name == "tools":
			w.settings(child, harmless)
		default:
			w.conversation(child)
		}
	}
}

func (w *walker) said(v payload.Value) {
	switch {
	case w.spoken != nil:
		w.spoken(v)
	case isAddress(v) && !bytes.HasPrefix(v.Raw(), []byte(`"data:`)):
		text := v.Bytes()
		w.rewrite(v, text, w.secrets.inLinks(text, false))
	}
}

func (w *walker) mask(v payload.Value, kind sensitivity) {
	if w.inLabels && !looksRandom(v.Str()) { // such as an account_key, which is no reason to alter an answer
		kind = suspected
	}
	if w.isRequest {
		w.secrets.remember(v.Str(), kind)
	}
	w.replace(v, Mask)
}

// rewrite makes edits in the text of a string.
func (w *walker) rewrite(v payload.Value, text []byte, edits []edit) {
	if len(edits) == 0 {
		return
	}
	if v.Escaped() {
		w.replace(v, string(apply(text, edits)))
	} else {
		w.edits = append(w.edits, shift(edits, v.Offset()+1)...)
	}
}

func (w *walker) replace(v payload.Value, text string) {
	w.edits = append(w.edits, edit{v.Offset(), v.Offset() + len(v.Raw()), string(payload.Quote(text))})
}
