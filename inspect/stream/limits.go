package stream

// Limits on input, set above real use. Package payload has those on one JSON
// document. docs/limits.md says what happens past each.
const (
	MaxEventBytes    = 64 << 20  // one line, one event, or a HAR file
	MaxCassetteBytes = 64 << 20  // a YAML cassette or a curl trace, which are read whole
	MaxBodyBytes     = 256 << 20 // what the bodies inside one container may expand to
	MaxOpenStreams   = 5000
	MaxIdleEvents    = 500_000 // events of other streams, after which an open one is given up
	MaxWrapperDepth  = 6       // wrappers inside wrappers
)
