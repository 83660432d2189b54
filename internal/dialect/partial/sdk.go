package partial

import "github.com/ssescope/ssescope/internal/payload"

// This file knows what SDKs and frameworks add to a chunk before a program prints it.

// IsSummary reports whether a field holds what an SDK's helper has put together from the chunks.
func IsSummary(field payload.Value) bool { return string(field.Key()) == "snapshot" }

// IsStepOutput reports whether a field is the one in which an agent framework repeats the whole message of a step.
func IsStepOutput(field payload.Value) bool { return string(field.Key()) == "output" }

// IsMadeByHelper reports whether a value is an event that an SDK's helper has made of a chunk, and lacks the chunk.
func IsMadeByHelper(v payload.Value) bool {
	return v.Get("snapshot").Exists() && !v.Get("chunk").Exists()
}

// IsDefault reports whether a class may have filled in a field by itself: a role, the name of its kind, or a zero.
func IsDefault(field payload.Value) bool {
	name := string(field.Key())
	return name == "role" || name == "object" || name == "type" || string(field.Raw()) == "0"
}

// HoldsArguments reports whether a field of this name holds a tool's parsed arguments, where None is a value.
func HoldsArguments(name []byte) bool {
	return string(name) == "input" || string(name) == "args" || string(name) == "arguments"
}
