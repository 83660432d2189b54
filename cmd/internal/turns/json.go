package turns

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/conversation"
	"github.com/ssescope/ssescope/internal/payload"
)

type conversationJSON struct {
	Conversation int              `json:"conversation"`
	Turns        []jsontext.Value `json:"turns"`
}

type turnJSON struct {
	Turn       int              `json:"turn"`
	Source     string           `json:"source"`
	Line       int              `json:"line"`
	Status     stream.Status    `json:"status"`
	HTTPStatus int              `json:"http_status,omitzero"`
	Follows    *linkJSON        `json:"follows"`
	Repeats    int              `json:"repeats,omitzero"`
	Added      []jsontext.Value `json:"added"`
	Changes    []string         `json:"changes"`
	Request    jsontext.Value   `json:"request,omitzero"`
	Reply      *stream.Stream   `json:"reply"`
	Findings   stream.Findings  `json:"findings"`
}

type linkJSON struct {
	Turn    int    `json:"turn"`
	Reason  string `json:"reason"`
	Guessed bool   `json:"guessed"`
}

// JSON returns a turn's object. It is made at once, so that the turn's request can be let go.
func (o Options) JSON(e Exchange) (jsontext.Value, error) {
	s := e.Stream
	object := turnJSON{
		Turn:       e.Number,
		Source:     s.Source,
		Line:       conversation.RequestLine(s),
		Status:     s.Status,
		HTTPStatus: s.Exchange.Status,
		Repeats:    e.Repeats,
		Changes:    e.Changes,
		Reply:      s,
		Findings:   e.Findings,
	}
	if e.Follows > 0 {
		object.Follows = &linkJSON{Turn: e.Follows, Reason: e.Link, Guessed: e.Guessed}
	}
	for _, message := range e.Added {
		object.Added = append(object.Added, view.Raw(message.Raw))
	}
	switch {
	case !o.Request:
	case e.Request != nil:
		object.Request = s.Exchange.RequestBody
	default:
		object.Request = view.Raw(payload.Quote(s.Exchange.RequestBody))
	}
	return json.Marshal(object, view.JSONOptions())
}

// WriteJSON writes a conversation's object, given those of its turns.
func WriteJSON(screen *term.Screen, c *Conversation[jsontext.Value]) {
	view.JSON(screen, conversationJSON{Conversation: c.Number, Turns: c.Turns})
}
