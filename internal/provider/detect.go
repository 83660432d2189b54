package provider

import (
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/ssescope/ssescope/inspect/stream"
)

// A Mark is something in a stream that points at a provider: the path of a field, or one of the habits below.
type Mark string

// Marks that are not field names.
const (
	EmptyCallID       Mark = `"id":"" on later tool fragments`
	OllamaFingerprint Mark = "the fingerprint fp_ollama"
	OpenRouterComment Mark = "the comment OPENROUTER PROCESSING"
)

// FieldMarks holds the marks of a dialect's providers that are fields, by their names: those of a chunk,
// of its first choice, and of its usage.
type FieldMarks struct {
	Chunk, Choice map[string]Mark
	// Usage is a list, as it has few marks and is searched for every name in a report.
	Usage []NamedMark
}

// A NamedMark is a mark with the name of its field.
type NamedMark struct {
	Name string
	Mark Mark
}

// FieldMarksOf returns nil for a dialect whose providers have no marks.
func FieldMarksOf(dialect stream.Dialect) *FieldMarks { return fieldMarks()[dialect] }

var fieldMarks = sync.OnceValue(func() map[stream.Dialect]*FieldMarks {
	byDialect := map[stream.Dialect]*FieldMarks{}
	for _, p := range table {
		for _, mark := range p.Marks {
			if byDialect[p.Dialect] == nil {
				byDialect[p.Dialect] = &FieldMarks{Chunk: map[string]Mark{}, Choice: map[string]Mark{}}
			}
			byDialect[p.Dialect].add(mark)
		}
	}
	return byDialect
})

func (m *FieldMarks) add(mark Mark) {
	if name, inChoice := strings.CutPrefix(string(mark), "choices[]."); inChoice {
		m.Choice[name] = mark
	} else if name, inUsage := strings.CutPrefix(string(mark), "usage."); inUsage {
		m.Usage = append(m.Usage, NamedMark{Name: name, Mark: mark})
	} else {
		m.Chunk[string(mark)] = mark
	}
}

func (m Mark) describe() string {
	if strings.Contains(string(m), " ") {
		return string(m)
	}
	return "the field " + string(m)
}

// Detect names the provider of a stream, and the sign that shows it. The host is the best evidence, then headers,
// then marks. A model's name is none: it does not say who serves the model.
func Detect(dialect stream.Dialect, x *stream.Exchange, marks []Mark) (name, sign string) {
	host := hostOf(x.URL)
	if p := ofHost(host, dialect); p != nil {
		return p.Name, "the host " + host
	}
	if len(x.Header) > 0 {
		for i := range table {
			for _, header := range table[i].Headers {
				if _, sent := x.Header[header]; sent && table[i].Dialect == dialect {
					return table[i].Name, "the header " + header
				}
			}
		}
	}
	if len(marks) == 0 {
		return "", ""
	}
	for i := range table {
		if table[i].Dialect != dialect {
			continue
		}
		for _, mark := range table[i].Marks {
			if slices.Contains(marks, mark) {
				return table[i].Name, mark.describe()
			}
		}
	}
	return "", ""
}

// OfFields is like [Detect], for the fields of a stream's log lines, such as provider=moonshot or api_base=URL.
func OfFields(dialect stream.Dialect, fields map[string]string) (name, sign string) {
	firstField := "" // in the order of the alphabet, so that the result does not depend on that of the map
	for field, value := range fields {
		found := ofField(dialect, field, strings.ToLower(value))
		if found != nil && (name == "" || field < firstField) {
			name = found.Name
			firstField = field
		}
	}
	if name == "" {
		return "", ""
	}
	return name, "the log field " + firstField
}

func ofField(dialect stream.Dialect, field, value string) *Provider {
	var found *Provider
	switch lastWordOf(field) {
	case "provider", "vendor", "upstream", "backend", "system":
		found = best(dialect, func(p *Provider) bool { return p.answersTo(value) })
	}
	if found == nil && strings.HasPrefix(value, "http") {
		return ofHost(hostOf(value), dialect)
	}
	return found
}

// lastWordOf gives "provider" for names such as llm_provider, providerName and gen_ai.provider.name.
func lastWordOf(field string) string {
	const separators = "._-"
	field = strings.TrimRight(strings.TrimSuffix(strings.ToLower(field), "name"), separators)
	if strings.HasSuffix(field, "provider") {
		return "provider"
	}
	return field[strings.LastIndexAny(field, separators)+1:]
}

func (p *Provider) answersTo(name string) bool {
	return p.Name == name || slices.Contains(p.Aliases, name)
}

func ofHost(host string, dialect stream.Dialect) *Provider {
	if host == "" || IsLocal(host) {
		return nil
	}
	return best(dialect, func(p *Provider) bool { return p.serves(host) })
}

// best returns the provider that matches and speaks the dialect, or else the first that matches.
func best(dialect stream.Dialect, matches func(*Provider) bool) *Provider {
	var first *Provider
	for i := range table {
		p := &table[i]
		switch {
		case !matches(p):
		case p.Dialect == dialect:
			return p
		case first == nil:
			first = p
		}
	}
	return first
}

func (p *Provider) serves(host string) bool {
	_, rest, _ := strings.Cut(p.BaseURL, "://")
	ownHost, _, _ := strings.Cut(rest, "/")
	if before, after, hasRegion := strings.Cut(ownHost, regionMark); hasRegion {
		return strings.HasPrefix(host, before) && strings.HasSuffix(host, after)
	}
	return host == ownHost || slices.ContainsFunc(p.Hosts, func(suffix string) bool {
		return strings.HasSuffix("."+host, "."+suffix)
	})
}

func hostOf(address string) string {
	if address == "" {
		return ""
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}
