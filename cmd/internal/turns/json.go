package turns

import (
	"bytes"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/usage"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/conversation"
	"github.com/ssescope/ssescope/internal/payload"
)

type conversationJSON struct {
	Conversation int              `json:"conversation"`
	Totals       totalsJSON       `json:"totals"`
	ContextTurn  int              `json:"context_turn"`
	Context      []shareJSON      `json:"context"`
	UnusedTools  []string         `json:"unused_tools"`
	System       []string         `json:"system,omitzero"`
	Tools        []jsontext.Value `json:"tools,omitzero"`
	Turns        []*turnJSON      `json:"turns"`
}

type totalsJSON struct {
	usage.Tokens
	Cost         stream.Count `json:"cost"`
	ModelTime    *float64     `json:"model_ms"`
	ClientTime   *float64     `json:"client_ms"`
	WithoutUsage int          `json:"turns_without_usage"`
}

type shareJSON struct {
	Kind      partKind     `json:"kind"`
	Name      *string      `json:"name"`
	Tokens    stream.Count `json:"tokens"`
	Estimated bool         `json:"estimated"`
	Bytes     int          `json:"bytes"`
}

type turnJSON struct {
	Turn       int              `json:"turn"`
	Source     string           `json:"source"`
	Line       int              `json:"line"`
	Status     stream.Status    `json:"status"`
	HTTPStatus int              `json:"http_status,omitzero"`
	Follows    *linkJSON        `json:"follows"`
	Repeats    int              `json:"repeats,omitzero"`
	RetriedBy  int              `json:"retried_by,omitzero"`
	Side       bool             `json:"side_request,omitzero"`
	Started    *time.Time       `json:"started"`
	Waited     *float64         `json:"waited_ms"`
	Tokens     usage.Tokens     `json:"tokens"`
	Cost       stream.Count     `json:"cost"`
	CacheMiss  *missJSON        `json:"cache_miss,omitzero"`
	Added      []jsontext.Value `json:"added"`
	Changes    []string         `json:"changes"`
	Request    jsontext.Value   `json:"request,omitzero"`
	Reply      jsontext.Value   `json:"reply"`
	Findings   stream.Findings  `json:"findings"`

	err error // in writing the reply
}

type linkJSON struct {
	Turn    int    `json:"turn"`
	Reason  string `json:"reason"`
	Guessed bool   `json:"guessed"`
}

type missJSON struct {
	Tokens        float64      `json:"tokens"`
	Cost          stream.Count `json:"cost"`
	PromptChanged bool         `json:"prompt_changed"`
}

// turnObject returns what an exchange alone says of a turn. It holds copies, so that the request can be let go.
func (o Options) turnObject(e exchange) *turnJSON {
	s := e.Stream
	object := &turnJSON{
		Turn:       e.Number,
		Source:     s.Source,
		Line:       conversation.RequestLine(s),
		Status:     s.Status,
		HTTPStatus: s.Exchange.Status,
		Repeats:    e.Repeats,
		Changes:    e.Changes,
	}
	object.Reply, object.err = json.Marshal(s, view.JSONOptions)
	if !s.Exchange.Started.IsZero() {
		object.Started = new(s.Exchange.Started.UTC())
	}
	if e.Follows > 0 {
		object.Follows = &linkJSON{Turn: e.Follows, Reason: e.Link, Guessed: e.Guessed}
	}
	for _, message := range e.Added {
		object.Added = append(object.Added, view.Raw(bytes.Clone(message.Raw)))
	}
	switch {
	case o.Turn == 0:
	case e.Request != nil:
		object.Request = s.Exchange.RequestBody
	default:
		object.Request = view.Raw(payload.Quote(s.Exchange.RequestBody))
	}
	return object
}

// WriteJSON writes a conversation's object. It needs [Options.JSON].
func (r *Run) WriteJSON(screen *term.Screen) {
	object := conversationJSON{
		Conversation: r.number,
		ContextTurn:  r.last.number,
		Totals: totalsJSON{
			Tokens:       r.totals.Tokens,
			Cost:         r.totals.Cost(),
			ModelTime:    view.Milliseconds(r.modelTime),
			ClientTime:   view.Milliseconds(r.clientTime),
			WithoutUsage: r.totals.WithoutUsage,
		},
	}
	for _, s := range r.contextOf(r.last) {
		entry := shareJSON{s.kind, view.OrNull(s.name), s.tokens, s.isEstimated, s.bytes}
		object.Context = append(object.Context, entry)
		if r.isUnused(s.group) {
			object.UnusedTools = append(object.UnusedTools, s.name)
		}
	}
	for _, p := range r.askedFor() {
		if p.kind == kindTool {
			object.Tools = append(object.Tools, view.Raw(payload.JSON(p.text.Value())))
		} else {
			object.System = append(object.System, p.text.Value())
		}
	}
	for _, t := range r.shown {
		screen.Fail(t.object.err)
		object.Turns = append(object.Turns, t.finalObject())
	}
	view.JSON(screen, object)
}

func (t *turn) finalObject() *turnJSON {
	object := t.object
	object.Side = t.isAside
	object.Waited = view.Milliseconds(t.waited)
	object.Tokens = t.bill.Tokens
	object.Cost = t.bill.Cost
	object.Findings = t.findings
	if t.retriedBy != nil {
		object.RetriedBy = t.retriedBy.number
	}
	if t.cacheMissed > 0 {
		object.CacheMiss = &missJSON{Tokens: t.cacheMissed, Cost: t.missCost(), PromptChanged: !t.keepsPrompt()}
	}
	return object
}
