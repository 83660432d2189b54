package chat

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
)

var clients = assemble.Clients{
	Known: []stream.Client{
		stream.Python, stream.Node, stream.Go, stream.AISDK, stream.LangChain,
		stream.LoopFirstChoice, stream.LoopFirstCall, stream.LoopLatestCall,
		stream.LoopAssignID, stream.LoopConcatID, stream.LoopEveryLine,
	},
	Default: true,
	CutShort: map[string]stream.Breaks{
		"length":         {stream.Python: "throws"},
		"content_filter": {stream.Python: "throws"},
	},
}
