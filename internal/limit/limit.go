// Package limit holds the limits on input, which are set above real use.
// Package payload has those on one JSON document. docs/limits.md says what happens past each.
package limit

const (
	// EventBytes bounds one line, one event, or a HAR file.
	EventBytes = 64 << 20
	// SavedRequestBytes bounds the body of a request that is recorded, so that its record fits a line.
	SavedRequestBytes = EventBytes / 2
	// CassetteBytes bounds a YAML cassette or a curl trace, which are read whole.
	CassetteBytes = 64 << 20
	// BodyBytes bounds what the bodies inside one container may expand to.
	BodyBytes = 256 << 20
	// OpenStreams bounds the streams of one input that have begun and not finished.
	OpenStreams = 5000
	// IdleEvents is how many events of other streams may pass before an open one is given up.
	IdleEvents = 500_000
	// WrapperDepth bounds wrappers inside wrappers.
	WrapperDepth = 6
)
