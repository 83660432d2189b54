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
		"b.sse+ complete":           {"b.json": request, "b.sse": reply},
		"x.resp+ complete":          {"x.req": request, "x.resp": reply},
		"kimi.sse+ complete":        {"payload.json": request, "kimi.sse": reply},
		"error.json+ refused":       {"REQUEST.json": request, "error.json": `{"error":{"message":"no"}}`},
		"chatResponse1.json+ complete, chatResponse2.json complete": {
			"chatRequest1.json": request, "chatResponse1.json": reply, "chatResponse2.json": reply,
		},
		"1-req.json+ unknown, 2-req.json+ unknown, x.sse complete": {
			"1-req.json": request, "2-req.json": request, "x.sse": reply,
		},
		"1-res.json+ complete, 2.sse complete": {"1-req.json": request, "1-res.json": reply, "2.sse": reply},
		"1.sse+ complete":                      {"1-req.json": request, "1.sse": reply},
		"c.json+ unknown":                      {"c.json": request, "c.txt": "Notes"},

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

func TestAFailedGetInAFolderIsOtherTraffic(t *testing.T) {
	capture := func(method string) string {
		return `{"ssescope_capture":1,"method":"` + method + `","url":"http://llm.example/x"}` + "\n" +
			`{"at_ms":4,"status":404}` + "\n"
	}
	got := readFolder(t, map[string]string{"1.jsonl": capture("GET"), "2.jsonl": capture("POST")})
	if got != "2.jsonl refused" {
		t.Errorf("got %q", got)
	}
}

func TestFilesAreReadInNaturalOrder(t *testing.T) {
	names := []string{"a/10", "a-1", "t", "t01x", "t2", "t9", "t10", "t10.2", "t10.10", "ta"}
	for i := range len(names) - 1 {
		if sortKey(filepath.FromSlash(names[i])) >= sortKey(names[i+1]) {
			t.Errorf("%s is not before %s", names[i], names[i+1])
		}
	}
}
