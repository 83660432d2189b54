// Package words puts facts into words, the same in every command and format. Its results are not escaped.
package words

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Unknown stands for a figure that could not be measured.
const Unknown = "unknown"

// Join puts a separator between the parts that are not empty.
func Join(separator string, parts ...string) string {
	filled := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
	return strings.Join(filled, separator)
}

// List writes "a", "a and b", or "a, b and c".
func List(items ...string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// Duration writes a time to three digits or so.
func Duration(d time.Duration) string {
	switch {
	case d < 0:
		return Unknown
	case d > 0 && d < 10*time.Millisecond:
		return fmt.Sprintf("%.1f ms", float64(d)/float64(time.Millisecond))
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	default:
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
}

// Bar returns a character whose height shows n out of most. Only 0 is blank.
func Bar(n, most int) string {
	bars := []rune(" ▁▂▃▄▅▆▇█")
	if n <= 0 {
		return string(bars[0])
	}
	return string(bars[(8*n+most-1)/most])
}

// Quoted puts text in quotes, which shows the spaces at its ends.
func Quoted(text string) string {
	if strings.Contains(text, `"`) {
		return "'" + text + "'"
	}
	return `"` + text + `"`
}
