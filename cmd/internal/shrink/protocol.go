package shrink

import (
	_ "embed"
	"strings"
	"sync"
)

// protocolWordList holds the words of which the protocols make their member names, event types and other labels.
// The spelling of a name cannot tell "finish_reason" from a customer's "acme_tenant", so only these are trusted.
// A word that is missing costs little: it is scrubbed unless the finding rests on it.
//
//go:embed protocol_words.txt
var protocolWordList string

var protocolWords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(protocolWordList) {
		words[word] = true
	}
	return words
})

// isProtocolName reports whether a name or label has only the protocols' words, as tool_calls, response.created,
// finishReason and STOP do.
func isProtocolName(name string) bool {
	start := 0
	for end := 0; end <= len(name); end++ {
		endsWord := end == len(name) || isSeparator(name[end])
		if !endsWord && !beginsCamelWord(name, end) {
			continue
		}
		if end > start && !protocolWords()[strings.ToLower(name[start:end])] {
			return false
		}
		start = end
		if endsWord {
			start++
		}
	}
	return true
}

func isSeparator(c byte) bool { return strings.IndexByte("_.-$/;,= ", c) >= 0 }

func beginsCamelWord(name string, at int) bool {
	isUpper := func(c byte) bool { return 'A' <= c && c <= 'Z' }
	return at > 0 && isUpper(name[at]) && !isUpper(name[at-1])
}
