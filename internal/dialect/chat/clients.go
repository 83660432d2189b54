package chat

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
)

var clients = assemble.Clients{Known: stream.Clients(), Default: true}
