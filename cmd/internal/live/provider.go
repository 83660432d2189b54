package live

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// promptTokens is the limit that --prompt sets where the API demands one.
const promptTokens = 1024

// BaseURL returns where a provider is, which the environment may override.
func BaseURL(p provider.Provider) (*url.URL, error) {
	variable := p.EnvPrefix + "_BASE_URL"
	address := cmp.Or(os.Getenv(variable), p.BaseURL)
	if address == "" {
		return nil, fmt.Errorf("%s has no fixed address; set %s", p.Name, variable)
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
	base, err := BaseURL(p)
	if err != nil {
		return nil, err
	}
	body, err := t.bodyFor(p.Dialect)
	if err != nil {
		return nil, err
	}

	header, yes := http.Header{}, payload.JSON("true")
	if p.Dialect != stream.Gemini {
		body.SetText("model", model)
	}
	if p.Dialect != stream.Gemini && p.Dialect != stream.DashScope {
		body.Set("stream", yes)
	}
	if options := payload.MembersOf(body.Get("stream_options").Value()); p.AskForUsage && options.Get("include_usage") == nil {
		body.Set("stream_options", options.Set("include_usage", yes).JSON())
	}
	switch base.Path = strings.TrimSuffix(base.Path, "/"); p.Dialect {
	case stream.OpenAIChat:
		base.Path += "/chat/completions"
	case stream.OpenAIResponses:
		base.Path += "/responses"
	case stream.Anthropic:
		base.Path = strings.TrimSuffix(base.Path, "/v1") + "/v1/messages"
		header.Set("Anthropic-Version", "2023-06-01")
	case stream.Gemini:
		base.Path += "/models/" + strings.TrimPrefix(model, "models/") + ":streamGenerateContent"
		base.RawQuery = strings.TrimPrefix(base.RawQuery+"&alt=sse", "&")
	case stream.Ollama:
		base.Path += "/api/chat"
	case stream.DashScope:
		base.Path += "/services/aigc/text-generation/generation"
		header.Set("X-DashScope-SSE", "enable")
	}

	variable := p.EnvPrefix + "_API_KEY"
	if os.Getenv(variable) == "" && p.OtherKeyEnv != "" && (os.Getenv(p.OtherKeyEnv) != "" || strings.Contains(p.EnvPrefix, "_")) {
		variable = p.OtherKeyEnv
	}
	key := strings.TrimSpace(os.Getenv(variable))
	if t.HasCredential() || key == "" && p.KeyOptional {
		return t.request(base, body.JSON(), header)
	}
	if p.KeyHeader != "" {
		header.Set(p.KeyHeader, key)
	} else {
		header.Set("Authorization", "Bearer "+key)
	}
	r, err := t.request(base, body.JSON(), header)
	if err == nil {
		r.key, r.keyVariable = key, variable
	}
	return r, err
}

func (t Template) bodyFor(dialect stream.Dialect) (*payload.Members, error) {
	body := new(payload.Members)
	if t.Prompt == "" {
		if t.Body == nil {
			return nil, errors.New("there is nothing to send; add --prompt TEXT or -d @request.json")
		}
		v, syntax := payload.Parse(t.Body)
		if syntax != nil {
			return nil, fmt.Errorf("the request body is not JSON, at byte %d: %w", syntax.Offset, syntax)
		} else if v.Kind() != payload.Object {
			return nil, errors.New("the request body is not a JSON object")
		}
		return payload.MembersOf(v), nil
	}
	switch messages := userMessage(t.Prompt); dialect {
	case stream.OpenAIResponses:
		body.SetText("input", t.Prompt)
	case stream.Anthropic:
		body.Set("max_tokens", payload.Integer(promptTokens)).Set("messages", messages)
	case stream.Gemini:
		parts := payload.List(new(payload.Members).SetText("text", t.Prompt).JSON())
		body.Add("contents", new(payload.Members).SetText("role", "user").Set("parts", parts).JSON())
	case stream.DashScope:
		body.Set("input", new(payload.Members).Set("messages", messages).JSON())
	default:
		body.Set("messages", messages)
	}
	return body, nil
}

func userMessage(text string) payload.JSON {
	return payload.List(new(payload.Members).SetText("role", "user").SetText("content", text).JSON())
}
