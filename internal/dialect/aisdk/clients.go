package aisdk

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
)

var versions = []stream.Client{stream.AI5, stream.AI6, stream.AI7}

// The entry point is the class behind useChat, with its default transport.
var clients = assemble.Clients{
	Known: versions,
	Effects: assemble.WithFraming(versions, map[*stream.Rule]stream.Breaks{
		assemble.StreamError:    everyVersion("throws"),
		assemble.StreamCut:      everyVersion("takes it for a whole answer"),
		assemble.TextCumulative: everyVersion("shows the text several times"),
		assemble.TextResent:     everyVersion("shows the text twice"),
	}),
}

func everyVersion(effect string) stream.Breaks { return assemble.Each(effect, versions...) }

func throws(clients ...stream.Client) stream.Breaks { return assemble.Each("throws", clients...) }
