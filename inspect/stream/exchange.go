package stream

import (
	"time"

	"github.com/ssescope/ssescope/internal/redact/secret"
)

// An Exchange is what is known of the HTTP request and response around a
// stream. Any field may be missing. Credentials have been removed from it.
type Exchange struct {
	Method        string
	URL           string
	RequestHeader Header
	RequestBody   []byte
	RequestLine   int // where the input holds the request; 0 if it came from elsewhere

	Status   int
	Header   Header
	HeadLine int

	// Started is when the request was sent. It is zero if that is unknown.
	Started time.Time
	// Sent and HeadAt are on the clock of the events' arrival times; 0 if unknown.
	Sent, HeadAt time.Duration

	Ending       Ending
	EndingDetail string
	EndedAt      time.Duration

	// Omitted says what the recorder left out, such as a request that was too large. It is "" if nothing was.
	Omitted string

	// The reader needs the request's credentials to recognise them in the response. They cannot be printed or encoded.
	//lint:ignore U1000 Package secret reaches the field through a method that it promotes.
	secrets
}

type secrets = secret.Holder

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
