package conversation

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

func add(l *Linker, reply string, messages ...stream.Message) *Turn {
	s := &stream.Stream{
		Complete: true,
		Exchange: &stream.Exchange{RequestBody: make([]byte, 100)},
		Choices:  []*stream.Choice{{Parts: request.Text(stream.RoleAssistant, reply).Parts}},
	}
	return l.Add(s, &stream.Request{Messages: messages})
}

func TestMemoryIsBounded(t *testing.T) {
	l := NewLinker()
	l.turns.limit = 10 * (bytesPerTurn + bytesPerPart)
	l.latestRequests.limit = 300
	prompt := func(i int) stream.Message { return request.Text(stream.RoleUser, fmt.Sprint("Prompt ", i)) }
	var forgotten []int
	for i := 1; i <= 100; i++ {
		forgotten = append(forgotten, add(l, "Ok", prompt(i)).Forgotten...)
	}
	if len(forgotten) != 91 || !slices.IsSorted(forgotten) || len(l.index) > 10 {
		t.Errorf("%d conversations were forgotten, and %d keys are kept", len(forgotten), len(l.index))
	}

	reply := request.Text(stream.RoleAssistant, "Ok")
	if turn := add(l, "Yes", prompt(100), reply, prompt(0)); turn.Conversation != 100 || len(turn.Changes) != 0 {
		t.Errorf("a recent turn: %+v", turn.Turn)
	}
	if turn := add(l, "Yes", prompt(95), reply, prompt(0)); turn.Conversation != 95 || len(turn.Changes) != 1 {
		t.Errorf("a turn whose request was dropped must be linked, and say that it was not compared: %+v", turn.Turn)
	}
	if turn := add(l, "Yes", prompt(1), reply, prompt(0)); turn.Follows != 0 {
		t.Errorf("a forgotten turn: %+v", turn.Turn)
	}
}

// send links a request with the given headers, settings and tools, whose reply is a text.
func send(l *Linker, header stream.Header, settings, tool string, messages ...stream.Message) *Turn {
	r := &stream.Request{Messages: messages, Settings: *payload.MembersOf(payload.JSON(settings).Value())}
	if tool != "" {
		r.Tools = []stream.Tool{{Name: tool, Path: "tools[0]", Raw: payload.Quote(tool)}}
	}
	return l.Add(&stream.Stream{
		Complete: true,
		Exchange: &stream.Exchange{RequestHeader: header, RequestBody: []byte(settings)},
		Choices:  []*stream.Choice{{Parts: answer.Parts}},
	}, r)
}

var (
	question = request.Text(stream.RoleUser, "When?")
	answer   = request.Text(stream.RoleAssistant, "At nine.")
)

func TestAHeaderNamesTheConversation(t *testing.T) {
	l := NewLinker()
	summary := request.Text(stream.RoleUser, "So far: it leaves at nine.")
	var got []string
	for _, step := range []struct {
		session, agent string
		messages       []stream.Message
	}{
		{"a1", "", []stream.Message{question}},
		{"b2", "", []stream.Message{question}},
		{"a1", "", []stream.Message{question, answer, question}},
		{"a1", "", []stream.Message{summary}},
		{"a1", "helper", []stream.Message{question}},
		{"REDACTED", "", []stream.Message{summary}},
		{"REDACTED", "", []stream.Message{question}},
	} {
		header := stream.Header{"x-claude-code-session-id": step.session, "x-claude-code-agent-id": step.agent}
		turn := send(l, header, "{}", "", step.messages...)
		got = append(got, fmt.Sprintf("%d.%d<%d", turn.Conversation, turn.Number, turn.Follows))
		if turn.Guessed {
			t.Errorf("%v is a guess: %s", got, turn.Link)
		}
	}
	if want := strings.Fields("1.1<0 2.1<0 1.2<1 1.3<0 3.1<0 4.1<0 5.1<0"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestChangesLeadWithThePromptAndEndWithIDs(t *testing.T) {
	l := NewLinker()
	settings := func(turn, temperature int) string {
		return fmt.Sprintf(`{"meta":{"a":"turn-id-%d","b":"root-id-%[1]d"},"temperature":%d}`, turn, temperature)
	}
	send(l, nil, settings(1, 1), "get_time", question)
	second := send(l, nil, settings(2, 0), "", question, answer, question)
	want := []string{"in tools, get_time is removed", "temperature 1 → 0", "meta differs in 2 places"}
	if !slices.Equal(second.Changes, want) {
		t.Errorf("got %q, want %q", second.Changes, want)
	}
	third := send(l, nil, settings(3, 0), "", question, answer, question, answer, question)
	if len(third.Changes) != 1 || !IsRoutine(third.Changes[0]) {
		t.Errorf("got %q, want one routine change", third.Changes)
	}
}

func TestARepeatMayOrderItsFieldsAnotherWay(t *testing.T) {
	l := NewLinker()
	header := stream.Header{"session-id": "s1"}
	send(l, header, `{"a":1,"b":2}`, "", question)
	if turn := send(l, header, `{"b":2,"a":1}`, "", question); turn.Repeats != 1 {
		t.Errorf("an equal request: %+v", turn.Turn)
	}
	if turn := send(l, header, `{"b":2,"a":3}`, "", question); turn.Repeats != 0 {
		t.Errorf("another request: %+v", turn.Turn)
	}
}

func TestASharedIDDoesNotLinkAnotherQuestionWithOtherTools(t *testing.T) {
	for tool, follows := range map[string]int{"timetable": 1, "weather": 0} {
		call := func(name string) []stream.Part {
			return []stream.Part{{Kind: stream.PartCall, Name: name, CallID: "toolu_fixtureA"}}
		}
		l := NewLinker()
		first := &stream.Stream{Exchange: new(stream.Exchange), Choices: []*stream.Choice{{Parts: call("timetable")}}}
		l.Add(first, &stream.Request{Messages: []stream.Message{question}, Tools: []stream.Tool{{Name: "timetable"}}})
		sentBack := stream.Message{Role: stream.RoleAssistant, Parts: call(tool)}
		turn := send(l, nil, "{}", tool, request.Text(stream.RoleUser, "Is it raining?"), sentBack)
		if turn.Follows != follows {
			t.Errorf("with the tool %s, it follows turn %d", tool, turn.Follows)
		}
	}
}

func TestARetryIsFollowedRatherThanTheAttemptThatFailed(t *testing.T) {
	l := NewLinker()
	cut := &stream.Stream{Exchange: new(stream.Exchange), Choices: []*stream.Choice{{Parts: answer.Parts}}}
	l.Add(cut, &stream.Request{Messages: []stream.Message{question}})
	add(l, "At nine.", question)
	if turn := add(l, "Yes", question, answer, question); turn.Follows != 2 || turn.Guessed {
		t.Errorf("got %+v", turn.Turn)
	}
}
