// Package words puts facts into words, the same in every command and format. Its results are not escaped.
package words

import (
	"fmt"
	"math"
	"slices"
	"strconv"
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
	case d < 2*time.Minute:
		return fmt.Sprintf("%.2f s", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second)
	default:
		return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
	}
}

// Compact writes a round number in few characters, such as 20k.
func Compact(n int) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%gM", float64(n)/1e6)
	case n >= 1e3:
		return fmt.Sprintf("%gk", float64(n)/1e3)
	default:
		return strconv.Itoa(n)
	}
}

// Dollars writes an amount in cents or, if it is small, to three digits.
func Dollars(amount float64) string {
	decimals := 2
	if amount > 0 && amount < 1 {
		decimals = 2 - int(math.Floor(math.Log10(amount)))
	}
	return fmt.Sprintf("$%.*f", decimals, amount)
}

// Bar returns a character whose height shows n out of highest. Only 0 is blank.
func Bar(n, highest int) string {
	bars := []rune(" ▁▂▃▄▅▆▇█")
	if n <= 0 {
		return string(bars[0])
	}
	return string(bars[(8*n+highest-1)/highest])
}

// Quoted puts text in quotes, which shows the spaces at its ends.
func Quoted(text string) string {
	if strings.Contains(text, `"`) {
		return "'" + text + "'"
	}
	return `"` + text + `"`
}
