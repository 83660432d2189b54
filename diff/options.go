package diff

import (
	"slices"
	"strings"
)

// Options say what counts as a difference. By default ids, times, padding and chunk boundaries do not.
type Options struct {
	// Ignore leaves out fields, by any run of their dotted parts: "usage", "usage.cached_tokens", "arguments".
	Ignore []string
	// Exact makes every byte of every payload count.
	Exact bool
	// Shape makes only habits count.
	Shape bool
	// View says which question to answer. If it is not one of [Views], [Compare] chooses one from the two streams.
	View View
	// Names are what summaries call the two sides. The default is "a" and "b".
	Names [2]string
}

// Fields lists the words that [Options.Ignore] knows, which are the parts of [Difference.Field].
// The names of vendors' fields, of request fields and of rules are not listed.
func Fields() []string {
	return []string{
		"complete", "error", "http_status", "findings", "repairs", "request", "id", "model", "chunks", "habits",
		"choices", "role", "content", "reasoning", "refusal", "tool_calls", "name", "arguments", "type", "order",
		"finish_reason", "signatures", "other_output", "extensions", "completion",
		"usage", "input_tokens", "output_tokens", "total_tokens", "cached_tokens", "cache_write_tokens",
		"reasoning_tokens",
	}
}

// ignores reports whether a field is left out. Indexes such as [0] may be given or not.
func (o Options) ignores(field string) bool {
	if len(o.Ignore) == 0 {
		return false
	}
	dotted := "." + field + "."
	plain := withoutIndexes(dotted)
	return slices.ContainsFunc(o.Ignore, func(ignored string) bool {
		ignored = "." + ignored + "."
		return strings.Contains(dotted, ignored) || strings.Contains(plain, ignored)
	})
}

// IgnoresHabit reports whether the habit's name contains an entry of [Options.Ignore].
// Use it to filter what [Habits] returns in the way that [Compare] does.
func (o Options) IgnoresHabit(h Habit) bool {
	return slices.ContainsFunc(o.Ignore, func(word string) bool { return strings.Contains(h.Name, word) })
}

// withoutIndexes turns choices[0].content into choices.content.
func withoutIndexes(path string) string {
	var plain strings.Builder
	for path != "" {
		before, after, _ := strings.Cut(path, "[")
		plain.WriteString(before)
		_, path, _ = strings.Cut(after, "]")
	}
	return plain.String()
}
