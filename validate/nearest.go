package validate

import (
	"slices"
	"strings"
)

// Nearest returns the name that a mistyped one most likely means. There must be at least one.
func Nearest(typed string, names []string) string {
	return slices.MaxFunc(names, func(a, b string) int { return likeness(typed, a) - likeness(typed, b) })
}

// likeness counts shared pairs of letters, which forgives words in another order.
func likeness(typed, name string) int {
	shared := 0
	for i := 0; i+2 <= len(typed); i++ {
		if strings.Contains(name, typed[i:i+2]) {
			shared++
		}
	}
	return 1000 * shared / (len(typed) + len(name))
}
