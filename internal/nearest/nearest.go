// Package nearest finds what a user named, and suggests the nearest name for a mistyped one.
package nearest

import (
	"cmp"
	"slices"
	"strings"
)

// Name returns the name that is most like the one typed, or "" if there are no names.
func Name(typed string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return slices.MaxFunc(names, func(a, b string) int {
		return cmp.Compare(likeness(typed, a), likeness(typed, b))
	})
}

// likeness is the share of pairs of letters that two names have in common, which forgives words in another order.
func likeness(typed, name string) float64 {
	shared := 0
	for i := 0; i+2 <= len(typed); i++ {
		if strings.Contains(name, typed[i:i+2]) {
			shared++
		}
	}
	return float64(shared) / float64(1+len(typed)+len(name))
}
