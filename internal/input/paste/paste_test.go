package paste_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/internal/streamtest"
	. "github.com/ssescope/ssescope/internal/streamtest/formtest"
	"github.com/ssescope/ssescope/internal/streamtest/readtest"
)

func TestAGapIsSeenAfterOtherLinesOnlyIfItIsPlain(t *testing.T) {
	for mark, isGap := range map[string]bool{
		"...": true, "[...]": true, "  ... 40 more chunks": true, "    ...": false, "... 23 more": false,
	} {
		if s := readtest.One(t, PrintedRole+"INFO busy\n"+mark+"\n"+PrintedStop); s.Complete == isGap {
			t.Errorf("after %q the stream is %s", mark, s.Status)
		}
	}
}

func TestAPacketDumpGetsNoTick(t *testing.T) {
	const packet = "10:00:00.000001 IP 127.0.0.1.80 > 127.0.0.1.999: Flags [P.], length 491\nE...jZ@.@..|........F...;...|\n"
	s := readtest.One(t, packet+streamtest.Chat("c", "Z..rich"))
	if s.Complete || streamtest.Faults(s) != "capture-lossy@2" {
		t.Errorf("got %s; %s", s.Status, streamtest.Faults(s))
	}
}

func TestFormsThatCannotBeReadAreNamed(t *testing.T) {
	for input, want := range map[string]string{
		"ChatCompletionChunk(id=c-1, object=chat.completion.chunk, choices=[], usage=null)":                              "Java's toString",
		"ChatResponse[id=c-1, answer=It is, usage=null]":                                                                 "Java's toString",
		"ChatCompletionChunk{id=c-1, choices=[Choice{index=0}], additionalProperties={}}":                                "Java's toString",
		"2026/03/01 10:00:01 Delta: {Type:text_delta Text:It is Index:0}":                                                "Go's %+v",
		`{"n":1,"text":"It","role":"assistant","kind":"T"}` + "\n" + `{"n":2,"text":"is","role":"assistant","kind":"T"}`: "it begins",
	} {
		_, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", input, err)
		}
	}
}

func TestRichTextWithAStreamLooksLikeACapture(t *testing.T) {
	for text, want := range map[string]bool{streamtest.Chat("c", "a"): true, "Dear all": false} {
		_, err := inspect.ReadAll(strings.NewReader(`{\rtf1`+"\n"+text), inspect.Options{})
		if none, ok := errors.AsType[*inspect.NoStreamError](err); !ok || none.LooksLikeCapture != want {
			t.Errorf("%q gave %#v", text, err)
		}
	}
}

func TestOtherWordsAreNoRefusal(t *testing.T) {
	for _, input := range []string{
		"ValueError: expected 400 rows",
		"INFO 127.0.0.1 \"GET / HTTP/1.1\" 404 Not Found",
		strings.Repeat("INFO all is well\n", 300) + "HTTPError: 404 Client Error",
		`{"name":"a test","kind":1,"seed":2,"expect":"Error: 400 messages: text content blocks must be non-empty"}`,
	} {
		streams, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
		if _, isEmpty := errors.AsType[*inspect.NoStreamError](err); !isEmpty {
			t.Errorf("%.80s gives %s", input, readtest.Everything(streams, err))
		}
	}
}
