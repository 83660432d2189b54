package replay

import (
	"hash/maphash"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

var seed = maphash.MakeSeed()

// A requestKey is what is kept of a request in order to compare it with others.
type requestKey struct {
	isForModel     bool
	isNonStreaming bool
	dialect        stream.Dialect
	endpoint       string // the end of its path, or "" if that is unknown
	hasTools       bool
	// traits are hashes of what tells one turn from another, the most telling first.
	traits [5]uint64
}

// keyOf reads a request. The header function takes names in lower case.
func keyOf(address string, header func(name string) string, body []byte) requestKey {
	var key requestKey
	target, err := url.Parse(address)
	if err != nil {
		return key
	}
	if address != "" {
		key.endpoint = path.Base(target.Path)
	}
	r := dialect.ReadRequest(address, body, "")
	if r == nil || len(r.Messages) == 0 {
		return key
	}
	format := dialect.Named(r.Dialect).Requests
	key.isForModel = true
	key.dialect = r.Dialect
	streams := r.Stream || streamsByAddress(format, r.Model, key.endpoint, header)
	key.isNonStreaming = format.ServesPath(target.Path) && !streams
	key.hasTools = len(r.Tools) > 0

	var system, tools, roles strings.Builder
	for _, message := range r.Messages {
		if message.Role == stream.RoleSystem {
			system.WriteString(textOf(message))
		} else {
			roles.WriteString(message.Role + "\n")
		}
	}
	for _, tool := range r.Tools {
		tools.WriteString(tool.Name + "\n")
	}
	last := textOf(r.Messages[len(r.Messages)-1])
	for i, trait := range []string{last, r.PreviousID + roles.String(), system.String(), tools.String(), r.Model} {
		key.traits[i] = maphash.String(seed, trait)
	}
	return key
}

func textOf(message stream.Message) string {
	var text strings.Builder
	for _, part := range message.Parts {
		text.WriteString(part.CallID + "\n" + part.Text + "\n")
	}
	return text.String()
}

// streamsByAddress reports whether a request asks for a stream in its path or in a header, as some dialects do.
func streamsByAddress(format *request.Format, model, endpoint string, header func(name string) string) bool {
	streamingURL, streaming := format.Address(url.URL{}, new(payload.Members), model, true)
	otherURL, other := format.Address(url.URL{}, new(payload.Members), model, false)
	if streamingURL.Path != otherURL.Path {
		return endpoint != path.Base(otherURL.Path)
	}
	for name := range streaming {
		if other.Get(name) == "" && header(strings.ToLower(name)) == streaming.Get(name) {
			return true
		}
	}
	return header("accept") == "text/event-stream"
}

// isSameKind reports whether the response to one request could answer the other.
func (k requestKey) isSameKind(other requestKey) bool {
	isSameEndpoint := k.endpoint == other.endpoint || (other.endpoint == "" && k.isForModel)
	return isSameEndpoint && k.dialect == other.dialect && k.hasTools == other.hasTools
}

// match returns the entry whose request is most like this one, or -1 if none is of its kind.
// Of those that are equally like it, it takes the first that has been served least, so retries replay as they happened.
func match(key requestKey, entries []entry, served []int) int {
	best := -1
	var bestCost []int
	for i, e := range entries {
		if !key.isSameKind(e.request) {
			continue
		}
		cost := make([]int, len(key.traits), len(key.traits)+1)
		for j := range key.traits {
			if key.traits[j] != e.request.traits[j] {
				cost[j] = 1
			}
		}
		cost = append(cost, served[i])
		if best < 0 || slices.Compare(cost, bestCost) < 0 {
			best = i
			bestCost = cost
		}
	}
	return best
}
