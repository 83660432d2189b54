package provider

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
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

// IsAboutRequest reports whether an error's type or code is one that providers give with a status from 400 to 499.
func IsAboutRequest(failure *stream.Error) bool {
	names := []string{"invalid_request_error", "BadRequestError", "INVALID_ARGUMENT", "InvalidParameter"}
	return slices.Contains(names, failure.Type) || slices.Contains(names, failure.Code)
}

// ReadError reads an error in any of the shapes that servers use. If a gateway has wrapped a provider's error,
// it returns the provider's. The status is set only if the body gives one.
func ReadError(v payload.Value) stream.Error {
	const maxWrappers = 8 // each is parsed anew
	failure, inner := readOneError(v)
	for range maxWrappers {
		if !inner.Exists() {
			break
		}
		outer := failure
		failure, inner = readOneError(inner)
		failure.Status = cmp.Or(outer.Status, failure.Status)
		failure.Upstream = cmp.Or(failure.Upstream, outer.Upstream)
		if failure.Type == "" && failure.Code == "" {
			failure.Type = outer.Type
			failure.Code = outer.Code
		}
	}
	return failure
}

// readOneError also returns the error that this one quotes as text, if there is one.
func readOneError(v payload.Value) (failure stream.Error, quoted payload.Value) {
	if v.Kind() == payload.Array { // Google wraps it so when the request lacks alt=sse.
		v = v.First()
	}
	status := statusIn(v)
	for wrapsError(v) {
		v = v.Get("error")
		status = cmp.Or(status, statusIn(v))
	}
	message := v.Get("message").Or(v.Get("detail")).Or(v)
	failure = stream.Error{
		Status:   status,
		Message:  cmp.Or(message.Str(), string(v.Raw())),
		Type:     v.Get("type").Or(v.Get("status")).Str(),
		Param:    v.Get("param").Str(),
		Upstream: v.Dig("metadata.provider_name").Str(),
	}
	if code := v.Get("code"); code.NonNull() {
		failure.Code = strings.Trim(string(code.Raw()), `"`)
	}
	if failure.Type == "error" {
		failure.Type = ""
	}

	raw := v.Dig("metadata.raw") // OpenRouter
	switch {
	case raw.Kind() == payload.Object && raw.NonEmpty():
		return failure, raw
	case raw.Kind() == payload.String && raw.NonEmpty():
		failure.Message = raw.Str()
	}
	return failure, errorInText(failure.Message)
}

// errorInText finds the JSON of an error in a message, where LiteLLM and Google's SDKs put it. Words may surround it.
func errorInText(text string) payload.Value {
	start := strings.IndexByte(text, '{')
	end := strings.LastIndexByte(text, '}')
	if start < 0 || end < start {
		return payload.Value{}
	}
	v := payload.JSON(text[start : end+1]).Value()
	isWholeText := start == 0 && v.Get("message").Kind() == payload.String
	// A model's own output, which some errors quote, may have a field "error" too.
	isError := v.Dig("error.message").NonEmpty() || (IsError(v) && v.Get("message").NonEmpty())
	if !isWholeText && !isError {
		return payload.Value{}
	}
	return v
}

// statusIn returns the HTTP status that an error's body repeats, or 0.
func statusIn(v payload.Value) int {
	for _, name := range [...]string{"status_code", "statusCode", "status", "code"} {
		status, _ := strconv.Atoi(strings.Trim(string(v.Get(name).Raw()), `"`))
		if status >= http.StatusBadRequest && status < 600 {
			return status
		}
	}
	return 0
}

// wrapsError reports whether the field "error" says more than the object that holds it.
func wrapsError(v payload.Value) bool {
	inner := v.Get("error")
	if !inner.NonEmpty() {
		return false
	}
	return inner.Kind() == payload.Object || !v.Get("message").NonEmpty()
}
