package clientprobe

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ssescope/ssescope/cmd/internal/replay"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/schema"
	"github.com/ssescope/ssescope/internal/script"
	"github.com/ssescope/ssescope/internal/timed"
)

// The texts share no delta, so that a client which prints one, such as a title, is not taken to print another.
var (
	textBeforeCalls = []string{"Checking the", " tides at 舟山", " 🌊 and the ferry", " to 普陀山 first."}
	textAfterCalls  = []string{"High water is", " at six in 宁波", " 🚢 and the boat", " sails for 朱家尖 soon."}
	textAlone       = []string{"Morning fog", " lies over 杭州湾", " 🌁 until the wind", " reaches 岱山 today."}
	reasoningText   = []string{"The timetable depends", " on the 潮汐,", " so look both up."}
)

const (
	signature  = "U2lnbmVkIGJ5IHNzZXNjb3BlLCB0byBiZSBzZW50IGJhY2sgYXMgaXQgaXMu"
	idPrefix   = "Scripted"
	madeUpTool = "ssescope_probe"
	lastWord   = " pier" // of the last call's arguments, which the token limit cuts off

	largeEventBytes = 200_000
	retryAfter      = time.Second
	// splitPause lets a client read one piece before the next comes.
	splitPause = 50 * time.Millisecond
	maxSplits  = 16
)

// newReply returns a plain reply of text. Its number tells its ids from those of other replies.
func newReply(request *stream.Request, number int, text []string) script.Reply {
	if request.WantsJSON || request.Schema != nil {
		text = fragments(schema.Example(orDefault(request.Schema), script.Join(text)))
	}
	return script.Reply{
		ID:         idPrefix + strconv.Itoa(number),
		Model:      cmp.Or(request.Model, "scripted"),
		Text:       text,
		WantsUsage: request.WantsUsage,
	}
}

// firstReply returns the reply that a scenario is about. If the tool is not nil, the reply calls it twice, or once
// if the request turns parallel calls off.
func (s *scenario) firstReply(request *stream.Request, number int, tool *stream.Tool) script.Reply {
	reply := newReply(request, number, textAlone)
	if tool != nil {
		reply.Text = textBeforeCalls
		reply.Calls = twoCalls(reply.ID, tool)
	}
	if tool != nil && request.OneCall {
		reply.Calls = reply.Calls[1:]
	}
	reply = s.withHabit(reply)
	reply.Ending = s.ending
	switch {
	case s.habit == script.Reasons:
		reply.Reasoning = reasoningText
		reply.Signature = signature
	case s.habit == script.NoArguments && tool != nil:
		reply.Calls[0].Arguments = nil
	case s.ending == script.TokenLimit && tool != nil:
		last := &reply.Calls[len(reply.Calls)-1]
		last.Arguments = last.Arguments[:len(last.Arguments)-1]
	case s.ending == script.Truncated, s.ending == script.Failed:
		reply.Text = reply.Text[:len(reply.Text)/2]
		reply.Calls = nil
	}
	return reply
}

// withHabit makes the changes that suit any reply. The last reply has them too, as many clients print no other.
func (s *scenario) withHabit(reply script.Reply) script.Reply {
	reply.Habit = s.habit
	if s.transport == largeEvent {
		reply.Text = slices.Clone(reply.Text)
		reply.Text[len(reply.Text)-1] += padding(reply.Text)
	}
	return reply
}

// padding returns the text that makes an event large. It counts upwards, because agents stop a model that loops, and
// ends with the answer, for a client that prints only the end. JSON can only be padded with spaces.
func padding(text []string) string {
	if payload.JSON(script.Join(text)).Value().Exists() {
		return strings.Repeat(" ", largeEventBytes)
	}
	numbers := []byte(paddingStart)
	for n := 0; len(numbers) < largeEventBytes; n++ {
		numbers = fmt.Appendf(numbers, " %d", n)
	}
	return string(numbers) + ". " + script.Join(text)
}

