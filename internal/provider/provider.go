// Package provider holds what is known of each provider, as data.
package provider

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A Provider is a server of some dialect.
type Provider struct {
	Name    string
	Dialect stream.Dialect

	// How to call it. Variables are listed in the order in which they are tried, which is that of its own SDK.

	BaseURL         string // may hold {region}
	URLVariables    []URLVariable
	RegionVariables []string
	Keys            []Key
	KeyOptional     bool
	SendsEveryKey   bool // not only the first that is set
	// KeyHint says why a key that is right may still be refused.
	KeyHint     string
	AskForUsage bool // it reports usage only when it is asked to
	// OwnsDialect says that its SDK is the one with which other servers of its dialect are called too.
	OwnsDialect bool

	// How to recognise it.

	Aliases []string // other names that logs give it
	Hosts   []string // suffixes, besides the host of BaseURL
	Headers []string // of a response
	Marks   []Mark

	// How its healthy streams depart from their dialect.

	NoTerminator       bool     // it never sends [DONE]
	ReasoningAddsToSum bool     // reasoning is in the total, but not in the output
	ContentBeforeCalls bool     // it promises no text after a tool call begins
	NoTransform        bool     // it promises Cache-Control: no-transform
	BreaksByDesign     []string // the ids of rules
	InputParts         []string // fields of its usage that add up to the input

	// IsGateway says that it passes requests on to other providers, whose demands then hold.
	IsGateway bool
	// History is what it demands of a request.
	History Demands
}

// A Key is an environment variable that may hold a provider's key.
type Key struct {
	Variable string
	Header   string // "" for the one that the dialect uses. Authorization takes the key as a bearer token
	Rare     bool   // it is not the one to suggest
}

// UsualKey returns the key to suggest where none is set.
func (p Provider) UsualKey() Key {
	return p.Keys[slices.IndexFunc(p.Keys, func(key Key) bool { return !key.Rare })]
}

// KeysToTry returns the keys in the order in which to try them. If a variable gives the address, its own key is first.
func (p Provider) KeysToTry(getenv func(string) string) []Key {
	_, variable, _ := p.Address(getenv)
	own := slices.IndexFunc(p.Keys, func(key Key) bool { return key.Variable == Variable(variable).Key })
	if own <= 0 {
		return p.Keys
	}
	return slices.Concat(p.Keys[own:own+1], p.Keys[:own], p.Keys[own+1:])
}

// KeyHint returns the hint of the provider that has refused a stream's key, or "".
func KeyHint(s *stream.Stream) string {
	if s.Error == nil {
		return ""
	}
	// Alibaba's errors have a code of their own, or link to its help, so they show the provider by themselves.
	isAlibabas := s.Error.Code == "InvalidApiKey" || strings.Contains(s.Error.Message, "model-studio/error-code#apikey")
	if isAlibabas {
		return qwenKeyHint
	}
	if s.Error.Status != http.StatusUnauthorized {
		return ""
	}
	name, _ := Detect(chat, s.Exchange, nil)
	known, _ := Named(cmp.Or(s.Provider, name))
	return known.KeyHint
}

// Named returns the row of a provider, or else an empty one. It must not be changed.
func Named(name string) (*Provider, bool) {
	if name == "" { // Most streams show no provider.
		return &unknown, false
	}
	for i := range table {
		if table[i].Name == name {
			return &table[i], true
		}
	}
	return &unknown, false
}

var unknown Provider

// Names lists the providers by name.
func Names() []string { return Speaking("") }

// Speaking lists by name the providers of a dialect, or of any if it is "".
func Speaking(dialect stream.Dialect) []string {
	var names []string
	for i := range table {
		if dialect == "" || table[i].Dialect == dialect {
			names = append(names, table[i].Name)
		}
	}
	slices.Sort(names)
	return names
}
