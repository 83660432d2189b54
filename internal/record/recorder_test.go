package record_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/record"
	"github.com/ssescope/ssescope/internal/redact"
)

const key = "3fa9c81d77e04b6aa1c25d90be6f4e18"

// startRecording returns a recorder of a request with the key, whose response has begun, and its file.
func startRecording(t *testing.T, status int, encoding string) (*record.Recorder, string) {
	path := filepath.Join(t.TempDir(), "saved.jsonl")
	header := http.Header{"Authorization": {"Bearer " + key}}
	recorder := record.New(http.MethodPost, &url.URL{}, header)
	err := recorder.Save(path)
	if err != nil {
		t.Fatal(err)
	}
	recorder.Head(status, http.Header{"Content-Encoding": {encoding}})
	return recorder, path
}

func readBack(t *testing.T, path string) (body string, recording *capture.Recording) {
	file, _ := os.ReadFile(path)
	all, err := capture.ReadAll(bytes.NewReader(file))
	if err != nil || len(all) != 1 {
		t.Fatalf("got %v from\n%s", err, file)
	}
	var text strings.Builder
	for _, read := range all[0].Reads {
		text.Write(read.Data)
	}
	return text.String(), all[0]
}

// saved records a body that comes in reads of a size, and returns what the capture holds.
func saved(t *testing.T, status int, encoding, body string, size int) (string, *capture.Recording) {
	recorder, path := startRecording(t, status, encoding)
	for read := range slices.Chunk([]byte(body), size) {
		recorder.Read(read)
		clear(read) // as a caller reuses its buffer
	}
	recorder.End(record.Ending{How: stream.Closed})
	if err := recorder.Close(); err != nil {
		t.Fatal(err)
	}
	return readBack(t, path)
}

type encoder interface {
	io.WriteCloser
	Flush() error
}

var encoders = map[string]func(io.Writer) encoder{
	"gzip":    func(w io.Writer) encoder { return gzip.NewWriter(w) },
	"deflate": func(w io.Writer) encoder { return zlib.NewWriter(w) },
	"br":      func(w io.Writer) encoder { return brotli.NewWriter(w) },
	"zstd": func(w io.Writer) encoder {
		e, _ := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
		return e
	},
}

func encoded(encoding, text string) string {
	if encoding == "" {
		return text
	}
	var packed strings.Builder
	w := encoders[encoding](&packed)
	io.WriteString(w, text)
	w.Close()
	return packed.String()
}

func TestAnEchoedKeyIsNotSavedInAnyCoding(t *testing.T) {
	echo := strings.Repeat(": 3fa "+key+key+" 3\n", 3)
	want := strings.ReplaceAll(echo, key, "REDACTED")
	for _, encoding := range []string{"", "gzip", "deflate", "br", "zstd"} {
		body := encoded(encoding, echo)
		for _, status := range []int{http.StatusOK, http.StatusUnauthorized} {
			for _, size := range []int{1, 7, 40, 1000} {
				got, recording := saved(t, status, encoding, body, size)
				if got != want || redact.EchoLine(recording.Exchange) == 0 || recording.Status != status {
					t.Errorf("status %d, %q in reads of %d: got %q", status, encoding, size, got)
				}
			}
		}
	}
}

func TestAKillWouldLeaveTheTextSoFarAndNoKey(t *testing.T) {
	for encoding, newEncoder := range encoders {
		synctest.Test(t, func(t *testing.T) {
			recorder, path := startRecording(t, http.StatusOK, encoding)
			var packed bytes.Buffer
			w := newEncoder(&packed)
			io.WriteString(w, "data: "+key+"\n\n")
			w.Flush()
			recorder.Read(packed.Bytes())

			synctest.Wait()
			if got, _ := readBack(t, path); got != "data: REDACTED\n\n" {
				t.Errorf("%s: got %q", encoding, got)
			}
			if err := recorder.Close(); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestABodyThatCannotBeSearchedIsNotSaved(t *testing.T) {
	recorder, path := startRecording(t, http.StatusOK, "compress")
	recorder.Read([]byte("\x1f\x9d" + key))
	recorder.End(record.Ending{How: stream.Closed})
	err := recorder.Close()
	got, recording := readBack(t, path)
	isNamed := recording.Ending == stream.Unrecorded && strings.Contains(recording.EndingDetail, "compress")
	if err == nil || got != "" || !isNamed {
		t.Errorf("got %v, %q and the detail %q", err, got, recording.EndingDetail)
	}
}

func TestOtherBodiesKeepTheirBytesAndReads(t *testing.T) {
	nearMiss := "3" + key[:31] + "\n" + key[:20]
	got, recording := saved(t, http.StatusOK, "", nearMiss, 1)
	if got != nearMiss || len(recording.Reads) != len(nearMiss) || redact.EchoLine(recording.Exchange) != 0 {
		t.Errorf("got %q in %d reads", got, len(recording.Reads))
	}
}

func TestALongErrorIsSavedWhole(t *testing.T) {
	page := strings.Repeat("a stack frame\n", 100_000)
	if got, _ := saved(t, http.StatusInternalServerError, "", page+key, 32<<10); got != page+"REDACTED" {
		t.Errorf("got %d bytes of %d", len(got), len(page))
	}
}

func TestARequestAtTheLimitIsSavedHoweverItIsEscaped(t *testing.T) {
	body := []byte(`"` + strings.Repeat(`\`, limit.SavedRequestBytes-2) + `"`)
	request, _ := http.NewRequest(http.MethodPost, "/", bytes.NewReader(body))
	copied := record.CopyBody(request)
	io.Copy(io.Discard, request.Body)
	recorder := record.New(request.Method, request.URL, nil)
	recorder.SetCopiedBody(copied)
	path := filepath.Join(t.TempDir(), "saved.jsonl")
	err := errors.Join(recorder.Save(path), recorder.Close())
	if _, recording := readBack(t, path); err != nil || !bytes.Equal(recording.RequestBody, body) {
		t.Errorf("got %v and %d bytes: %s", err, len(recording.RequestBody), recording.Omitted)
	}
}
