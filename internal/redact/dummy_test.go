package redact_test

import (
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/redact"
)

func TestAKeyThatIsTheModelsNameAltersNothing(t *testing.T) {
	for key, isDummy := range map[string]bool{
		"llama3.1": true, "Qwen/Qwen2.5-Coder-32B-Instruct": true, shaped: false, shapeless: false,
	} {
		withKey := func() (*stream.Exchange, *redact.Secrets) {
			s := new(redact.Secrets)
			s.Field("Authorization", "Bearer "+key)
			x := new(stream.Exchange)
			redact.SetSecrets(x, *s)
			return x, s
		}
		check := func(place, got string) {
			if strings.Contains(got, key) != isDummy || strings.Contains(got, redact.Mask) == isDummy {
				t.Errorf("%s: got %s", place, got)
			}
		}
		event := `data: {"model":"` + key + `:q4","choices":[{"delta":{"content":"I am ` + key + `"}}]}` + "\n\n"

		_, s := withKey()
		body := `{"model":"` + key + `","messages":[{"role":"user","content":"Are you ` + key + `?"}]}`
		check("the request", string(s.Body([]byte(body), "", dialect.Protocols)))
		check("an error", s.Text("there is no model "+key))

		if !strings.Contains(key, "/") {
			_, s = withKey()
			check("the URL", s.URL("http://localhost/v1beta/models/"+key+":streamGenerateContent"))
		}

		x, _ := withKey()
		saved, _ := filtered(x, event, 7)
		check("a response whose request is not known", saved)

		indented := strings.NewReplacer("data: ", "", "{", "{\n  ", ",", ",\n  ", `":`, `": `).Replace(event)
		x, _ = withKey()
		saved, _ = filtered(x, indented, 7)
		check("an indented response", saved)

		x, _ = withKey()
		for line := range strings.Lines(indented) {
			if cleaned := redact.HideEcho(x, []byte(line)); strings.Contains(line, key) && (cleaned == nil) != isDummy {
				t.Errorf("a line of a transcript: got %q from %q", cleaned, line)
			}
		}
	}
}
