package input

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/dialect/partial"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/input/log"
	"github.com/ssescope/ssescope/internal/input/transcript"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file reads a bare list of messages as a request.

// messageLists gathers the bare messages of an input, in case it holds no stream.
type messageLists struct {
	lists []messageList
	bytes int
	ended bool // another line has come since the latest message
}

type messageList struct {
	line     int
	messages []payload.JSON
	// isHistory says that some message cannot be a delta, as the user's cannot.
	isHistory bool
}

// matches reports whether a value is a message, or may be another item of the list that has begun.
func (m *messageLists) matches(v payload.Value) bool {
	if m.bytes > limit.EventBytes || chunk.IsRecord(v) {
		return false
	}
	return m.isInHistory() || (chunk.MayBeMessage(v) && chunk.IsHistory(payload.List(v.Raw()).Value()))
}

func (m *messageLists) isInHistory() bool {
	return len(m.lists) > 0 && !m.ended && m.lists[len(m.lists)-1].isHistory
}

func (m *messageLists) add(f *frame.Frame) {
	if len(m.lists) == 0 || m.ended {
		m.lists = append(m.lists, messageList{line: f.Line})
		m.ended = false
	}
	list := &m.lists[len(m.lists)-1]
	list.messages = append(list.messages, f.JSON.Copy())
	list.isHistory = list.isHistory || partial.KindOf(f.JSON) == partial.None
	m.bytes += len(f.Data)
}

// read gives a connection each list of several messages as a request.
func (m *messageLists) read(c *connection) {
	for _, list := range m.lists {
		body := dialect.BodyOfMessages(payload.List(list.messages...).Value())
		if list.isHistory && len(list.messages) > 1 && body != nil {
			x := &stream.Exchange{RequestLine: list.line}
			transcript.SetRequestBody(x, body, "")
			c.addRequest(x, new(log.Context))
			c.parts.deltas = nil
		}
	}
}
