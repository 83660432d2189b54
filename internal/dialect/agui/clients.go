package agui

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/frame"
)

var versions = []stream.Client{stream.AGUI0, stream.AGUI1}

var asSent = assemble.Each("joins the pieces as they were sent", versions...)

// The entry point is HttpAgent.runAgent in @ag-ui/client.
var clients = assemble.Clients{
	Known: versions,
	Effects: assemble.WithFraming(versions, map[*stream.Rule]stream.Breaks{
		assemble.StreamCut:            assemble.Each("takes it for a whole answer", versions...),
		assemble.StreamError:          assemble.Each("does not throw for it", versions...),
		assemble.EventUnknown:         throws(stream.AGUI0),
		assemble.TextCumulative:       asSent,
		assemble.TextResent:           asSent,
		assemble.ArgumentsCumulative:  asSent,
		assemble.ArgumentsResent:      asSent,
		assemble.ArgumentsPlaceholder: asSent,
		frame.LastEventOpen:           nil, // Its own parser reads what is left at the end.
	}),
}

func throws(clients ...stream.Client) stream.Breaks { return assemble.Each("throws", clients...) }
