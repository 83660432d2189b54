package responses

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// audioEvent reads a piece of a spoken answer, which belongs to no item. Its step is the type after "response.audio.".
func (d *decoder) audioEvent(step string, event payload.Value) {
	if d.audioPart == nil {
		d.audioPart = d.Choice(0).Open(stream.PartOther, "audio", event)
	}
	d.audioPart.Touch(event)
	if d.Lean() {
		return
	}
	switch step {
	case "delta":
		d.audio.AddData(event.Get("delta"))
	case "transcript.delta":
		d.audio.AddTranscript(event.Get("delta"))
	}
}

func (d *decoder) closeAudio() {
	if d.audioPart != nil && !d.Lean() {
		d.Choice(0).Extensions.Set("audio", d.audio.Finish(d.audioPart))
	}
}
