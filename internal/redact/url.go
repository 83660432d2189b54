package redact

import (
	"bytes"
	"net/url"
	"strings"
)

// URL returns a request's address without its user, password, credential parameters and the keys in its path.
// It works on the text, as a URL that does not parse still gets printed.
func (s *Secrets) URL(address string) string {
	*s = s.withoutNamesInURL(address)
	edits := s.inUser(address)
	if strings.Contains(address, "://") {
		edits = append(edits, s.inPath(address)...)
	}
	for _, p := range parametersOf(address) {
		kind := sensitivityOfParameter(p.name)
		value := unescape(address[p.start:p.end])
		switch {
		case p.name == "key" || p.name == "token":
			kind = certain
		case kind == harmless && isUnknownParameter(p.name) && looksRandom(value):
			kind = suspected
		}
		if kind != harmless {
			s.remember(value, kind)
			edits = append(edits, masking(p.start, p.end))
		}
	}
	text := []byte(address)
	edits = append(edits, s.find(text, certain)...)
	return string(apply(text, append(edits, findKeyShapes(text)...)))
}

// inLinks finds the credentials of the URLs in a string of a body. These are not the request's own address, so a
// parameter such as key=PROJ-1234 is judged by its value. In the address of a server to call, any part may be a key.
func (s *Secrets) inLinks(text []byte, isAddress bool) []edit {
	// JSON that could not be parsed may escape its slashes. What stands in for them keeps each byte in its place.
	if bytes.Contains(text, []byte(`:\/\/`)) {
		text = bytes.ReplaceAll(text, []byte(`:\/\/`), []byte("..://"))
	}
	var edits []edit
	for from := 0; ; {
		found := bytes.Index(text[from:], []byte("://"))
		if found < 0 {
			return edits
		}
		start := from + found
		length := bytes.IndexAny(text[start:], " \t\r\n\"'<>")
		if length < 0 {
			length = len(text) - start
		}
		from = start + length
		edits = append(edits, shift(s.inLink(string(text[start:from]), isAddress), start)...)
	}
}

func (s *Secrets) inLink(link string, isAddress bool) []edit {
	edits := s.inUser(link)
	for _, p := range parametersOf(link) {
		kind := sensitivityOfParameter(p.name)
		value := unescape(link[p.start:p.end])
		if isAddress && isUnknownParameter(p.name) {
			kind = max(kind, suspected)
		}
		if holdsCredential(kind, value) {
			s.remember(value, kind)
			edits = append(edits, masking(p.start, p.end))
		}
	}
	if isAddress {
		edits = append(edits, s.inPath(link)...)
	}
	return edits
}

// inPath finds the random segments of a path, which is where gateways, MCP servers and webhooks put their keys.
func (s *Secrets) inPath(link string) []edit {
	var edits []edit
	path, _, _ := strings.Cut(link, "?")
	start := 0
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		const firstAfterHost = 3
		if i >= firstAfterHost && looksRandom(segment) && !holdsIDs(segments[i-1]) {
			s.remember(segment, suspected)
			edits = append(edits, masking(start, start+len(segment)))
		}
		start += len(segment) + 1
	}
	return edits
}

// inUser finds the user and the password of a URL.
func (s *Secrets) inUser(address string) []edit {
	scheme, rest, hasScheme := strings.Cut(address, "://")
	if !hasScheme || strings.Contains(scheme, "?") {
		return nil
	}
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	end := strings.LastIndexByte(authority, '@')
	if end < 0 && hasPassword(authority) {
		// The password holds a character that should have been escaped, or the text is cut off inside it.
		end = strings.LastIndexByte(rest, '@')
		if end < 0 && strings.HasSuffix(rest, "…") {
			end = len(rest)
		}
	}
	if end < 0 {
		return nil
	}
	s.rememberUser(unescape(rest[:end]))
	start := len(scheme) + len("://")
	return []edit{masking(start, start+end)}
}

// hasPassword reports whether what follows the colon of an authority cannot be a port.
func hasPassword(authority string) bool {
	_, port, _ := strings.Cut(authority, ":")
	return !strings.HasPrefix(authority, "[") && strings.Trim(port, "0123456789…") != ""
}

// parametersOf returns the parameters of a URL's query and fragment that have a value.
func parametersOf(address string) []pair {
	var parameters []pair
	start := strings.IndexAny(address, "?#") + 1
	for start > 0 && start < len(address) {
		length := strings.IndexAny(address[start:], "&#")
		if length < 0 {
			length = len(address) - start
		}
		name, value, _ := strings.Cut(address[start:start+length], "=")
		if value != "" {
			valueStart := start + len(name) + len("=")
			parameters = append(parameters, pair{name: unescape(name), start: valueStart, end: start + length})
		}
		start += length + 1
	}
	return parameters
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
