package assemble

import "github.com/ssescope/ssescope/inspect/stream"

// Clients says what is known of the client libraries of one dialect.
type Clients struct {
	// Known lists the clients whose behaviour on the dialect's streams has been run or read.
	Known []stream.Client
}
