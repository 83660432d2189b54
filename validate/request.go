package validate

import (
	"errors"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/conversation"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/schema"
)

// A requestChecker is the part of a Checker that the rules about requests use.
type requestChecker struct {
	tools   *stream.Request // holds only the tools of Options.Tools; nil if none were given
	schemas *schema.Cache   // nil in a zero Checker
}

func newRequestChecker(options Options) (requestChecker, error) {
	c := requestChecker{schemas: new(schema.Cache)}
	if options.Tools == nil {
		return c, nil
	}
	c.tools = readTools(options.Tools)
	if c.tools == nil {
		return c, errors.New("the tools are not a JSON array of tools with names")
	}
	return c, nil
}

// readTools reads a list of tools, or those of a whole request, in the first dialect that finds names in it.
func readTools(text payload.JSON) *stream.Request {
	body := text.Value()
	if body.Kind() == payload.Array {
		body = new(payload.Members).Set("tools", text).JSON().Value()
	}
	for _, d := range dialect.All() {
		if d.Requests == nil {
			continue
		}
		read := d.Requests.Read(body)
		if len(toolNames(read)) > 0 {
			return &stream.Request{Tools: read.Tools, OpenTools: read.OpenTools}
		}
	}
	return nil
}

// toolNames lists the names that a request's tools can be called by, in order.
func toolNames(request *stream.Request) []string {
	var names []string
	for _, tool := range request.Tools {
		if tool.Name != "" {
			names = append(names, tool.Name)
		}
	}
	slices.Sort(names)
	return names
}

// A requestReview is the part of a review that the rules about requests use.
type requestReview struct {
	request *stream.Request     // with the tools of Options.Tools; nil if neither it nor they are known
	sent    *stream.Request     // as the client sent it; nil if it is not known
	turn    *conversation.Turn  // nil if the stream is checked on its own
	stored  *storedConversation // likewise
}

func (r *review) readRequest() {
	if r.turn != nil {
		r.sent = r.turn.Request
	} else {
		r.sent = dialect.Request(r.Stream)
	}
	if r.sent != nil && r.sent.Resumes { // the demands were in the request that began the stream
		r.sent = nil
	}
	given := r.checker.tools
	switch {
	case given == nil:
		r.request = r.sent
	case r.sent == nil:
		r.request = given
	default:
		merged := *r.sent
		merged.Tools = given.Tools
		merged.OpenTools = given.OpenTools
		r.request = &merged
	}
}

func (r *review) requestForcesCall() bool {
	return r.request != nil && r.request.ToolChoice == stream.ToolsRequired
}

func (r *review) requestWantsJSON() bool { return r.request != nil && r.request.WantsJSON }

func (r *review) requestHasTools() bool { return r.request != nil && len(r.request.Tools) > 0 }
