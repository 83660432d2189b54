package live_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/inspect/stream"
)

const key = "3fa9c81d77e04b6aa1c25d90be6f4e18"

// saved records a body that comes in reads of a size, and returns the capture's body and its number of reads.
func saved(t *testing.T, response http.Response, body string, size int) (string, int) {
	path := filepath.Join(t.TempDir(), "saved.jsonl")
	recorder, err := live.Record(path, http.MethodPost, &url.URL{}, http.Header{"Authorization": {"Bearer " + key}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	recorder.Head(&response)
	for read := range slices.Chunk([]byte(body), size) {
		recorder.Read(read)
		clear(read) // as a caller reuses its buffer
	}
	recorder.SetEnding(stream.Closed, "")
	if err := recorder.Close(); err != nil {
		t.Fatal(err)
	}
	file, _ := os.ReadFile(path)
	all, err := capture.ReadAll(bytes.NewReader(file))
	if err != nil || len(all) != 1 || all[0].Status != response.StatusCode || all[0].Ending != stream.Closed {
		t.Fatalf("got %v from\n%s", err, file)
	}
	kept, _ := io.ReadAll(capture.NewBody(all[0].Reads))
	return string(kept), len(all[0].Reads)
}

func zipped(text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	io.WriteString(w, text)
	w.Close()
	return packed.String()
}

func TestAnEchoedKeyIsNotSaved(t *testing.T) {
	echo := strings.Repeat(": 3fa "+key+key+" 3", 3)
	want := strings.ReplaceAll(echo, key, "REDACTED")
	for _, status := range []int{http.StatusOK, http.StatusUnauthorized} {
		for size := 1; size < 80; size++ {
			if got, _ := saved(t, http.Response{StatusCode: status}, echo, size); got != want {
				t.Errorf("status %d in reads of %d: got %q", status, size, got)
			}
			if got, _ := saved(t, http.Response{StatusCode: status, Header: http.Header{"Content-Encoding": {"gzip"}}}, zipped(echo), size); got != want {
				t.Errorf("status %d in compressed reads of %d: got %q", status, size, got)
			}
		}
	}
}

func TestOtherBodiesKeepTheirBytesAndReads(t *testing.T) {
	nearMiss := "3" + key[:31] + " " + key[:20]
	for coding, body := range map[string]string{"": nearMiss, "gzip": zipped(nearMiss)} {
		if got, reads := saved(t, http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Encoding": {coding}}}, body, 1); got != body || reads != len(body) {
			t.Errorf("got %q in %d reads", got, reads)
		}
	}
}

func TestALongErrorIsSavedWhole(t *testing.T) {
	page := strings.Repeat("a stack frame\n", 200_000)
	if got, _ := saved(t, http.Response{StatusCode: http.StatusInternalServerError}, page+key, 32<<10); got != page+"REDACTED" {
		t.Errorf("got %d bytes of %d", len(got), len(page))
	}
}
