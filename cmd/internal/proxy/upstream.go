package proxy

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/internal/provider"
)

// BasePath returns what a client's base URL should end in.
func (p *Proxy) BasePath() string {
	if path.Base(p.Upstream.Path) == "v1" {
		return "/v1"
	}
	return ""
}

// target joins a request's path to the upstream's, without doubling what both have.
func (p *Proxy) target(requested *url.URL) *url.URL {
	rest := requested.EscapedPath()
	target := *p.Upstream
	target.RawPath = p.prefixFor(rest) + rest
	target.Path, _ = url.PathUnescape(target.RawPath) // both halves were escaped by package url
	target.RawQuery = strings.Trim(p.Upstream.RawQuery+"&"+requested.RawQuery, "&")
	return &target
}

// prefixFor returns what the upstream needs before a requested path.
func (p *Proxy) prefixFor(requested string) string {
	base := strings.TrimSuffix(p.Upstream.EscapedPath(), "/")
	if !provider.EndsInVersion(base) {
		for _, variable := range p.Variables {
			if variable.BareEndpoint != "" && requested == variable.BareEndpoint {
				return base + variable.Path
			}
		}
	}
	parent, version := path.Split(base)
	parent = strings.TrimSuffix(parent, "/")
	first, _, _ := strings.Cut(strings.TrimPrefix(requested, "/"), "/")
	switch {
	case isUnder(requested, base):
		return ""
	case !provider.EndsInVersion(base):
		return base
	case parent != "" && isUnder(requested, parent): // as Azure's SDK calls /openai/deployments beside /openai/v1
		return ""
	case provider.EndsInVersion(first), strings.Contains(requested, "/"+version+"/"):
		// The path has its own version, as /v1alpha/models and /upload/v1beta/files have beside Gemini's /v1beta.
		return parent
	}
	return base
}

func isUnder(path, folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }

func (p *Proxy) isUpstream(address *url.URL) bool {
	return address.Scheme == p.Upstream.Scheme && strings.EqualFold(address.Host, p.Upstream.Host)
}

// rewrite makes the outgoing request what the client would have sent to the target.
func rewrite(pr *httputil.ProxyRequest, target *url.URL) {
	pr.Out.URL = target
	pr.Out.Host = ""
	// ReverseProxy takes these off in order to set its own.
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		pr.Out.Header[name] = pr.In.Header[name]
	}
	// Java's client offers this to any http:// address. It is meant for the proxy, which need not take it up.
	if strings.EqualFold(pr.Out.Header.Get("Upgrade"), "h2c") {
		pr.Out.Header.Del("Upgrade")
		pr.Out.Header.Del("Connection")
	}
	if target.User != nil && pr.Out.Header.Get("Authorization") == "" {
		password, _ := target.User.Password()
		pr.Out.SetBasicAuth(target.User.Username(), password)
	}
}

// keepRedirect points a redirect within the upstream at the proxy, as clients send no key on to another host.
func (p *Proxy) keepRedirect(header http.Header, proxyHost string) {
	location, err := url.Parse(header.Get("Location"))
	if err != nil || !p.isUpstream(location) || p.target(location).Path != location.Path {
		return
	}
	location.Scheme = "http"
	location.Host = proxyHost
	header.Set("Location", location.String())
}

// newTransport returns a transport for one request. A connection is never used twice: the server may close an idle
// one just as a request is written, and that request can then be neither answered nor safely sent again.
func (p *Proxy) newTransport(r *http.Request) *http.Transport {
	transport := live.NewTransport(p.Insecure)
	if r.ProtoMajor == 2 && p.Upstream.Scheme == "http" && p.speaksHTTP2(r.Context()) {
		transport.Protocols = new(http.Protocols)
		transport.Protocols.SetUnencryptedHTTP2(true)
	}
	return transport
}

// speaksHTTP2 greets an upstream without TLS as the client would have (RFC 9113, section 3.4), and sends no request.
// It keeps the answer, since a server of HTTP/1.1 logs each greeting as a bad request.
func (p *Proxy) speaksHTTP2(ctx context.Context) bool {
	const (
		preface       = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
		emptySettings = "\x00\x00\x00\x04\x00\x00\x00\x00\x00"
		typeOffset    = 3 // in a frame's header
		maxWait       = 2 * time.Second
	)
	if known := p.hasHTTP2.Load(); known != nil {
		return *known
	}
	address := net.JoinHostPort(p.Upstream.Hostname(), cmp.Or(p.Upstream.Port(), "80"))
	connection, err := (&net.Dialer{Timeout: maxWait}).DialContext(ctx, "tcp", address)
	if err != nil {
		return false
	}
	defer connection.Close()
	// If either of these fails, so does the read.
	_ = connection.SetDeadline(time.Now().Add(maxWait))
	_, _ = io.WriteString(connection, preface+emptySettings)
	header := make([]byte, len(emptySettings))
	_, err = io.ReadFull(connection, header)
	speaks := err == nil && header[typeOffset] == emptySettings[typeOffset]
	if err == nil { // silence or a hang-up may come from a server that is still starting
		p.hasHTTP2.Store(&speaks)
	}
	return speaks
}
