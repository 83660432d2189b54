package view

import (
	"math"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/internal/payload"
)

// JSON writes one value: on one line for a program, and indented and coloured on a terminal.
// If the value cannot be marshalled, the screen's Flush reports it, as it does an error in writing.
func JSON[Value any](screen *term.Screen, value Value) {
	if screen.Terminal || screen.Colour {
		text, err := json.Marshal(value, JSONOptions)
		if err != nil {
			screen.Fail(err)
			return
		}
		screen.Println(screen.IndentJSON(text))
		return
	}
	screen.Fail(json.MarshalWrite(screen, value, JSONOptions))
	screen.Println()
}

// JSONOptions let a value hold whatever a broken stream sent, and keep its fields in a fixed order.
var JSONOptions = json.JoinOptions(
	jsontext.AllowInvalidUTF8(true),
	jsontext.AllowDuplicateNames(true),
	json.Deterministic(true),
)

// Raw returns JSON text as a value to write. Empty text is null.
func Raw(text payload.JSON) jsontext.Value {
	if len(text) == 0 {
		return nil
	}
	return jsontext.Value(text)
}

// OrNull returns text as a value to write. Empty text is null.
func OrNull[Text ~string](text Text) *Text {
	if text == "" {
		return nil
	}
	return &text
}

// Tenths rounds a measurement to one decimal place.
func Tenths(value float64) float64 { return math.Round(value*10) / 10 }

// Milliseconds returns a time as a value to write. An unknown time is null.
func Milliseconds(d time.Duration) *float64 {
	if d < 0 {
		return nil
	}
	return new(Tenths(float64(d) / float64(time.Millisecond)))
}
