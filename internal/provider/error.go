package provider

import (
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// IsError reports whether a payload of no particular dialect is an error.
func IsError(v payload.Value) bool {
	return v.Get("error").NonEmpty() || v.Get("object").Is("error") || v.Get("type").Is("error")
}

// IsCodedError reports whether a payload is an error with nothing around its code and message, as Alibaba writes one.
func IsCodedError(v payload.Value) bool {
	return v.Get("code").NonEmpty() && v.Get("message").Kind() == payload.String
}

// ReadError reads an error in any of the shapes that servers use.
func ReadError(v payload.Value) stream.Error {
	if v.Kind() == payload.Array { // Google wraps it so when the request lacks alt=sse.
		v = v.First()
	}
	for wrapsError(v) {
		v = v.Get("error")
	}
	failure := stream.Error{
		Message: v.Get("message").Or(v.Get("detail")).Or(v).Str(),
		Type:    v.Get("type").Or(v.Get("status")).Str(),
	}
	if code := v.Get("code"); code.NonNull() {
		failure.Code = strings.Trim(string(code.Raw()), `"`)
	}
	if failure.Message == "" {
		failure.Message = string(v.Raw())
	}
	if failure.Type == "error" {
		failure.Type = ""
	}
	return failure
}

// wrapsError reports whether the member "error" says more than the object that holds it.
func wrapsError(v payload.Value) bool {
	inner := v.Get("error")
	if !inner.NonEmpty() {
		return false
	}
	return inner.Kind() == payload.Object || !v.Get("message").NonEmpty()
}
