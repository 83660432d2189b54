package live

import (
	"net/http"
	"testing"

	"github.com/ssescope/ssescope/internal/provider"
)

// Anthropic's SDKs for Python and TypeScript send each key that is set, in a header of its own.
func TestAnthropicKeysAreSentAsItsSDKsSendThem(t *testing.T) {
	t.Setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:1")
	anthropic, _ := provider.Named("anthropic")
	cases := []struct{ key, token, authorization string }{
		{"first", "", ""},
		{"", "second", "Bearer second"},
		{"first", "second", "Bearer second"},
	}
	for _, c := range cases {
		t.Setenv("ANTHROPIC_API_KEY", c.key)
		t.Setenv("ANTHROPIC_AUTH_TOKEN", c.token)
		r, err := Template{Prompt: "Hi"}.ToProvider(*anthropic, "m")
		if err != nil {
			t.Fatal(err)
		}
		if r.Header.Get("X-Api-Key") != c.key || r.Header.Get("Authorization") != c.authorization {
			t.Errorf("%v gives %v", c, r.Header)
		}
	}
}

func TestAnAddressIsShownWithoutTheKeyOfAHeader(t *testing.T) {
	template := Template{Headers: []string{"Authorization: Bearer short-key7"}}
	got := template.Conceal("http://127.0.0.1:1/short-key7/v1")
	if got != "http://127.0.0.1:1/REDACTED/v1" {
		t.Errorf("got %s", got)
	}
}

func TestAKeyFollowsARedirectOnlyToItsOwnHostAndScheme(t *testing.T) {
	first, _ := http.NewRequest(http.MethodPost, "https://localhost/a", nil)
	for address, keepsKey := range map[string]bool{
		"https://localhost/b": true, "http://localhost/b": false, "https://localhost:1/b": false,
	} {
		next, _ := http.NewRequest(http.MethodPost, address, nil)
		next.Header.Set("X-Api-Key", "k")
		err := followWithoutKeys(next, []*http.Request{first})
		if err != nil || (next.Header.Get("X-Api-Key") != "") != keepsKey {
			t.Errorf("%s: got %v and %v", address, err, next.Header)
		}
	}
}
