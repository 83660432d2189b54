package live

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/redact"
)

// Curl returns the request as a shell command. A key from the environment is written as its variable,
// and any other is hidden.
func (r *Request) Curl() string {
	var secrets redact.Secrets
	secrets.Header(r.Header) // so that the URL and the body lose the headers' credentials too
	address := secrets.URL(r.URL.String())
	body := secrets.Body(r.Body, r.Header.Get("Content-Encoding"), dialect.Protocols)
	address = secrets.Known(address)

	command := "curl -N"
	if r.Header.Get("Accept-Encoding") == acceptEncoding {
		command += " --compressed"
	}
	lines := []string{command + " -X " + r.Method + " " + quote(address)}
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		for _, value := range r.Header[name] {
			switch {
			case name == "User-Agent" && value == userAgent, name == "Accept-Encoding" && value == acceptEncoding:
			case r.fromEnvironment[name] != "":
				lines = append(lines, `-H "`+name+": "+r.fromEnvironment[name]+`"`)
			default:
				lines = append(lines, "-H "+quote(name+": "+secrets.Field(name, value)))
			}
		}
	}
	if r.Body != nil {
		lines = append(lines, "--data-raw "+quote(string(body)))
	}
	return strings.Join(lines, " \\\n  ")
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// HeadPrinter returns a function that writes the heads of an exchange as curl -v does, without credentials.
func HeadPrinter(w io.Writer, withRequest bool) func(*stream.Exchange) {
	return func(x *stream.Exchange) {
		var text strings.Builder
		add := func(prefix, first string, header stream.Header) {
			fmt.Fprintln(&text, prefix, term.Line(first))
			for _, name := range slices.Sorted(maps.Keys(header)) {
				fmt.Fprintln(&text, prefix, term.Line(name+": "+header[name]))
			}
			fmt.Fprintln(&text, prefix)
		}
		if withRequest {
			add(">", x.Method+" "+x.URL, x.RequestHeader)
		}
		if x.Status != 0 {
			add("<", fmt.Sprint(x.Status, " ", http.StatusText(x.Status)), x.Header)
		}
		fmt.Fprint(w, text.String()) // in one write, as several requests may be under way
	}
}
