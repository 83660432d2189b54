package shrink

import (
	"bytes"
	"slices"
)

// A conversation holds exchanges in order. Each request repeats nearly all of the one before, so to keep them whole
// would take memory in the square of their number. Only what is new in each is kept.
type conversation struct {
	turns  []turn
	latest []byte // the last request
}

type turn struct {
	exchange               // whose request lacks its start and its end
	sameStart, sameEnd int // how many bytes those have, which are as in the request before
}

// with returns the conversation with one more exchange. Only the latest result may be added to.
func (c conversation) with(e exchange) conversation {
	request := e.request
	t := turn{exchange: e}
	limit := min(len(request), len(c.latest))
	const block = 4 << 10 // comparing so many bytes at once is much faster
	for t.sameStart+block <= limit && bytes.Equal(request[t.sameStart:][:block], c.latest[t.sameStart:][:block]) {
		t.sameStart += block
	}
	for t.sameStart < limit && request[t.sameStart] == c.latest[t.sameStart] {
		t.sameStart++
	}
	for t.sameStart+t.sameEnd < limit && request[len(request)-1-t.sameEnd] == c.latest[len(c.latest)-1-t.sameEnd] {
		t.sameEnd++
	}
	t.request = bytes.Clone(request[t.sameStart : len(request)-t.sameEnd])
	return conversation{turns: append(c.turns, t), latest: request}
}

// last returns a test case of the last n exchanges.
func (c conversation) last(n int) testCase {
	var t testCase
	var request []byte
	for i, each := range c.turns {
		request = slices.Replace(request, each.sameStart, len(request)-each.sameEnd, each.request...)
		if i >= len(c.turns)-n {
			each.request = bytes.Clone(request)
			findRequestFields(&each.exchange)
			t.exchanges = append(t.exchanges, each.exchange)
		}
	}
	return t
}
