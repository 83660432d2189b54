package stream

import "time"

// An Exchange is what is known of the HTTP request and response around a
// stream. Any field may be missing. Credentials have been removed from it.
type Exchange struct {
	Method, URL string
	RequestBody []byte
	Secrets     []string // the credentials that were removed, to be hidden if the server echoes them

	Status   int
	Header   Header
	HeadLine int

	// Sent and HeadAt are on the clock of the events' arrival times; 0 if unknown.
	Sent, HeadAt time.Duration

	Ending       Ending
	EndingDetail string
	EndedAt      time.Duration
}

// A Header holds HTTP header fields by their names in lower case. Repeated fields are joined by commas.
type Header map[string]string

// Ending says how a response body stopped.
type Ending string

// The endings. Where nothing is known there is none.
const (
	Closed       Ending = "closed" // the body ended as HTTP says it should
	ServerHangUp Ending = "server-hang-up"
	ClientHangUp Ending = "client-hang-up"
	TimedOut     Ending = "timeout"
	Interrupted  Ending = "interrupted"
	Unrecorded   Ending = "unrecorded" // the recording stops before the body does
)

// Evidence is a set of things that survived capture. A rule that lacks its
// evidence is skipped, so that a logger's doing is not blamed on the server.
type Evidence uint16

// The kinds of evidence.
const (
	HasFraming    Evidence = 1 << iota // lines and blank lines are as the server sent them
	HasExactBytes                      // not even an editor has touched it
	HasStart                           // the capture began before the stream did
	HasEnd                             // the capture went on until the stream stopped
	HasTerminator                      // a [DONE] marker would have been kept
	HasAllEvents                       // no event was lost or unreadable
	HasHead                            // status and headers
	HasRequest                         // the request's body
	HasTools                           // the tools that the request declares
	HasTimes                           // arrival times
	HasSendTime                        // the time of the request
)

// Has reports whether all of the needed evidence is there.
func (e Evidence) Has(needed Evidence) bool { return e&needed == needed }
