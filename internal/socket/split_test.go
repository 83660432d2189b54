package socket_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/socket"
	"github.com/ssescope/ssescope/internal/timed"
)

var roles = map[string]socket.Role{
	"ask": socket.Request, "start": socket.Start, "end": socket.End, "error": socket.Error, "aside": socket.Aside,
}

// In this protocol a message is a string, "role" or "role/lane".
var protocol = &socket.Protocol{
	Role: func(v payload.Value) socket.Role { return roles[strings.Split(v.Str(), "/")[0]] },
	Lane: func(v payload.Value) string { return strings.Split(v.Str()+"/", "/")[1] },
}

func TestSplit(t *testing.T) {
	for session, want := range map[string]string{
		"ask ask start text end start end":          "[ask start text end.][ask start end.] 0",
		"ask/a ask/b start/b start/a end/b text/a":  "[ask/a start/a text/a][ask/b start/b end/b.] 0",
		"ask ask error start end":                   "[ask error.][ask start end.] 0",
		"ask ask start error end start end":         "[ask start error end.][ask start end.] 0",
		"ask start error ask error":                 "[ask start error.][ask error.] 0",
		"ask start text ask start end":              "[ask start text.][ask start end.] 0",
		"ask start end start end":                   "[ask start end.][ start end.] 0",
		"text ask limits start aside end limits":    "[ask limits start end.] 3",
		"ask/a start/a error text/b text/a end/a e": "[ask/a start/a text/a end/a.] 3",
	} {
		var messages []socket.Message
		for _, word := range strings.Fields(session) {
			read := timed.Read{Data: []byte(`"` + word + `"`)}
			messages = append(messages, socket.Message{Read: read, FromClient: strings.HasPrefix(word, "ask")})
		}
		exchanges, others := socket.Split(protocol, messages)
		got := ""
		for _, x := range exchanges {
			got += "[" + string(x.Request.Data)
			for _, event := range x.Events {
				got += " " + string(event.Data)
			}
			if x.Ended {
				got += "."
			}
			got += "]"
		}
		got = fmt.Sprint(strings.ReplaceAll(got, `"`, ""), " ", len(others))
		if got != want {
			t.Errorf("%s: got %s, want %s", session, got, want)
		}
	}
}
