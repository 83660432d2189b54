package proxy

import (
	"net/url"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/internal/provider"
)

func clearVariables(t *testing.T) {
	for _, name := range provider.Names() {
		known, _ := provider.Named(name)
		for _, variable := range known.URLVariables {
			t.Setenv(variable.Name, "")
		}
	}
}

func TestOnlyVariablesThatGoTogetherAreSet(t *testing.T) {
	const azure = "https://r.openai.azure.com"
	const ofAzure = "AZURE_OPENAI_BASE_URL=P/v1 AZURE_OPENAI_ENDPOINT=P"
	for _, test := range []struct{ upstream, named, own, inherited, want string }{
		{upstream: "https://api.openai.com/v1", want: "OPENAI_BASE_URL=P/v1"},
		{upstream: "https://api.anthropic.com", want: "ANTHROPIC_BASE_URL=P"},
		{upstream: azure + "/openai/v1", want: ofAzure},
		{upstream: azure + "/openai/v1", own: "OPENAI_BASE_URL", want: ofAzure + " OPENAI_BASE_URL=P/v1"},
		{upstream: "https://gateway.example/openai/v1", named: "azure", want: ofAzure},
		{
			upstream: azure + "/openai/v1", inherited: "OPENAI_BASE_URL=" + azure + "/openai/",
			want: ofAzure + " OPENAI_BASE_URL=P/openai/",
		},
		{
			upstream: "https://gateway.example", inherited: "AZURE_OPENAI_ENDPOINT=https://gateway.example",
			want: "AZURE_OPENAI_ENDPOINT=P",
		},
		{
			upstream: "https://gateway.example/a", inherited: "ANTHROPIC_BASE_URL=https://gateway.example/b",
			want: "OPENAI_BASE_URL=P",
		},
	} {
		clearVariables(t)
		if name, value, isSet := strings.Cut(test.inherited, "="); isSet {
			t.Setenv(name, value)
		}
		upstream, _ := url.Parse(test.upstream)
		named, _ := provider.Named(test.named)
		p := &Proxy{Upstream: upstream, Variables: append(provider.ClientVariables(upstream), named.URLVariables...)}
		if test.own != "" {
			p.Variables = append(p.Variables, provider.Variable(test.own))
		}
		got := strings.Join(p.Settings("P", strings.Fields(test.own)), " ")
		if got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestAVersionThatAnSDKLeftOffIsAdded(t *testing.T) {
	anthropic, _ := provider.Named("anthropic")
	for _, test := range [][3]string{
		{"https://api.anthropic.com", "/messages", "/v1/messages"},
		{"https://api.anthropic.com", "/v1/messages", "/v1/messages"},
		{"https://api.anthropic.com", "/api/hello", "/api/hello"},
		{"https://h/anthropic", "/messages", "/anthropic/v1/messages"},
		{"https://h/v1", "/messages", "/v1/messages"},
	} {
		p := &Proxy{Variables: anthropic.URLVariables}
		p.Upstream, _ = url.Parse(test[0])
		if got := p.target(&url.URL{Path: test[1]}).Path; got != test[2] {
			t.Errorf("%v: got %s", test, got)
		}
	}
}
