// Package socket splits the messages of a WebSocket into exchanges: each a request, and the events that answer it.
package socket

import (
	"slices"

	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/timed"
)

// A Protocol says how a dialect is spoken over a WebSocket. Each message is one JSON object.
// The requests of a lane are answered in order, and different lanes run at the same time.
type Protocol struct {
	// Role says what a message of either side does.
	Role func(message payload.Value) Role
	// Lane returns the lane of a message. The default lane is "".
	Lane func(message payload.Value) string
}

// A Role is what a message does to the exchanges of its lane.
type Role uint8

// The roles.
const (
	Event   Role = iota // any other message
	Request             // asks for a response
	Start               // is the first event of a response
	End                 // is the last event of a response
	Error               // refuses a request, or fails a response, whose End may still follow
	Aside               // is about the connection, and belongs to no response
)

// An Exchange is a request and its response.
type Exchange struct {
	// Number counts the exchanges of a WebSocket from 1, as they begin.
	Number int
	// Request has no data if the server began the response, or sent an error, by itself.
	Request timed.Read
	// Events is filled only by [Split].
	Events []timed.Read

	hasStarted, hasFailed bool
}

// A Splitter gives each message to its exchange. It holds only the exchanges that are open.
type Splitter struct {
	Protocol *Protocol
	// Begin, Event and End are called for each exchange, in that order. End is not called for one that stays open.
	Begin func(*Exchange)
	Event func(*Exchange, timed.Read)
	End   func(*Exchange)

	count int
	lanes map[string][]*Exchange // the first of each is being answered
}

// FromClient takes a message of the client, and reports whether it belongs to an exchange.
func (s *Splitter) FromClient(message timed.Read) bool {
	value := payload.JSON(message.Data).Value()
	if s.Protocol.Role(value) != Request {
		return false
	}
	s.begin(s.Protocol.Lane(value), message)
	return true
}

// FromServer takes a message of the server, and reports whether it belongs to an exchange.
func (s *Splitter) FromServer(message timed.Read) bool {
	value := payload.JSON(message.Data).Value()
	role := s.Protocol.Role(value)
	lane := s.Protocol.Lane(value)
	if role == Aside {
		return false
	}

	if waiting := s.lanes[lane]; len(waiting) > 0 && waiting[0].isOverAt(role) {
		s.end(lane)
	}
	if len(s.lanes[lane]) == 0 {
		if role != Start && role != Error { // an error that answers no request, such as a limit, must not be lost
			return false
		}
		s.begin(lane, timed.Read{At: message.At, Position: message.Position})
	}

	x := s.lanes[lane][0]
	s.Event(x, message)
	x.hasStarted = x.hasStarted || role == Start
	x.hasFailed = x.hasFailed || role == Error
	isRefusal := role == Error && !x.hasStarted
	if role == End || isRefusal {
		s.end(lane)
	}
	return true
}

// isOverAt reports whether a message shows that the response has stopped without its last event. An error alone
// does not: it may be about another message of the client, and the response may go on.
func (x *Exchange) isOverAt(next Role) bool {
	return (x.hasStarted && next == Start) || (x.hasFailed && next == Error)
}

func (s *Splitter) begin(lane string, request timed.Read) {
	if s.lanes == nil {
		s.lanes = map[string][]*Exchange{}
	}
	s.count++
	x := &Exchange{Number: s.count, Request: request}
	s.lanes[lane] = append(s.lanes[lane], x)
	s.Begin(x)
}

func (s *Splitter) end(lane string) {
	x := s.lanes[lane][0]
	s.lanes[lane] = slices.Delete(s.lanes[lane], 0, 1)
	if len(s.lanes[lane]) == 0 {
		delete(s.lanes, lane)
	}
	s.End(x)
}

// A Message is one whole message of a recorded WebSocket.
type Message struct {
	timed.Read
	FromClient bool
}

// Split returns the exchanges of a recorded WebSocket as they began, and the messages that belong to none.
// If the order between the two sides was lost, the client's messages must come first.
func Split(protocol *Protocol, messages []Message) (exchanges []*Exchange, others []Message) {
	splitter := Splitter{
		Protocol: protocol,
		Begin:    func(x *Exchange) { exchanges = append(exchanges, x) },
		Event:    func(x *Exchange, event timed.Read) { x.Events = append(x.Events, event) },
		End:      func(*Exchange) {},
	}
	for _, message := range messages {
		take := splitter.FromServer
		if message.FromClient {
			take = splitter.FromClient
		}
		isTaken := take(message.Read)
		if !isTaken {
			others = append(others, message)
		}
	}
	return exchanges, others
}
