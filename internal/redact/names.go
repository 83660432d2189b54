package redact

import (
	"slices"
	"strings"
	"unicode"

	"github.com/ssescope/ssescope/internal/payload"
)

// This file says what the name of a header, a parameter or an undeclared field tells of its value. The names are
// those of HTTP, OAuth and common settings, and belong to no dialect.

// sensitivity says how sure it is that a value is a credential.
type sensitivity uint8

const (
	harmless  sensitivity = iota
	suspected             // such as issue_key and eos_token, where only the value can tell
	certain               // such as api_key and password
)

// The endings of names, in lower case and without separators.
var (
	certainEndings = []string{
		"apikey", "accesskey", "accountkey", "adminkey", "apikeystring", "authkey", "licensekey", "masterkey",
		"privatekey", "secretkey", "subscriptionkey", "virtualkey",
		"accesstoken", "apitoken", "authorizationtoken", "authtoken", "bearertoken",
		"privatetoken", "refreshtoken", "securitytoken", "sessiontoken",
		"authorization", "clientassertion", "cookie", "credential", "credentials", "jwt",
		"passphrase", "passwd", "password", "secret",
	}
	// These count only as whole words, or thread_token and whatsapp_key would be certain.
	certainWords = []string{"adtoken", "appkey", "idtoken"}

	suspectedEndings = []string{
		"key", "keys", "token", "session", "pass", "pwd", "secrets", "assertion", "auth", "authentication", "bearer",
	}
	// In a body these may name anything, but a header has them for one purpose.
	certainParameterEndings = []string{"assertion", "auth", "authentication"}
	// These only end like a credential's name. The first three tell conversations apart.
	harmlessEndings = []string{
		"cachekey", "opencodesession", "sessionaffinity",
		"idempotencykey", "publickey", "websocketkey", "padtoken", "invalidtoken",
	}

	// ordinaryEndings are those of headers and parameters whose values are often long and random, and are no secret.
	ordinaryEndings = []string{
		"accept", "after", "agent", "authority", "baggage", "before", "beta", "by", "control", "cursor",
		"date", "digest", "encoding", "etag", "extensions", "features", "fields", "for",
		"forwarded", "host", "id", "ip", "language", "match", "md5", "model", "name", "organization", "origin", "path",
		"project", "ray", "referer", "region", "sha256", "title", "trace", "traceparent", "tracestate", "type", "url",
		"version", "via",
	}
)

// normalise drops the case and separators of a name, so that api_key, apiKey and Api-Key are one.
func normalise(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '.' || r == ' ' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func endsInAny(name string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// sensitivityOfField judges the name of a JSON field or a form's field.
func sensitivityOfField(name string) sensitivity {
	switch name {
	case "code_verifier", "codeVerifier", "device_code", "deviceCode", "auth_code", "authorization_code":
		return certain // as endings, they would keep nameEnds from ruling out service_tier and status_code
	}
	if !mayEndLikeCredential(name) {
		return harmless
	}
	normal := normalise(name)
	switch {
	case endsInAny(normal, harmlessEndings):
		return harmless
	case endsInAny(normal, certainEndings), endsInWords(name, certainWords):
		return certain
	case endsInAny(normal, suspectedEndings):
		return suspected
	}
	return harmless
}

// sensitivityOfContainer judges the name of an object or an array, for the strings inside it.
func sensitivityOfContainer(name string) sensitivity {
	if name == "args" || name == "env" { // what a tool's program is started with
		return suspected
	}
	return min(sensitivityOfField(name), suspected)
}

// sensitivityOfNamedValue judges a field by the name beside it, as in {"name": "API_KEY", "value": …}.
func sensitivityOfNamedValue(object, field payload.Value) sensitivity {
	if string(field.Key()) != "value" {
		return harmless
	}
	return min(sensitivityOfLabel(object.Get("name").Str()), suspected)
}

func holdsHeaders(name string) bool  { return strings.HasSuffix(name, "eaders") }
func holdsMetadata(name string) bool { return name == "metadata" }

// holdsAddress reports whether a field names a server to call, in whose address any part may be a key.
// The path of a link to a file is often random, and is needed to send the request again.
func holdsAddress(field payload.Value) bool {
	if !endsInAny(normalise(field.Name()), []string{"url", "uri"}) {
		return false
	}
	path := strings.ToLower(field.Path())
	namesFile := func(word string) bool { return strings.Contains(path, word) }
	return !slices.ContainsFunc([]string{"file", "image", "audio", "video", "source."}, namesFile)
}

// holdsIDs reports whether a segment of a path is followed by the id of a model or of something that is stored.
func holdsIDs(segment string) bool {
	switch segment {
	case "model", "models", "tunedModels", "deployments", "endpoints", "projects", "cachedContents",
		"responses", "completions", "conversations", "threads", "runs", "messages", "batches", "files":
		return true
	}
	return false
}

// isGrantSecret reports whether a name is that of a credential, in a request for an OAuth token.
func isGrantSecret(name string) bool {
	switch name {
	case "code", "assertion", "subject_token", "actor_token", "auth_req_id", "otp":
		return true
	}
	return false
}

// endsInWords reports whether a name has one of the endings from the start of a word on.
func endsInWords(name string, endings []string) bool {
	for i := max(0, len(name)-maxNameLength); i < len(name); i++ {
		startsWord := i == 0 || !isAlphanumeric(rune(name[i-1])) || unicode.IsUpper(rune(name[i]))
		if startsWord && slices.Contains(endings, normalise(name[i:])) {
			return true
		}
	}
	return false
}

// sensitivityOfLabel judges a name in text that is not parsed, which may be a field's or a header's.
func sensitivityOfLabel(name string) sensitivity {
	kind := sensitivityOfField(name)
	isHeader := strings.HasPrefix(name, "x-") || strings.HasPrefix(name, "X-")
	if isHeader && isUnknownParameter(name) {
		return max(kind, suspected)
	}
	return kind
}

// sensitivityOfParameter judges the name of a header or a URL's parameter. A signature authorises a request there,
// while in a body it belongs to the model's reasoning.
func sensitivityOfParameter(name string) sensitivity {
	normal := normalise(name)
	switch {
	case endsInAny(normal, certainParameterEndings):
		return certain
	case normal == "sig" || normal == "code" || strings.HasSuffix(normal, "signature"):
		return suspected
	}
	return sensitivityOfField(name)
}

// IsCredential reports whether a header or URL parameter of this name is taken to hold a credential.
func IsCredential(name string) bool { return sensitivityOfParameter(name) != harmless }

// isUnknownParameter reports whether the name of a header or a URL's parameter says nothing of its value.
func isUnknownParameter(name string) bool {
	normal := normalise(name)
	return !endsInAny(normal, ordinaryEndings) && !endsInAny(normal, harmlessEndings)
}

// holdsCredential reports whether a value is a credential, given what its name says.
func holdsCredential(kind sensitivity, value string) bool {
	switch kind {
	case certain:
		return value != ""
	case suspected:
		return looksRandom(value)
	}
	return false
}
