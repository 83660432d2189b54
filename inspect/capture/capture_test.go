package capture_test

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/inspect/stream"
)

// version1 is written, not recorded. It must never change: users have files like it.
//
//go:embed testdata/version1.jsonl
var version1 string

func TestVersion1IsRead(t *testing.T) {
	streams, err := inspect.ReadAll(strings.NewReader(version1), inspect.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s := streams[0]
	got := fmt.Sprintln(s.Choices[0].Content.String(), s.Complete, s.Timing.Headers, s.Timing.FirstToken(),
		s.Timing.Total, s.Exchange.Ending, string(s.Exchange.RequestBody))
	if want := "café true 12.5ms 40.25ms 51ms server-hang-up {\"messages\":[]}\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestVersion1IsWritten(t *testing.T) {
	recordings, err := capture.ReadAll(strings.NewReader(version1))
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := capture.Write(&file, recordings...); err != nil || file.String() != version1 {
		t.Errorf("got %v and\n%s", err, &file)
	}
}

func TestATornFileKeepsEveryWholeRecord(t *testing.T) {
	lines := strings.SplitAfter(version1, "\n")
	start := len(strings.Join(lines[:5], ""))
	for end := start; end < start+len(lines[5])-2; end++ {
		streams, err := inspect.ReadAll(strings.NewReader(version1[:end]), inspect.Options{})
		if err != nil || streams[0].Choices[0].Content.String() != "café" {
			t.Fatalf("cut at %d: %v %v", end, err, streams)
		}
		if found := streams[0].Findings; found[len(found)-1].Rule.ID != "capture-ends-early" {
			t.Fatalf("cut at %d: %v", end, found)
		}
		recordings, err := capture.ReadAll(strings.NewReader(version1[:end]))
		if err != nil || len(recordings[0].Reads) != 3 {
			t.Fatalf("cut at %d: %v", end, err)
		}
	}
}

func TestANewerVersionIsRefused(t *testing.T) {
	newer := strings.Replace(version1, `capture":1`, `capture":2`, 1)
	streams, err := inspect.ReadAll(strings.NewReader(newer), inspect.Options{})
	if len(streams) > 0 || err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("got %v", err)
	}
}

var errFull = errors.New("the disk is full")

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestAFullDiskIsReported(t *testing.T) {
	if err := capture.Write(fullDisk{}, &capture.Recording{Exchange: new(stream.Exchange)}); err != errFull {
		t.Errorf("got %v", err)
	}
}

// FuzzCapture holds that both readers survive any file, and that a recording written again reads the same.
func FuzzCapture(f *testing.F) {
	f.Add(version1)
	f.Add(version1 + version1[:300])
	f.Fuzz(func(t *testing.T, text string) {
		inspect.ReadAll(strings.NewReader(text), inspect.Options{})
		recordings, _ := capture.ReadAll(strings.NewReader(text))
		for _, r := range recordings {
			var file bytes.Buffer
			if err := capture.Write(&file, r); err != nil {
				t.Fatal(err)
			}
			again, err := capture.ReadAll(&file)
			if err != nil || len(again[0].Reads) != len(r.Reads) || !bytes.Equal(again[0].RequestBody, r.RequestBody) {
				t.Fatalf("got %v", err)
			}
			for i, read := range r.Reads {
				if !bytes.Equal(again[0].Reads[i].Data, read.Data) {
					t.Fatalf("read %d changed", i)
				}
			}
		}
	})
}
