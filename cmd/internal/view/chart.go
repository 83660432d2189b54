package view

import "time"

// A Plot shows when output arrived: as a line of bars in text, and as a chart on a page.
type Plot struct {
	Series []Series
	Timed  bool // the points have times. Otherwise only a page draws them, evenly spaced
}

// A Series is the events of one stream in a [Plot].
type Series struct {
	Name   string // needed where there are several
	Points []Point
	End    time.Duration // when the response ended, which can be long after its last event
}

// A Point is the arrival of one event.
type Point struct {
	At     time.Duration
	Output int // the bytes of text, reasoning or arguments that it added
	Tone   Tone
	Chunk  *Chunk // may be nil
}

// A Key names what a tone stands for in a chart.
type Key struct {
	Name string
	Tone Tone
}

// A BarChart is a row of stacked bars, and a line across them. Only a page draws it.
type BarChart struct {
	Title    string
	Keys     []Key // of the layers, from the bottom
	LineName string
	Bars     []Bar
}

// A Bar is one of a [BarChart].
type Bar struct {
	Label  string // below the bar
	Detail string // shown under the pointer
	Target Anchor
	Layers []int // one for each key, or none if the height is unknown
	Line   int   // the height of the chart's line here, or -1 if it is unknown
	Tone   Tone  // if set, the bar is flagged
}

// A Timeline shows who was busy when. Only a page draws it.
type Timeline struct {
	Title string
	Keys  []Key
	Lanes []string
	Spans []TimeSpan
}

// A TimeSpan is one stretch of a [Timeline].
type TimeSpan struct {
	Lane       int
	Start, End time.Duration
	Tone       Tone
	Label      string // inside the span, if there is room
	Detail     string // shown under the pointer
	Target     Anchor
	// Idle says that nothing else happens meanwhile, so a very long span may be drawn shorter than it is.
	Idle bool
}
