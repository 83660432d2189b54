package stream

// PartKind says what a [Part] is.
type PartKind string

// The kinds of part.
const (
	PartText      PartKind = "text"
	PartReasoning PartKind = "reasoning"
	PartRefusal   PartKind = "refusal"
	PartCall      PartKind = "call"   // a call of one of the client's tools
	PartResult    PartKind = "result" // what a tool returned
	PartStep      PartKind = "step"   // the start of one of an application's steps
	PartOther     PartKind = "other"  // anything else, such as an image, audio or a server's own tool
)

// A Part is one piece of a message, in a reply or in a request, the same in every dialect.
type Part struct {
	Kind PartKind
	Type string // the dialect's own word for it, such as "redacted_thinking" or "image_url"

	// Text is the text, the reasoning, the refusal, a call's arguments or a tool's result.
	Text string
	// ID is the part's own id, in the dialects that give it one besides CallID.
	ID string
	// CallID and Name are those of a call, or of the call that a result answers.
	CallID, Name string
	// Async marks a call whose result may come in any later request, or a result that leaves its call open.
	Async bool
	// End is where a step ended. It is zero if it has not, and for any other part.
	End Position
	// Signature is an opaque token that the next request must return, such as encrypted reasoning.
	Signature string

	// Raw is the part in its dialect's own form. Where Text came in pieces, Raw may lack it.
	Raw JSON

	Position        // where a reply's part began
	Path     string // where a request holds it, such as messages[3].tool_calls[0]
}
