package assemble

import "github.com/ssescope/ssescope/inspect/stream"

// Progress says how far an open stream has come. Three things can be said of its end, in this order:
// the model has stopped, the terminator has come, and, once it is closed, its [stream.Status].
type Progress struct {
	first, last  stream.Position // of the events with a payload
	terminatorAt stream.Position

	choices     int
	unfinished  int // choices with no finish reason
	finishes    int // how many finish reasons have come, repeats included
	opened      bool
	failed      bool
	hasOutput   bool
	repeatsRole bool

	hasOtherOutput bool // such as the work of a tool that the server runs
}

// ModelStopped reports whether generation is over, though usage and a terminator may follow.
func (p *Progress) ModelStopped() bool {
	allFinished := p.choices > 0 && p.unfinished == 0
	return allFinished || p.failed || p.Terminated()
}

// Terminated reports whether the event that ends a stream of the dialect has come.
func (p *Progress) Terminated() bool { return p.terminatorAt.Line > 0 }

// Opened reports whether the event that a stream of the dialect begins with has come.
func (p *Progress) Opened() bool { return p.opened }

// HasOutput reports whether the model has generated anything.
func (p *Progress) HasOutput() bool { return p.hasOutput }

// RepeatsRole reports whether the role has come more than once, so that it is no sign of an opening.
func (p *Progress) RepeatsRole() bool { return p.repeatsRole }
