// Package coding undoes HTTP content codings: gzip, zstd, br and deflate.
package coding

import (
	"bufio"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

const (
	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"

	// BufferSize is that of the buffer that Decode reads through. It makes none for a bufio.Reader that is as large.
	BufferSize = 64 << 10
	// maxZstdWindow bounds the memory that a zstd frame can ask for. It is the zstd command's own default.
	maxZstdWindow = 128 << 20
)

// ErrUnknown is the error for a content coding that this package cannot undo.
var ErrUnknown = errors.New("unknown content coding")

// Decode returns a reader of r with its codings undone. It yields text as soon as the bytes for it arrive.
//
// contentEncoding is the Content-Encoding header, or "" for a file. gzip and zstd are known by their first bytes,
// whatever the header says, because HTTP clients and recorders often undo them and keep the header. br and deflate
// have no such mark, and are undone when the header names them.
//
// Data that stops early gives io.ErrUnexpectedEOF, from Decode or from the reader.
func Decode(r io.Reader, contentEncoding string) (io.Reader, error) {
	applied := names(contentEncoding)
	if len(applied) == 0 {
		return decodeByMagic(r)
	}
	for _, name := range slices.Backward(applied) {
		var err error
		r, err = decodeOne(r, name)
		if err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Named reports whether a Content-Encoding header names any coding but identity.
func Named(contentEncoding string) bool {
	return len(names(contentEncoding)) > 0
}

// HasMagic reports whether data begins as gzip or zstd does.
func HasMagic(data []byte) bool {
	start := string(data[:min(len(data), len(zstdMagic))])
	return strings.HasPrefix(start, gzipMagic) || start == zstdMagic
}

// names lists the codings of a header in the order in which they were applied.
func names(contentEncoding string) []string {
	var list []string
	for name := range strings.SplitSeq(strings.ToLower(contentEncoding), ",") {
		name = strings.TrimSpace(name)
		if name != "" && name != "identity" {
			list = append(list, name)
		}
	}
	return list
}

func decodeOne(r io.Reader, name string) (io.Reader, error) {
	switch name {
	case "gzip", "x-gzip", "zstd":
		return decodeByMagic(r)
	case "br":
		return brotli.NewReader(r), nil
	case "deflate":
		return inflate(r)
	}
	return nil, fmt.Errorf("%w %q", ErrUnknown, name)
}

// inflate reads the zlib format, which HTTP calls deflate. Some servers leave out its wrapper (RFC 9110, 8.4.1.2).
func inflate(r io.Reader) (io.Reader, error) {
	const zlibMethod = 8
	buffered := bufio.NewReader(r)
	if start, _ := buffered.Peek(1); len(start) == 1 && start[0]&0x0f != zlibMethod {
		return flate.NewReader(buffered), nil
	}
	return zlib.NewReader(buffered)
}

func decodeByMagic(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, BufferSize)
	start, err := buffered.Peek(len(zstdMagic))
	switch {
	case strings.HasPrefix(string(start), gzipMagic):
		return gzip.NewReader(buffered)
	case string(start) == zstdMagic:
		return zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	case err != nil && err != io.EOF:
		return nil, err
	}
	return buffered, nil
}

// BeginsAsText reports whether data begins with UTF-8 that has no control character but white space.
func BeginsAsText(data []byte) bool {
	const enough = 64
	for rest := data[:min(len(data), enough)]; utf8.FullRune(rest); {
		char, size := utf8.DecodeRune(rest)
		isControl := char < ' ' && char != '\t' && char != '\r' && char != '\n'
		if isControl || (char == utf8.RuneError && size == 1) {
			return false
		}
		rest = rest[size:]
	}
	return true
}
