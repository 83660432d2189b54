package live

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/redact"
)

// RecordedRequest returns the request that FILE or FILE#N names.
func RecordedRequest(argument string, readFile func(name string) ([]byte, error)) (*stream.Exchange, error) {
	name := argument
	mark := strings.LastIndexByte(argument, '#')
	number, err := strconv.Atoi(argument[mark+1:])
	if mark >= 0 && err == nil {
		name = argument[:mark]
	} else {
		number = 0
	}
	data, err := readFile(name)
	if err != nil {
		return nil, err
	}
	requests := RequestsIn(data)
	switch {
	case len(requests) == 0:
		return nil, fmt.Errorf("%s records no request with a body; to send a file as it is, use -d @FILE", name)
	case number == 0 && len(requests) == 1:
		return requests[0], nil
	case number < 1 || number > len(requests):
		return nil, fmt.Errorf("%[1]s records %[2]d requests; pick one, from '%[1]s#1' to '%[1]s#%[2]d'",
			name, len(requests))
	}
	return requests[number-1], nil
}

// RequestsIn returns the exchanges of a file whose requests have a body, in order.
func RequestsIn(data []byte) []*stream.Exchange {
	var exchanges []*stream.Exchange
	// A capture is read as such, because a request that was never answered has no stream.
	recordings, _ := capture.ReadAll(bytes.NewReader(data))
	for _, r := range recordings {
		exchanges = append(exchanges, r.Exchange)
	}
	if len(exchanges) == 0 {
		streams, _ := inspect.ReadAll(bytes.NewReader(data), inspect.Options{}) // with an error there are fewer or none
		slices.SortFunc(streams, func(a, b *stream.Stream) int { return a.Number - b.Number })
		for _, s := range streams {
			exchanges = append(exchanges, s.Exchange)
		}
	}
	return slices.DeleteFunc(slices.Compact(exchanges), func(x *stream.Exchange) bool {
		return len(x.RequestBody) == 0
	})
}

// Resend makes the template send a recorded request again: its body, and the headers that choose features.
func (t *Template) Resend(recorded *stream.Exchange) {
	t.recorded = recorded
	t.Body = recorded.RequestBody
}

func (t Template) recordedDialect() *assemble.Dialect {
	if t.recorded == nil {
		return nil
	}
	return dialect.OfRequest(t.recorded.URL, payload.JSON(t.recorded.RequestBody).Value())
}

// resendTo sends the recorded body as it is. To a base URL it adds the endpoint of the body's dialect.
func (t Template) resendTo(target *url.URL) (*Request, error) {
	d := t.recordedDialect()
	recorded := dialect.ReadRequest(t.recorded.URL, t.Body, "")
	if d == nil || recorded == nil {
		return t.request(target, t.Body, http.Header{})
	}
	endpoint, header := d.Requests.Address(*target, new(payload.Members), recorded.Model, recorded.Stream)
	if strings.Trim(target.Path, "/") == "" || provider.EndsInVersion(target.Path) {
		target = &endpoint
	}
	return t.request(target, t.Body, header)
}

// checkRecordedIsIn refuses to send a recorded body to a provider of another dialect. A translation would be
// another request than the one that is being debugged.
func (t Template) checkRecordedIsIn(d *assemble.Dialect) error {
	recorded := t.recordedDialect()
	if recorded == nil || recorded == d {
		return nil
	}
	return fmt.Errorf("the recorded request is in the dialect %s, and this provider takes %s; "+
		"send it to a URL or to %s",
		recorded.Name, d.Name, strings.Join(provider.Speaking(recorded.Name), ", "))
}

// addRecordedHeaders copies the headers that say what the request means. The rest describe the first client and
// its account, and are no business of another server.
func (t Template) addRecordedHeaders(header http.Header) {
	if t.recorded == nil {
		return
	}
	for name, value := range t.recorded.RequestHeader {
		choosesFeatures := strings.HasSuffix(name, "-beta") || strings.HasSuffix(name, "-version")
		isOfClient := strings.HasPrefix(name, "x-")
		isWanted := name == "content-type" || name == "accept" || (choosesFeatures && !isOfClient)
		if isWanted && !strings.Contains(value, redact.Mask) {
			header.Set(name, value)
		}
	}
}
