package frame_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestMain(m *testing.M) { streamtest.Main(m) }

// repeated is the payload that the tests take for a repeat.
const repeated = `{"a":1}`

// framesOf describes each frame of a text, and counts those that were read in place.
func framesOf(text string, offerBlocks bool) (frames []string, taken int) {
	framer := frame.Framer{Parser: new(payload.Parser)}
	framer.Emit = func(f *frame.Frame) {
		where := fmt.Sprint(f.Position, f.Range, f.OneLine, f.CRLF)
		frames = append(frames, fmt.Sprintf("%s %v %q %q %q %v", where, f.Form, f.Name, f.LastID, f.Data, f.Faults))
	}
	lines := frame.Splitter{Emit: framer.Line}
	if offerBlocks {
		framer.Repeat = func(f *frame.Frame) bool {
			isRepeat := f.Form == stream.Data && string(f.Data) == repeated
			if isRepeat {
				framer.Emit(&frame.Frame{Event: f.Event, OneLine: f.OneLine})
			}
			return isRepeat
		}
		lines.EmitBlock = func(l *frame.Line) bool {
			wasTaken := framer.Block(l)
			if wasTaken {
				taken++
			}
			return wasTaken
		}
	}
	lines.Write([]byte(text), frame.Origin{})
	lines.Flush()
	framer.Close()
	return frames, taken
}

func TestAnEventOfOneLineIsReadWhereItStands(t *testing.T) {
	const text = ": hello\n\ndata: {\"a\":1}\n\nevent: e\r\ndata: {\"a\":2}\r\n\r\ndata: [DONE]\n\n"
	if _, taken := framesOf(text, true); taken != 3 {
		t.Errorf("%d events were read in place, want 3", taken)
	}
}

func TestReadingInPlaceGivesTheSameFrames(t *testing.T) {
	anyLine := rapid.SampledFrom([]string{
		`data: {"a":1}`, `data: {"a":"b"}`, `data: [DONE]`, `data:{"a":1}`, `data: {"a":}`, `data: {"a":1}{"a":2}`,
		`data: {"a":`, `data: 1}`, `{"a":1}`, "event: e", "id: 7", "retry: 5", ": comment", "noise", "",
	})
	anyEnd := rapid.SampledFrom([]string{"\n\n", "\n", "\r\n\r\n", "\r\n", "\n\r\n", "\r"})
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		for _, line := range rapid.SliceOfN(anyLine, 1, 12).Draw(t, "lines") {
			text.WriteString(line + anyEnd.Draw(t, "end"))
			text.WriteString(strings.Repeat("data: "+repeated+"\n\n", rapid.IntRange(0, 2).Draw(t, "repeats")))
		}
		got, _ := framesOf(text.String(), true)
		want, _ := framesOf(text.String(), false)
		if !slices.Equal(got, want) {
			t.Fatalf("in place:\n%s\nline by line:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	})
}
