package conversation

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ssescope/ssescope/inspect/stream"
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
	l.openEnds.limit = 300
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
