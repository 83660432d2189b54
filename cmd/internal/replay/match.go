package replay

import (
	"cmp"
	"hash/crc32"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

// A requestKey is what is kept of a request in order to compare it with others.
type requestKey struct {
	isForModel     bool
	isWarmUp       bool
	isNonStreaming bool
	dialect        stream.Dialect
	endpoint       string // the end of its path, or "" if that is unknown
	hasTools       bool
	// answeredCall is the id of the last tool call whose result is new in the request. The client has it from
	// the response before, so it is the same in a replay.
	answeredCall string
	// earlierReplies counts the assistant's messages in its history. It is -1 if the server holds them.
	earlierReplies int
	// traits are hashes of what tells one turn from another, the most telling first.
	traits [4]uint32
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
	key.isWarmUp = r != nil && r.WarmsUp
	if r == nil || len(r.Messages) == 0 {
		return key
	}
	format := dialect.Named(r.Dialect).Requests
	key.isForModel = true
	key.dialect = r.Dialect
	streams := r.Stream || streamsByAddress(format, r.Model, key.endpoint, header)
	key.isNonStreaming = format.ServesPath(target.Path) && !streams
	key.hasTools = len(r.Tools) > 0
	key.readHistory(r)
	return key
}

func (k *requestKey) readHistory(r *stream.Request) {
	var system, tools strings.Builder
	for _, message := range r.Messages {
		switch message.Role {
		case stream.RoleSystem:
			system.WriteString(textOf(message))
		case stream.RoleAssistant:
			k.earlierReplies++
			k.answeredCall = ""
		default:
			for _, part := range message.Parts {
				k.answeredCall = cmp.Or(part.CallID, k.answeredCall)
			}
		}
	}
	if r.StoredHistory && k.answeredCall != "" {
		k.earlierReplies = -1
	}
	for _, tool := range r.Tools {
		tools.WriteString(tool.Name + "\n")
	}
	last := textOf(r.Messages[len(r.Messages)-1])
	for i, trait := range []string{last + r.PreviousID, system.String(), tools.String(), r.Model} {
		k.traits[i] = crc32.ChecksumIEEE([]byte(trait))
	}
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

// fits reports whether the response to a recorded request could answer this one. It must be from the same point
// of a conversation, or an agent would be led round in a circle.
func (k requestKey) fits(recorded requestKey) bool {
	isSameEndpoint := k.endpoint == recorded.endpoint || (recorded.endpoint == "" && k.isForModel)
	isSameCall := k.answeredCall != "" && k.answeredCall == recorded.answeredCall
	isSameLength := k.earlierReplies >= 0 && k.earlierReplies == recorded.earlierReplies
	isSameTurn := isSameLength && k.hasTools == recorded.hasTools
	return isSameEndpoint && k.dialect == recorded.dialect && (isSameCall || isSameTurn)
}

// match returns the entry whose request is most like this one, or -1 if none fits.
// Of those that are equally like it, it takes the first that has been served least, so retries replay as they happened.
func match(key requestKey, entries []entry, served []int) int {
	best := -1
	var bestCost []int
	for i, e := range entries {
		if !key.fits(e.request) {
			continue
		}
		cost := make([]int, len(key.traits))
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
