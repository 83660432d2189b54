// Package secret holds a credential in a form that cannot be printed by accident.
package secret

// A Value is a credential. Neither fmt nor an encoder can reach its text, because only a function holds it.
type Value struct {
	text func() string

	// Certain says that the request used it as a credential. Otherwise it only looks like one.
	Certain bool
}

// New wraps a credential.
func New(text string, certain bool) Value {
	return Value{text: func() string { return text }, Certain: certain}
}

// Reveal returns the credential's text.
func (v Value) Reveal() string { return v.text() }

// A Record is what is known of the credentials of one exchange.
type Record struct {
	Values []Value
	// EchoLine is the first line on which the response repeated one of them, which now reads REDACTED; or 0.
	EchoLine int
}

// A Holder gives the public type that embeds it a [Record] that only this module can reach.
type Holder struct{ record Record }

func (h *Holder) held() *Record { return &h.record }

// Of returns the record of a value that embeds a [Holder].
func Of(holder interface{ held() *Record }) *Record { return holder.held() }
