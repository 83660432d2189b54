package live

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
	"github.com/ssescope/ssescope/internal/redact"
)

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
	kept := http.Header{}
	for name, value := range t.recorded.RequestHeader {
		choosesFeatures := strings.HasSuffix(name, "-beta") || strings.HasSuffix(name, "-version")
		isOfClient := strings.HasPrefix(name, "x-")
		isWanted := name == "content-type" || name == "accept" || (choosesFeatures && !isOfClient)
		if isWanted && !strings.Contains(value, redact.Mask) {
			kept.Set(name, value)
		}
	}
	maps.Copy(header, kept)
}
