package validate_test

import (
	"bytes"
	"io"
	"os"
	"testing"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/input"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/validate"
)

const logBytes = 50e6

func BenchmarkRecordedLog(b *testing.B) {
	folder := os.Getenv("SSESCOPE_RECORDINGS")
	if folder == "" {
		b.Skip("set SSESCOPE_RECORDINGS to a folder of recordings")
	}
	for _, log := range streamtest.RecordedLogs(folder, logBytes) {
		b.Run(log.String(), func(b *testing.B) { checkLog(b, log.Write) })
	}
}

func BenchmarkSyntheticLog(b *testing.B) {
	for _, each := range []struct {
		name string
		log  streamtest.Log
	}{
		{"chat", streamtest.Log{Bytes: logBytes}},
		{"interleaved", streamtest.Log{Bytes: logBytes, Open: 16}},
		{"prefixed", streamtest.Log{Bytes: logBytes, Prefix: true}},
		{"anthropic", streamtest.Log{Bytes: logBytes, Anthropic: true}},
		{"one stream", streamtest.Log{Bytes: logBytes, OneStream: true}},
	} {
		b.Run(each.name, func(b *testing.B) { checkLog(b, each.log.Write) })
	}
}

// checkLog measures reading and checking a log as the validate command does.
func checkLog(b *testing.B, write func(io.Writer) error) {
	checker, err := validate.New(validate.Options{})
	if err != nil {
		b.Fatal(err)
	}
	var log bytes.Buffer
	if err := write(&log); err != nil {
		b.Fatal(err)
	}
	observer := stream.Observer{Stream: func(s *stream.Stream) { checker.Check(s) }}
	b.SetBytes(int64(log.Len()))
	b.ReportAllocs()
	for b.Loop() {
		if err := input.Read(bytes.NewReader(log.Bytes()), input.Options{Lean: true}, observer); err != nil {
			b.Fatal(err)
		}
	}
}
