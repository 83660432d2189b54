package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
)

const request = `{"model":"m","stream":true,"messages":[{"role":"user","content":"Go"}]}`

// readFolder writes some files, and lists the file of each stream in them, with "+" if it has the request.
func readFolder(t *testing.T, files map[string]string) string {
	folder := t.TempDir()
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	groups, err := Resolve(&Config{Arguments: []string{folder}})
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	note := func(s *stream.Stream) {
		name, _ := filepath.Rel(folder, s.Source)
		if payload.Equal(s.Exchange.RequestBody, payload.JSON(request)) {
			name += "+"
		}
		found = append(found, filepath.ToSlash(name)+" "+string(s.Status))
	}
	for _, in := range slices.Concat(groups...) {
		// A file that is skipped gives an error, and no stream.
		_ = in.Read(t.Context(), Visitor{Observer: stream.Observer{Stream: note}})
	}
	return strings.Join(found, ", ")
}

func TestARequestBesideItsReply(t *testing.T) {
	reply := streamtest.Chat("c", "a")
	curl := "curl https://llm.example/v1/chat/completions -d '" + request + "'"
	for want, files := range map[string]map[string]string{
		"a.sse+ complete":           {"a.request.json": request, "a.sse": reply},
		"response.sse+ complete":    {"request.json": request, "response.sse": reply, "notes.txt": "Hello"},
		"out.txt+ complete":         {"request.json": request, "out.txt": reply, "about.json": "{}"},
		"01_res.log+ complete":      {"01_req.sh": curl, "01_res.log": reply},
		"responses/1.sse+ complete": {"requests/1.json": request, "responses/1.sse": reply},

		"a.sse complete, b.sse complete, request.json+ unknown": {"request.json": request, "a.sse": reply, "b.sse": reply},
		"expreqs.json+ unknown, express.sse complete":           {"expreqs.json": request, "express.sse": reply},
		"request.txt complete, response.txt complete":           {"request.txt": reply, "response.txt": reply},
	} {
		if got := readFolder(t, files); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestABodyInAFileOfItsOwn(t *testing.T) {
	mapping := func(name string) string {
		return `{"request":{"url":"/v1/chat/completions","bodyPatterns":[{"equalToJson":` + request + `}]},` +
			`"response":{"status":200,"bodyFileName":"` + name + `"}}`
	}
	reply := streamtest.Chat("c", "a")
	for want, files := range map[string]map[string]string{
		"mappings/x/a.json+ complete":                         {"mappings/x/a.json": mapping("a.txt"), "__files/a.txt": reply},
		"__files/b.txt complete, mappings/a.json+ incomplete": {"mappings/a.json": mapping("a.txt"), "__files/b.txt": reply},
		"a.txt complete, mappings/a.json+ incomplete": {
			"mappings/a.json": mapping("../a.txt"), "__files/c": "", "a.txt": reply,
		},
	} {
		if got := readFolder(t, files); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSourceCodeInAFolderIsNoRefusal(t *testing.T) {
	const words = "BadRequestError: 400 no"
	if got := readFolder(t, map[string]string{"a.py": words, "error.txt": words}); got != "error.txt refused" {
		t.Errorf("got %q", got)
	}
}
