// Package provider holds what is known of each provider, as data.
package provider

import (
	"net/url"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A Provider is a server of some dialect.
type Provider struct {
	Name    string
	Dialect stream.Dialect

	// How to call it. A provider with no EnvPrefix can only be recognised.
	BaseURL     string // PREFIX_BASE_URL overrides it
	EnvPrefix   string // the key is in PREFIX_API_KEY
	OtherKeyEnv string
	KeyOptional bool
	KeyHeader   string // "" stands for "Authorization: Bearer"
	AskForUsage bool   // it reports usage on stream_options.include_usage

	// How to recognise it.
	Hosts   []string // suffixes, besides the host of BaseURL
	Headers []string // response headers
	Marks   []Mark

	// How its healthy streams depart from their dialect.
	NoTerminator        bool     // it never sends [DONE]
	ReasoningAddsToSum  bool     // reasoning is in the total, but not in the output
	ContentBeforeCalls  bool     // it promises no text after a tool call begins
	NoTransform         bool     // it promises Cache-Control: no-transform
	InputParts          []string // members of its usage that add up to the input
	NeedsReasoningField bool     // a message with tool calls must return reasoning_content, even empty
}

// A Mark is something in a stream that points at a provider: the path of a
// member, or one of the habits below.
type Mark string

// Marks that are not member names.
const (
	EmptyCallID       Mark = `"id":"" on later tool fragments`
	OllamaFingerprint Mark = "the fingerprint fp_ollama"
	OpenRouterComment Mark = "the comment OPENROUTER PROCESSING"
)

// Named returns the provider with the given name.
func Named(name string) (Provider, bool) {
	i := slices.IndexFunc(table, func(p Provider) bool { return p.Name == name })
	if i < 0 {
		return Provider{}, false
	}
	return table[i], true
}

// Detect names the provider of a stream, and the sign that shows it. The host
// is the best evidence, then headers, then marks. A model's name is none: it
// does not say who serves the model.
func Detect(dialect stream.Dialect, x *stream.Exchange, has func(Mark) bool) (name, sign string) {
	if host := hostOf(x.URL); host != "" && host != "localhost" {
		var found *Provider
		for i := range table {
			if p := &table[i]; p.serves(host) && (found == nil || p.Dialect == dialect) {
				found = p
			}
		}
		if found != nil {
			return found.Name, "the host " + host
		}
	}
	for i := range table {
		for _, header := range table[i].Headers {
			if _, sent := x.Header[header]; sent && table[i].Dialect == dialect {
				return table[i].Name, "the header " + header
			}
		}
	}
	for i := range table {
		for _, mark := range table[i].Marks {
			if table[i].Dialect == dialect && has(mark) {
				return table[i].Name, mark.describe()
			}
		}
	}
	return "", ""
}

func (p *Provider) serves(host string) bool {
	return host == hostOf(p.BaseURL) || slices.ContainsFunc(p.Hosts, func(suffix string) bool {
		return strings.HasSuffix("."+host, "."+suffix)
	})
}

func hostOf(address string) string {
	if address == "" {
		return ""
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}

func (m Mark) describe() string {
	if strings.Contains(string(m), " ") {
		return string(m)
	}
	return "the member " + string(m)
}

// Names lists the providers by name.
func Names() []string {
	names := make([]string, len(table))
	for i := range table {
		names[i] = table[i].Name
	}
	slices.Sort(names)
	return names
}
