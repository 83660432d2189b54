package redact

import (
	"bytes"
	"io"
	"unicode/utf8"

	"github.com/ssescope/ssescope/internal/coding"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// Body returns a request's body without its credentials. It may be JSON, broken JSON, a form or a multipart form.
// Messages and schemas are the user's own text, and lose only the certain credentials.
// It returns the body decoded, and leaves out what cannot be decoded, as that cannot be searched.
func (s *Secrets) Body(body []byte, contentEncoding string, protocols Protocols) []byte {
	// Recorders often keep the header of a body that they have decoded.
	if coding.HasMagic(body) || (contentEncoding != "" && !utf8.Valid(body)) {
		body = decoded(body, contentEncoding)
	}
	w := walker{secrets: s, isRequest: true}
	return w.cleanBody(body, protocols.Request)
}

func (w *walker) cleanBody(body []byte, detect func(payload.Value) *shape.Declaration) []byte {
	if v := payload.JSON(body).Value(); v.Exists() {
		fields := detect(v)
		w.inGrant = v.Get("grant_type").Exists()
		w.search(v, fields, detect)
		*w.secrets = w.secrets.withoutNamesInJSON(v, fields)
	} else {
		w.edits = w.secrets.inUnparsed(body)
	}
	return apply(body, append(w.edits, w.secrets.find(body, certain)...))
}

func decoded(body []byte, contentEncoding string) []byte {
	reader, err := coding.Decode(bytes.NewReader(body), contentEncoding)
	if err != nil {
		return nil
	}
	plain, _ := io.ReadAll(io.LimitReader(reader, limit.EventBytes)) // what came before a fault is kept
	return plain
}

// inUnparsed finds the credentials of a body that is not JSON.
func (s *Secrets) inUnparsed(body []byte) []edit {
	var edits []edit
	where := inRequest
	if bytes.Contains(body, []byte("grant_type")) {
		where = inGrant
	}
	for p := range pairsIn(body, where) {
		value := string(body[p.start:p.end])
		if holdsCredential(p.kind, value) {
			// The pair may be part of a prompt, so it is no reason to alter the answer.
			s.remember(unescape(value), suspected)
			edits = append(edits, masking(p.start, p.end))
		}
	}
	edits = append(edits, s.inLinks(body, true)...)
	return append(edits, s.inText(body)...)
}
