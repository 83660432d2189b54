package capture

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/capturefile"
	"github.com/ssescope/ssescope/internal/payload"
)

// IsRequest has moved to package capturefile.
func IsRequest(record payload.Value) bool { return capturefile.IsRequest(record) }

// Request has moved to package capturefile.
func Request(record payload.Value) (*stream.Exchange, error) { return capturefile.Request(record) }

// Apply has moved to package capturefile.
func Apply(x *stream.Exchange, record payload.Value) (Read, error) {
	read, err := capturefile.Apply(x, record)
	return Read{At: read.At, Data: read.Data}, err
}

// Epoch has moved to package capturefile.
const Epoch = capturefile.Epoch
