package coding_test

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/ssescope/ssescope/internal/coding"
)

const (
	firstEvent  = "data: {\"text\":\"The ferry\"}\n\n"
	secondEvent = "data: {\"text\":\" leaves at six.\"}\n\n"
)

type compressor interface {
	io.WriteCloser
	Flush() error
}

func newCompressor(t *testing.T, name string, to io.Writer) compressor {
	t.Helper()
	switch name {
	case "gzip":
		return gzip.NewWriter(to)
	case "deflate":
		return zlib.NewWriter(to)
	case "br":
		return brotli.NewWriter(to)
	}
	w, err := zstd.NewWriter(to)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// compress flushes after each piece, as a streaming server does, and returns where each flush ended.
func compress(t *testing.T, name string, pieces ...string) (data []byte, ends []int) {
	t.Helper()
	var out bytes.Buffer
	w := newCompressor(t, name, &out)
	for _, piece := range pieces {
		_, err := io.WriteString(w, piece)
		if err := errors.Join(err, w.Flush()); err != nil {
			t.Fatal(err)
		}
		ends = append(ends, out.Len())
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), ends
}

func decode(data []byte, header string) (string, error) {
	r, err := coding.Decode(bytes.NewReader(data), header)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(r)
	return string(text), err
}

func TestEachCoding(t *testing.T) {
	for _, name := range []string{"gzip", "zstd", "br", "deflate"} {
		t.Run(name, func(t *testing.T) {
			data, ends := compress(t, name, firstEvent, secondEvent)
			text, err := decode(data, strings.ToUpper(name))
			if err != nil || text != firstEvent+secondEvent {
				t.Errorf("the whole body gives %q, %v", text, err)
			}
			text, _ = decode(data[:ends[0]], name)
			if text != firstEvent {
				t.Errorf("a body cut after its first flush gives %q", text)
			}
		})
	}
}

func TestHeaderAndMagic(t *testing.T) {
	gzipped, _ := compress(t, "gzip", firstEvent)
	twice, _ := compress(t, "br", string(gzipped))
	tests := []struct {
		name, header string
		data         []byte
	}{
		{"a compressed file", "", gzipped},
		{"a plain file", "", []byte(firstEvent)},
		{"identity", "identity", []byte(firstEvent)},
		{"a header that outlived its coding", "gzip", []byte(firstEvent)},
		{"two codings", "gzip, br", twice},
	}
	for _, test := range tests {
		text, err := decode(test.data, test.header)
		if err != nil || text != firstEvent {
			t.Errorf("%s gives %q, %v", test.name, text, err)
		}
	}
}

func TestUnknownCoding(t *testing.T) {
	_, err := decode([]byte("\x1f\x9d"), "compress")
	if !errors.Is(err, coding.ErrUnknown) {
		t.Errorf("got %v", err)
	}
}

func TestDeflateWithoutItsWrapper(t *testing.T) {
	var packed bytes.Buffer
	writer, _ := flate.NewWriter(&packed, flate.DefaultCompression)
	io.WriteString(writer, "data: 1\n\n")
	writer.Close()
	r, err := coding.Decode(&packed, "deflate")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(r); string(got) != "data: 1\n\n" || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}
