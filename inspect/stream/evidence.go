package stream

// Evidence is a set of things that survived capture. A rule that lacks its
// evidence is skipped, so that a logger's doing is not blamed on the server.
type Evidence uint16

// The kinds of evidence.
const (
	HasFraming    Evidence = 1 << iota // lines and blank lines are as the server sent them
	HasExactBytes                      // the bytes are unchanged, even by an editor
	HasStart                           // the capture began before the stream did
	HasEnd                             // the capture went on until the stream stopped
	HasTerminator                      // a [DONE] marker would have been kept
	HasAllEvents                       // no event was lost or unreadable
	HasHead                            // status and headers
	HasRequest                         // the request's body
	HasTools                           // the tools that the request declares
	HasTimes                           // arrival times
	HasSendTime                        // the time of the request
	HasWireJSON                        // the members are the server's own, and not those that an SDK printed
	HasMetadata                        // a chunk's id, model and usage would have been kept
	HasFinish                          // a finish reason would have been kept
	HasRole                            // the role that opens a message would have been kept
)

// Has reports whether all of the needed evidence is there.
func (e Evidence) Has(needed Evidence) bool { return e&needed == needed }
