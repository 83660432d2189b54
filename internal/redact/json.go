package redact

import (
	"bytes"

	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// A walker finds the credentials in the JSON of a request or an event. The protocol's declaration says where not to
// look: in content, which people, the model and its tools wrote, and in identifiers. All else is searched.
type walker struct {
	secrets    *Secrets
	isRequest  bool
	inGrant    bool // in a request for an OAuth token
	inMetadata bool // which a server stores and does not act on
	// inUnknownHeader says that the JSON is the value of an unknown header, so its fields are judged as headers are.
	inUnknownHeader bool
	// unwrap is set for a document of no known dialect. It returns the declaration of an object inside it, since a
	// gateway may wrap a whole request or event.
	unwrap func(payload.Value) *shape.Declaration
	// onString, if set, is given each string that is not the protocol's structure.
	onString func(payload.Value)

	edits []edit
}

// search finds the credentials of a document. If it has no declaration, detect may find one for a part of it.
func (w *walker) search(v payload.Value, fields *shape.Declaration, detect func(payload.Value) *shape.Declaration) {
	if fields == nil {
		w.unwrap = detect
	}
	w.walk(v, fields.Root().Of(v), harmless)
}

// walk searches a value at a place. Inherited is what the names around it say.
func (w *walker) walk(v payload.Value, at shape.Cursor, inherited sensitivity) {
	role := at.Role(v.Kind())
	switch {
	case v.Kind() < payload.String, role == shape.Identifier:
	case role == shape.Content:
		w.passOver(v)
	case v.Kind() == payload.String:
		if role != shape.Structure || !at.HasValue(v.Str()) {
			w.passOver(v)
			w.searchString(v, inherited)
		}
	case role == shape.Structure:
		for child := range v.Children() {
			w.walk(child, at.Child(v, child), inherited)
		}
	case holdsHeaders(v.Name()):
		w.searchHeaders(v)
	default:
		w.searchContainer(v, inherited)
	}
}

func (w *walker) passOver(v payload.Value) {
	if w.onString == nil {
		return
	}
	if v.Kind() == payload.String {
		w.onString(v)
	}
	for child := range v.Children() {
		w.passOver(child)
	}
}

// searchContainer searches an object or an array whose inside is not declared.
func (w *walker) searchContainer(v payload.Value, inherited sensitivity) {
	wasInMetadata := w.inMetadata
	w.inMetadata = w.inMetadata || holdsMetadata(v.Name())
	// Not all that is under a name such as "auth" is secret, so its values are judged one by one.
	inherited = max(inherited, sensitivityOfContainer(v.Name()))
	for child := range v.Children() {
		w.searchName(v, child)
		var at shape.Cursor
		if w.unwrap != nil && child.Kind() == payload.Object {
			at = w.unwrap(child).Root().Of(child)
		}
		w.walk(child, at, max(inherited, sensitivityOfNamedValue(v, child)))
	}
	w.inMetadata = wasInMetadata
}

// searchName finds a well-known key that is the name of a field, as in a gateway's table of limits by key.
func (w *walker) searchName(object, field payload.Value) {
	if len(findKeyShapes(field.Key())) == 0 {
		return
	}
	start := bytes.LastIndex(object.Raw()[:field.Offset()-object.Offset()], field.Key())
	if start >= 0 {
		w.edits = append(w.edits, shift(findKeyShapes(field.Key()), object.Offset()+start)...)
	}
}

// searchHeaders searches the HTTP headers that a request asks the server to send on, as to an MCP server, or that a
// gateway reports in its reply.
func (w *walker) searchHeaders(v payload.Value) {
	for field := range v.Children() {
		switch {
		case w.isRequest && field.Kind() == payload.String:
			cleaned := w.secrets.Field(field.Name(), field.Str())
			if cleaned != field.Str() {
				w.replace(field, cleaned)
			}
		case w.isRequest || isUnknownParameter(field.Name()):
			w.walk(field, shape.Cursor{}, suspected)
		default:
			w.walk(field, shape.Cursor{}, harmless)
		}
	}
}

func (w *walker) searchString(v payload.Value, inherited sensitivity) {
	name := v.Name()
	text := v.Bytes()
	kind := max(inherited, sensitivityOfField(name))
	if w.inGrant && isGrantSecret(name) {
		kind = certain
	}
	if w.inUnknownHeader && isUnknownParameter(name) {
		kind = max(kind, suspected)
	}
	if kind != harmless && holdsCredential(kind, string(text)) {
		w.mask(v, kind)
		return
	}
	if isEncodedData(text) {
		return
	}

	edits := append(findKeyShapes(text), findLabelledKeys(text)...)
	if w.isRequest { // The string may be a copy of the prompt, so what is in it is no reason to alter the answer.
		for _, e := range edits {
			w.secrets.add(string(text[e.start:e.end]), false)
		}
	}
	// Clients and servers repeat ids in headers that are not known, and those are needed to read the exchange.
	if len(*w.secrets) > 0 && isUnknownParameter(name) && (!w.isRequest || looksRandom(v.Str())) {
		edits = append(edits, w.secrets.find(text, suspected)...)
	}
	edits = append(edits, w.secrets.inLinks(text, w.isRequest && holdsAddress(v))...)
	switch {
	case len(edits) == 0:
	case v.Escaped():
		w.replace(v, string(apply(text, edits)))
	default:
		w.edits = append(w.edits, shift(edits, v.Offset()+1)...)
	}
}

func (w *walker) mask(v payload.Value, kind sensitivity) {
	if w.inMetadata && !looksRandom(v.Str()) { // such as an account_key, which is no reason to alter an answer
		kind = suspected
	}
	if w.isRequest {
		w.secrets.remember(v.Str(), kind)
	}
	w.replace(v, Mask)
}

func (w *walker) replace(v payload.Value, text string) {
	w.edits = append(w.edits, edit{v.Offset(), v.Offset() + len(v.Raw()), string(payload.Quote(text))})
}

func undeclared(payload.Value) *shape.Declaration { return nil }
