package repeat

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
)

// ReadRequests returns a copy of a template for each request in a file or a folder.
// A file holds JSON lines of bodies, or is any input that records requests.
func ReadRequests(ctx context.Context, name string, template live.Template) ([]live.Template, error) {
	info, err := os.Stat(name)
	if err == nil && info.IsDir() {
		recorded, err := requestsInFolder(ctx, name)
		if err != nil {
			return nil, err
		}
		return resending(recorded, name, template)
	}

	data, err := source.ReadText(name)
	if err != nil {
		return nil, err
	}
	if !beginsWithBody(data) {
		return resending(live.RequestsIn(data), name, template)
	}
	var templates []live.Template
	for i, line := range bytes.Split(data, []byte("\n")) {
		template.Body = bytes.TrimSpace(line)
		if len(template.Body) == 0 {
			continue
		}
		err := checkBody(template.Body)
		if err != nil && len(templates) == 1 && template.Body[0] != '{' { // a request, and then its reply
			return resending(live.RequestsIn(data), name, template)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
		templates = append(templates, template)
	}
	return templates, nil
}

// beginsWithBody reports whether the first line is a request's body, and not a record that holds one. Lines of bodies
// do not go through the reader, which would skip a broken one, and mask whatever looks like a credential.
func beginsWithBody(data []byte) bool {
	first, _, _ := bytes.Cut(bytes.TrimSpace(data), []byte("\n"))
	read := live.RequestsIn(first)
	masked := new(redact.Secrets).Body(first, "", dialect.Protocols)
	return len(read) == 1 && payload.Equal(read[0].RequestBody, masked)
}

func checkBody(line []byte) error {
	body, syntax := payload.Parse(line)
	switch {
	case syntax != nil:
		return fmt.Errorf("the line is not JSON: %w", syntax)
	case dialect.OfRequest("", body) == nil:
		return errors.New("the line is not a request to a model")
	default:
		return nil
	}
}

func requestsInFolder(ctx context.Context, folder string) ([]*stream.Exchange, error) {
	groups, err := source.Resolve(&source.Config{Arguments: []string{folder}})
	if err != nil {
		return nil, err
	}
	var recorded []*stream.Exchange
	keep := func(s *stream.Stream) {
		if len(s.Exchange.RequestBody) > 0 {
			recorded = append(recorded, s.Exchange)
		}
	}
	for _, in := range slices.Concat(groups...) {
		err := in.Read(ctx, source.Visitor{Observer: stream.Observer{Stream: keep}})
		_, isSkipped := errors.AsType[*source.SkippedError](err)
		if err != nil && !isSkipped {
			return nil, fmt.Errorf("%s: %w", in.Name, err)
		}
	}
	return slices.Compact(recorded), nil
}

func resending(recorded []*stream.Exchange, name string, template live.Template) ([]live.Template, error) {
	if len(recorded) == 0 {
		return nil, fmt.Errorf("%s holds no request to a model; write one JSON body on each line, "+
			"or send the file as it is with -d @FILE", name)
	}
	templates := make([]live.Template, len(recorded))
	for i, x := range recorded {
		templates[i] = template
		templates[i].Resend(x)
	}
	return templates, nil
}
