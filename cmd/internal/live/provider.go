package live

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/provider"
)

// BaseURL returns where a provider is, which the environment may override.
func BaseURL(p provider.Provider) (*url.URL, error) {
	address, variable, err := p.Address(os.Getenv)
	if err != nil {
		return nil, err
	}
	base, err := ParseURL(address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", variable, err)
	}
	return base, nil
}

// ToProvider makes a request to a provider, with its own key and no other.
// It sets the model, asks for a stream and for usage, and changes nothing else.
func (t Template) ToProvider(p provider.Provider, model string) (*Request, error) {
	d := dialect.Named(p.Dialect)
	body, err := t.bodyFor(d)
	if err != nil {
		return nil, err
	}
	d.Requests.Address(url.URL{}, body, model, true) // so that the fields keep their usual order
	if p.AskForUsage && d.Requests.AskForUsage != nil {
		d.Requests.AskForUsage(body)
	}
	t.Prompt = ""
	t.Body = body.JSON()
	return t.ToProviderAs(p, model, true)
}

// ToProviderAs is like [Template.ToProvider], but can ask for a non-streaming response, and does not ask for usage.
func (t Template) ToProviderAs(p provider.Provider, model string, streamed bool) (*Request, error) {
	base, err := BaseURL(p)
	if err != nil {
		return nil, err
	}
	r, err := t.ToBase(base, dialect.Named(p.Dialect), model, streamed)
	if err != nil || t.givesKey() {
		return r, err
	}

	r.fromEnvironment = map[string]string{}
	for _, key := range p.KeysToTry(os.Getenv) {
		value := strings.TrimSpace(os.Getenv(key.Variable))
		if value != "" && (len(r.fromEnvironment) == 0 || p.SendsEveryKey) {
			r.setKey(keyHeader(p, key), key.Variable, value)
		}
	}
	if len(r.fromEnvironment) == 0 && !p.KeyOptional && !t.HasCredential() {
		usual := p.UsualKey()
		r.setKey(keyHeader(p, usual), usual.Variable, "")
		r.missingKey = fmt.Errorf("there is no key; set %s", usual.Variable)
	}
	return r, nil
}

func (r *Request) setKey(header, variable, value string) {
	scheme := ""
	if header == "Authorization" {
		scheme = "Bearer "
	}
	r.Header.Set(header, scheme+value)
	r.fromEnvironment[header] = scheme + "$" + variable
}

// keyHeader returns the name of the header that a key goes in.
func keyHeader(p provider.Provider, key provider.Key) string {
	ofDialect := ""
	if d := dialect.Named(p.Dialect); d != nil && d.Requests != nil {
		ofDialect = d.Requests.KeyHeader
	}
	return http.CanonicalHeaderKey(cmp.Or(key.Header, ofDialect, "Authorization"))
}
