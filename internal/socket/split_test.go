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
		"ask ask start text end start end":         "[ask start text end.][ask start end.] 0",
		"ask/a ask/b start/b start/a end/b text/a": "[ask/a start/a text/a][ask/b start/b end/b.] 0",
		"ask ask error start end":                  "[ask error.][ask start end.] 0",
		"ask ask start error end start end":        "[ask start error end.][ask start end.] 0",
		"ask start error ask error":                "[ask start error.][ask error.] 0",
		"ask start error text ask error":           "[ask start error text.][ask error.] 0",
		"ask start error text end":                 "[ask start error text end.] 0",
		"ask start text ask start end":             "[ask start text.][ask start end.] 0",
		"ask start end start end":                  "[ask start end.][ start end.] 0",
		"ask start end error":                      "[ask start end.][ error.] 0",
		"text ask limits start aside end limits":   "[ask limits start end.] 3",
		"ask/a start/a error text/b text/a end/a":  "[ask/a start/a text/a end/a.][ error.] 1",
	} {
		var exchanges []string
		add := func(x *socket.Exchange, text string) { exchanges[x.Number-1] += text }
		splitter := socket.Splitter{
			Protocol: protocol,
			Begin:    func(x *socket.Exchange) { exchanges = append(exchanges, string(x.Request.Data)) },
			Event:    func(x *socket.Exchange, event timed.Read) { add(x, " "+string(event.Data)) },
			End:      func(x *socket.Exchange) { add(x, ".") },
		}
		others := 0
		for word := range strings.FieldsSeq(session) {
			take := splitter.FromServer
			if strings.HasPrefix(word, "ask") {
				take = splitter.FromClient
			}
			if !take(timed.Read{Data: []byte(`"` + word + `"`)}) {
				others++
			}
		}
		got := "[" + strings.Join(exchanges, "][") + "]"
		got = fmt.Sprint(strings.ReplaceAll(got, `"`, ""), " ", others)
		if got != want {
			t.Errorf("%s: got %s, want %s", session, got, want)
		}
	}
}
