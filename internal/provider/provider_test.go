package provider_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/provider"
)

func TestAddressFollowsTheOfficialVariables(t *testing.T) {
	for _, test := range []struct{ name, variable, value, want string }{
		{"ollama", "OLLAMA_HOST", "gpu-box", "http://gpu-box:11434/"},
		{"ollama", "OLLAMA_HOST", "0.0.0.0:8000", "http://127.0.0.1:8000/"},
		{"ollama", "OLLAMA_HOST", "https://ollama.example", "https://ollama.example"},
		{"ollama-openai", "OLLAMA_HOST", ":9000", "http://127.0.0.1:9000/v1"},
		{"azure", "AZURE_OPENAI_ENDPOINT", "https://r.example/", "https://r.example/openai/v1"},
		{"azure", "AZURE_OPENAI_ENDPOINT", "https://r.example/openai/v1/", "https://r.example/openai/v1/"},
		{"gemini", "GOOGLE_GEMINI_BASE_URL", "http://gateway", "http://gateway/v1beta"},
		{"groq", "GROQ_BASE_URL", "http://gateway", "http://gateway/openai/v1"},
		{"cohere", "CO_API_URL", "http://gateway", "http://gateway/v2"},
		{"bedrock", "AWS_DEFAULT_REGION", "eu-west-1", "https://bedrock-runtime.eu-west-1.amazonaws.com"},
		{"bedrock", "", "", "bedrock has an address for each region; set AWS_REGION"},
		{"azure", "", "", "azure has no fixed address; set AZURE_OPENAI_ENDPOINT"},
	} {
		p, _ := provider.Named(test.name)
		environment := map[string]string{test.variable: test.value}
		got, _, err := p.Address(func(name string) string { return environment[name] })
		if err != nil {
			got = err.Error()
		}
		if got != test.want {
			t.Errorf("%s with %s=%s: got %s, want %s", test.name, test.variable, test.value, got, test.want)
		}
	}
}

func TestEveryProviderCanBeCalled(t *testing.T) {
	for _, name := range provider.Names() {
		p, _ := provider.Named(name)
		if len(p.URLVariables) == 0 || p.UsualKey().Variable == "" {
			t.Errorf("%s has no variable for its address or key", name)
		}
	}
}

func TestARemoteServerGetsOnlyItsOwnSDKs(t *testing.T) {
	for address, want := range map[string]string{
		"https://api.anthropic.com":         "ANTHROPIC_BASE_URL",
		"https://api.moonshot.ai/v1":        "MOONSHOT_BASE_URL KIMI_BASE_URL OPENAI_BASE_URL",
		"https://api.moonshot.ai/anthropic": "ANTHROPIC_BASE_URL",
		"https://gateway.example/v1":        "OPENAI_BASE_URL",
		"http://127.0.0.1:9/v1": "OPENAI_BASE_URL ANTHROPIC_BASE_URL " +
			"GEMINI_BASE_URL GOOGLE_GEMINI_BASE_URL",
	} {
		server, _ := url.Parse(address)
		var names []string
		for _, variable := range provider.ClientVariables(server) {
			names = append(names, variable.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

func TestALogFieldNamesTheProvider(t *testing.T) {
	for _, test := range []struct {
		dialect            stream.Dialect
		field, value, want string
	}{
		{"openai-chat", "provider", "Moonshot", "kimi"},
		{"openai-chat", "custom_llm_provider", "dashscope", "qwen"},
		{"openai-responses", "gen_ai.provider.name", "openai", "openai-responses"},
		{"openai-chat", "api_base", "https://api.deepseek.com/v1", "deepseek"},
		{"bedrock", "url", "https://bedrock-runtime.us-east-1.amazonaws.com/model/m/converse", "bedrock"},
		{"openai-chat", "team", "anthropic", ""},
		{"openai-chat", "provider", "in-house", ""},
	} {
		if got, _ := provider.OfFields(test.dialect, map[string]string{test.field: test.value}); got != test.want {
			t.Errorf("%s=%s: got %q, want %q", test.field, test.value, got, test.want)
		}
	}
}