const paddingStart = " Tide table:"

func twoCalls(replyID string, tool *stream.Tool) []script.Call {
	var calls []script.Call
	// A tool may take these for a path or a command, so they must name none.
	for i, text := range []string{"no-such 舟山 harbour", "no-such 普陀山" + lastWord} {
		calls = append(calls, script.Call{
			ID:        fmt.Sprintf("%sCall%d", replyID, i+1),
			Name:      tool.Name,
			Namespace: tool.Namespace,
			Arguments: fragments(schema.Example(orDefault(tool.Schema), text)),
		})
	}
	return calls
}

// orDefault returns a schema or, in place of none, that of an object with one string.
func orDefault(declared payload.JSON) payload.JSON {
	if declared.Value().Kind() != payload.Object {
		return payload.JSON(`{"type":"object","properties":{"place":{"type":"string"}}}`)
	}
	return declared
}

// fragments divides JSON as a model's tokens do: after its first character, and before each space.
func fragments(value payload.JSON) []string {
	deltas := []string{string(value[:1])}
	for i, word := range strings.Split(string(value[1:]), " ") {
		if i > 0 {
			word = " " + word
		}
		deltas = append(deltas, word)
	}
	return deltas
}

// response frames a reply as SSE, with a write for each event unless the scenario splits them.
func (s *scenario) response(d *assemble.Dialect, reply script.Reply) replay.Response {
	response := replay.Response{
		Status: http.StatusOK,
		Header: stream.Header{"content-type": "text/event-stream; charset=utf-8", "cache-control": "no-cache"},
		HangUp: s.transport == hangUp && reply.Ending == script.Truncated,
	}
	payloads := d.Script.Write(reply)
	if d.Terminator == assemble.DoneMarker && reply.Ending != script.Truncated {
		payloads = append(payloads, payload.JSON(assemble.DoneMarker))
	}
	for _, data := range payloads {
		response.Writes = append(response.Writes, timed.Read{Data: s.frame(d, data)})
	}
	if s.transport == splitReads {
		response.Writes = split(timed.Join(response.Writes))
	}
	return response
}

func (s *scenario) frame(d *assemble.Dialect, data payload.JSON) []byte {
	colon := ": "
	if s.transport == noSpace {
		colon = ":"
	}
	event := "data" + colon + string(data) + "\n\n"
	if d.EventName != nil {
		event = "event" + colon + d.EventName(data.Value()) + "\n" + event
	}
	switch s.habit {
	case script.KeepAlive:
		event = ": keep-alive\n\n" + event
	case script.CRLF:
		event = strings.ReplaceAll(event, "\n", "\r\n")
	}
	return []byte(event)
}

// split cuts a body inside its first field's name, between the line ends of its first event, and inside a
// character of each line that has one of several bytes. So a read also holds several events.
func split(body []byte) []timed.Read {
	cuts := []int{2, bytes.Index(body, []byte("\n\n")) + 1}
	start := 0
	for line := range bytes.Lines(body) {
		wide := bytes.IndexFunc(line, func(r rune) bool { return r >= utf8.RuneSelf })
		if wide >= 0 && len(cuts) < maxSplits {
			cuts = append(cuts, start+wide+1)
		}
		start += len(line)
	}
	slices.Sort(cuts)

	var writes []timed.Read
	start = 0
	for i, end := range append(cuts, len(body)) {
		writes = append(writes, timed.Read{Data: body[start:end], At: time.Duration(i) * splitPause})
		start = end
	}
	return writes
}

func jsonResponse(status int, body payload.JSON) replay.Response {
	header := stream.Header{"content-type": "application/json"}
	if status == http.StatusTooManyRequests {
		header["retry-after"] = fmt.Sprint(retryAfter.Seconds())
	}
	return replay.Response{Status: status, Header: header, Writes: []timed.Read{{Data: body}}}
}
