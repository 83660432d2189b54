package cmd_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/internal/streamtest"
)

// echoes returns a transcript with one exchange for each body and each place of the key,
// since outputs cut quotations at many lengths.
func echoes(sent, echoed string, bodies map[string]int) string {
	var text strings.Builder
	for _, body := range slices.Sorted(maps.Keys(bodies)) {
		status := bodies[body]
		for _, padding := range []int{0, 10, 22, 92, 192} {
			fmt.Fprintf(&text, "> POST /v1/chat/completions HTTP/1.1\n> Authorization: Bearer %s\n>\n", sent)
			fmt.Fprintf(&text, "< HTTP/1.1 %d\n<\n", status)
			if status == 200 {
				text.WriteString(opening)
			}
			text.WriteString(strings.ReplaceAll(body, "KEY", strings.Repeat("x ", padding)+echoed) + "\n\n")
		}
	}
	return text.String()
}

func TestNoOutputHoldsPartOfAKey(t *testing.T) {
	const hex = "3fa9c81d77e04b6aa1c25d90be6f4e18"
	failures := map[string]int{
		`data: {"error":{"message":"KEY","type":"KEY","code":"KEY"}}`: 200, "data: KEY": 200, ": KEY": 200, "KEY": 200,
		"bad key KEY": 401, `{"error":{"message":"KEY","code":"KEY"}}`: 401, "<title>KEY</title>": 502,
	}
	elsewhere := map[string]int{
		"id: KEY\nevent: KEY\n" + streamtest.Text("c", "KEY"): 200,
		`data: {"id":"c","debug":"KEY",,}`:                    200,
	}
	vendor := map[string]int{`data: {"id":"c","choices":[],"params":{"api_key":"KEY"}}`: 200}
	transcript := echoes(hex, hex, failures) + echoes(hex, hex, elsewhere) +
		echoes("other", "sk-"+hex, failures) + echoes("other", hex, vendor)
	file := filepath.Join(t.TempDir(), "curl.txt")
	clean := filepath.Join(t.TempDir(), "clean.txt")
	os.WriteFile(file, []byte(transcript), 0o600)
	os.WriteFile(clean, []byte(strings.ReplaceAll(transcript, hex, "none")), 0o600)

	for _, command := range []string{
		"inspect", "inspect --raw", "inspect --events --format json", "inspect --format json",
		"inspect --format completion", "inspect --format html",
		"validate --notes", "validate --format json", "validate --format sarif",
		"diff --format json", "diff --format html",
	} {
		text, _ := exec.Command("ssescope", append(strings.Fields(command), file, clean)...).CombinedOutput()
		if !strings.Contains(string(text), "REDACTED") {
			t.Errorf("%s quotes nothing:\n%.500s", command, text)
		}
		for i := range len(hex) - 8 {
			if before, _, found := strings.Cut(string(text), hex[i:i+9]); found {
				t.Errorf("%s shows the key after %q", command, before[max(0, len(before)-80):])
				break
			}
		}
	}
}
