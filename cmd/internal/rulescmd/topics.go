package rulescmd

import (
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A topic is a heading in the list of rules. The first word of a rule's id decides which one it stands under.
type topic struct {
	name  string
	words string
}

var topics = []topic{
	{"Framing and JSON", "sse json utf8 surrogate payload"},
	{"Events and fields", "event member field object id model role choice choices delta message content llmeu"},
	{"How a stream ends", "stream terminator finish data output error response"},
	{"Text and reasoning", "text answer reasoning leak"},
	{"Tool calls", "tool"},
	{"Usage", "usage"},
	{"HTTP and timing", "http timing key"},
	{"Requests", "request"},
	{"Conversation history", "history"},
	{"One provider's protocol", "anthropic responses gemini interactions ollama dashscope bedrock cohere"},
	{"Application streams", "ui agui"},
	{"The capture", "capture dialect limit client"},
	{"Found by probe", "probe"},
}

// rulesAmong returns those of the rules that stand under the topic.
func (t topic) rulesAmong(rules []*stream.Rule) []*stream.Rule {
	words := strings.Fields(t.words)
	var own []*stream.Rule
	for _, rule := range rules {
		word, _, _ := strings.Cut(rule.ID, "-")
		if slices.Contains(words, word) {
			own = append(own, rule)
		}
	}
	return own
}
