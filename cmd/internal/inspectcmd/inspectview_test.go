package inspectcmd_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ssescope/ssescope/cmd/internal/inspectcmd"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/streamtest"
	"github.com/ssescope/ssescope/samples"
)

// show returns what a view writes of an input.
func show(t *testing.T, input string, newView func(*term.Screen) stream.Observer) string {
	t.Helper()
	var out strings.Builder
	screen := term.NewScreen(&out, term.Display{})
	if err := inspect.Read(strings.NewReader(input), inspect.Options{Source: "input"}, newView(screen)); err != nil {
		t.Fatal(err)
	}
	if err := screen.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func liveMessage(screen *term.Screen) stream.Observer {
	message := &inspectcmd.Message{Screen: screen}
	return stream.Observer{Event: message.Event, Stream: message.Stream}
}

func finalMessage(screen *term.Screen) stream.Observer {
	return stream.Observer{Stream: liveMessage(screen).Stream}
}

func liveContent(screen *term.Screen) stream.Observer {
	content := &inspectcmd.Content{Screen: screen}
	return stream.Observer{Event: content.Event, Stream: content.Stream}
}

func call(index, name string) string {
	delta := `"tool_calls":[{"index":` + index + `,"id":"id_` + name + `","type":"function",` +
		`"function":{"name":"` + name + `","arguments":"{}"}}]`
	return streamtest.Chunk("c", delta, "")
}

// lateModel matches the row of a model that became known only after the title was written.
var lateModel = regexp.MustCompile(`(?m)^model +(.*)\n`)

func TestALiveReplyReadsAsAFinalOne(t *testing.T) {
	inputs := map[string]string{
		"text around a call": streamtest.Role("c") + streamtest.Text("c", "Before.\n") + call("0", "f") +
			streamtest.Text("c", "After.") + streamtest.Stop("c"),
	}
	for _, sample := range samples.List() {
		input := streamtest.Sample(t, sample.Name)
		streams, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
		if err == nil && len(streams) == 1 {
			inputs[sample.Name] = input
		}
	}
	for name, input := range inputs {
		final := show(t, input, finalMessage)
		live := show(t, input, liveMessage)
		if late := lateModel.FindStringSubmatch(live); late != nil {
			live = strings.Replace(lateModel.ReplaceAllString(live, ""), "input\n", "input  "+late[1]+"\n", 1)
		}
		if difference := cmp.Diff(final, live); difference != "" {
			t.Errorf("%s:\n%s", name, difference)
		}
	}
}

func TestInterleavedMessagesFollowInFull(t *testing.T) {
	input := `data: {"type":"start"}` + "\n\n"
	for _, event := range []string{
		`start","id":"a"`, `start","id":"b"`, `delta","id":"a","delta":"Good"`, `delta","id":"b","delta":"Bon"`,
		`delta","id":"a","delta":" day"`, `delta","id":"b","delta":"jour"`,
	} {
		input += `data: {"type":"text-` + event + "}\n\n"
	}
	early, rest, _ := strings.Cut(show(t, input, liveMessage), "⋯ several messages came interleaved")
	if strings.Contains(early, "day") || !strings.HasSuffix(rest, show(t, input, finalMessage)) {
		t.Errorf("first came %q, and then %q", early, rest)
	}
}

func TestTextIsWrittenAsItArrives(t *testing.T) {
	input := streamtest.Chat("c", "One", " two", " three")
	for _, newView := range []func(*term.Screen) stream.Observer{liveMessage, liveContent} {
		var out strings.Builder
		screen := term.NewScreen(&out, term.Display{})
		view := newView(screen)
		beforeTheEnd := ""
		observer := stream.Observer{Event: view.Event, Stream: func(*stream.Stream) {
			screen.Flush()
			beforeTheEnd = out.String()
		}}
		if err := inspect.Read(strings.NewReader(input), inspect.Options{}, observer); err != nil {
			t.Fatal(err)
		}
		if !strings.HasSuffix(beforeTheEnd, "One two three") {
			t.Errorf("before the stream was final, there was only %q", beforeTheEnd)
		}
	}
}

func TestInterleavedStreamsStayApart(t *testing.T) {
	input := streamtest.Role("a") + streamtest.Text("a", "A1") + streamtest.Role("b") + streamtest.Text("b", "B1") +
		streamtest.Text("b", " B2") + streamtest.Stop("b") + streamtest.Text("a", " A2") + streamtest.Stop("a")
	if got, want := show(t, input, liveContent), "A1 A2\nB1 B2"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	got := show(t, input, liveMessage)
	if !strings.Contains(got, "text       A1 A2\n") || !strings.Contains(got, "text       B1 B2\n") {
		t.Errorf("a text is not whole in\n%s", got)
	}
}

func TestEventsNumberCallsAsTheMessageDoes(t *testing.T) {
	input := streamtest.Role("c") + call("1", "second") + call("0", "first") + streamtest.Stop("c")
	for live, want := range map[bool]string{
		false: "call 2 second",
		true:  "call 1 above is call 2 of the message",
	} {
		got := show(t, input, func(screen *term.Screen) stream.Observer {
			events := &inspectcmd.Events{Screen: screen, Live: live}
			return stream.Observer{Event: events.Event, Stream: events.Stream}
		})
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in\n%s", want, got)
		}
	}
}

func TestASentenceThatCitationsDivideStaysOneRow(t *testing.T) {
	input := `data: {"type":"message_start","message":{"id":"m","role":"assistant","content":[]}}` + "\n\n"
	for index, text := range []string{"It leaves ", "at nine."} {
		input += fmt.Sprintf(`data: {"type":"content_block_start","index":%d,"content_block":{"type":"text","text":""}}

data: {"type":"content_block_delta","index":%[1]d,"delta":{"type":"text_delta","text":%q}}

data: {"type":"content_block_stop","index":%[1]d}

`, index, text)
	}
	for _, shown := range []string{show(t, input, liveMessage), show(t, input, finalMessage)} {
		if !strings.Contains(shown, "It leaves at nine.") {
			t.Errorf("got %q", shown)
		}
	}
}
