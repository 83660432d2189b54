package stream

import "github.com/ssescope/ssescope/internal/payload"

// JSON is the bytes of one JSON value, as a server sent it. It prints and marshals as that value.
type JSON = payload.JSON

// Members is a JSON object that keeps the order of its fields. Read it with Get, Len and All.
// It prints and marshals as that object.
type Members = payload.Members

// A Value is a place in a parsed event. Read it with Get, Children, Str and Raw.
type Value = payload.Value
