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
