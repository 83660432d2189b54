package stream

// A Turn is one exchange in its conversation: a request, and what came back.
type Turn struct {
	Conversation int // from 1, in order of first appearance
	Number       int // within the conversation, from 1

	Follows int    // the number of the turn that it continues, or 0
	Link    string // what shows that it does, such as "previous_response_id"
	Guessed bool   // the link is not sure, and Link says why
	Repeats int    // the number of an earlier turn with the very same request, or 0

	Request *Request  // nil if it was not recorded, or cannot be read
	Added   []Message // those of the request that the turn which it follows did not have
	Changes []string  // how its settings, tools and earlier messages differ from that turn's

	Findings Findings

	// Forgotten lists the conversations that have now left memory, so that no later turn will join them.
	Forgotten []int
}
