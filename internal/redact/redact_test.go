package redact_test

import (
	"testing"

	"github.com/ssescope/ssescope/internal/redact"
)

func TestWhatIsRemoved(t *testing.T) {
	var s redact.Secrets
	for _, test := range [][2]string{
		{s.Field("X-Goog-Api-Key", "first-secret7"), "REDACTED"},
		{s.Field("Authorization", "Bearer second-secret7"), "REDACTED"},
		{s.Field("X-Ratelimit-Remaining-Tokens", "100"), "100"},
		{s.URL("https://me:third-secret7@host/v1?alt=sse&key=fourth%2Dsecret7"), "https://REDACTED@host/v1?alt=sse&key=REDACTED"},
		{string(s.Body([]byte(`{"api_key":"fifth-secret7","max_tokens":9,"messages":[{"token":"the user's own"}]}`))),
			`{"api_key":"REDACTED","max_tokens":9,"messages":[{"token":"the user's own"}]}`},
		{s.Text("first-secret7 second-secret7 third-secret7 fourth-secret7 fifth-secret7"), "REDACTED REDACTED REDACTED REDACTED REDACTED"},
		{s.Field("Authorization", "Bearer anything") + s.Text(" and anything else"), "REDACTED and anything else"},
		{s.Field("Authorization", "Bearer 12345678") + s.Text(` "created":1712345678`), `REDACTED "created":1712345678`},
		{s.Text(`the line "x sk-proj-0123…"`), `the line "x REDACTED"`},
		{string(s.Body([]byte(`{"extra":{"api_key":"short"}}`))), `{"extra":{"api_key":"REDACTED"}}`},
		{s.Text("Incorrect key: sk-proj-0123456789abcdef."), "Incorrect key: REDACTED."},
		{s.Text(`{"api-key": "0123456789"} and a task-list`), `{"api-key": "REDACTED"} and a task-list`},
	} {
		if test[0] != test[1] {
			t.Errorf("got %s, want %s", test[0], test[1])
		}
	}
}
