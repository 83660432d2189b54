package shape

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
)

// A row is one line of a declaration, with the lines that are indented below it.
type row struct {
	words    []string
	indent   int
	children []*row
}

func (r *row) fail(problem string) {
	panic(fmt.Sprintf("shape: %s, in the line %q", problem, strings.Join(r.words, " ")))
}

// readRows returns the lines at the margin.
func readRows(text string) []*row {
	top := &row{indent: -1}
	open := []*row{top}
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		line, _, _ = strings.Cut(line, "#")
		r := &row{words: strings.Fields(line), indent: len(line) - len(strings.TrimLeft(line, " "))}
		if len(r.words) == 0 {
			continue
		}
		for open[len(open)-1].indent >= r.indent {
			open = open[:len(open)-1]
		}
		parent := open[len(open)-1]
		parent.children = append(parent.children, r)
		open = append(open, r)
	}
	return top.children
}

type parser struct {
	*table
	types   map[string]*row
	objects map[string]*object // the named types that have been begun, so that a type can hold itself
	fields  map[*row]*field    // a row is read once, however many variants have it

	snakeCase bool
}

func parse(root string, texts []string) *table {
	p := parser{
		table:   &table{variants: map[string]bool{}},
		types:   map[string]*row{},
		objects: map[string]*object{},
		fields:  map[*row]*field{},
	}
	for _, text := range texts {
		// A checkout on Windows may have changed the line ends.
		for _, r := range readRows(strings.ReplaceAll(text, "\r\n", "\n")) {
			if len(r.words) != 1 || p.types[r.words[0]] != nil {
				r.fail("a type needs one name, of its own")
			}
			p.types[r.words[0]] = r
		}
	}
	p.root = &field{role: Structure}
	p.setType(p.root, root, &row{words: []string{root}})
	return p.table
}

// expand replaces each "use" among the rows by the rows of its type.
func (p *parser) expand(rows []*row) []*row {
	var expanded []*row
	for _, r := range rows {
		if r.words[0] == "use" && len(r.words) == 2 {
			expanded = append(expanded, p.expand(p.rowsOf(r.words[1], r))...)
		} else {
			expanded = append(expanded, r)
		}
	}
	return expanded
}

func (p *parser) rowsOf(typeName string, at *row) []*row {
	if p.types[typeName] == nil {
		at.fail("there is no type " + typeName)
	}
	return p.types[typeName].children
}

// fill adds the rows to an object, which may have the fields of its parent already.
func (p *parser) fill(o *object, rows []*row) {
	var whens []*row
	for _, r := range p.expand(rows) {
		switch r.words[0] {
		case "no-nulls":
			o.noNulls = true
		case "snake-case":
			p.snakeCase = true
		case "when":
			whens = append(whens, r)
		case "*":
			o.rest = p.field(r)
		default:
			o.set(p.field(r))
		}
	}
	if len(whens) > 0 {
		p.addVariants(o, whens)
	}
	o.finish()
	for _, f := range o.fields {
		// A field such as "type" is distinctive by its values, and not by its name.
		if f.distinctive && len(f.values) == 0 && !slices.Contains(p.distinctive, f.name) {
			p.distinctive = append(p.distinctive, f.name)
		}
	}
}

// set adds a field, in place of any of the same name.
func (o *object) set(f *field) {
	o.fields = slices.DeleteFunc(o.fields, func(listed *field) bool { return listed.name == f.name })
	o.fields = append(o.fields, f)
}

// finish prepares the object for lookups, once it has all its fields.
func (o *object) finish() {
	for _, f := range o.fields {
		if f.required {
			o.required++
		} else if len(f.aliases) > 0 {
			o.optionalWithAliases = append(o.optionalWithAliases, f)
		}
		if f.snake != "" && f.snake != f.name {
			o.byName.add(f.snake, f)
		}
		o.byName.add(f.name, f)
	}
}

func (p *parser) addVariants(o *object, whens []*row) {
	var values []string
	rowsOf := map[string][]*row{}
	for _, r := range whens {
		if len(r.words) < 4 || r.words[2] != "=" || r.words[1] != whens[0].words[1] {
			r.fail(`the variants of an object are written "when FIELD = VALUES", all with one field`)
		}
		for _, value := range r.words[3:] {
			if _, isListed := rowsOf[value]; !isListed {
				values = append(values, value)
			}
			rowsOf[value] = append(rowsOf[value], r.children...)
		}
	}

	o.tag = whens[0].words[1]
	tag := field{name: o.tag, role: Structure, kinds: 1 << payload.String}
	for _, listed := range o.fields {
		if listed.name == o.tag {
			tag = *listed
			tag.values = slices.Clone(listed.values)
		}
	}
	o.set(&tag)

	for _, value := range values {
		if prefix, isPrefix := strings.CutSuffix(value, "*"); isPrefix {
			o.prefixes = append(o.prefixes, prefix)
		} else if value != noTag {
			tag.values = append(tag.values, value)
			p.variants[value] = true
		}
	}
	slices.Sort(values)
	for _, value := range values {
		variant := &object{fields: slices.Clone(o.fields), rest: o.rest, noNulls: o.noNulls}
		if value == "*" {
			variant.fallbackFor = o.tag
		}
		o.variants.add(value, variant)
		p.fill(variant, rowsOf[value])
	}
}

var roles = map[string]Role{"other": Other, "structure": Structure, "identifier": Identifier, "content": Content}

func (p *parser) field(r *row) *field {
	if p.fields[r] != nil {
		return p.fields[r]
	}
	if len(r.words) < 2 {
		r.fail("a field needs a type")
	}
	f := &field{name: r.words[0]}
	p.fields[r] = f
	if p.snakeCase {
		f.snake = snakeCase(f.name)
	}
	hasRole := f.setAttributes(r)
	p.setType(f, r.words[1], r)
	f.alwaysFits = f.kinds &^ f.kindsWithConditions()
	if slices.Contains(r.words[2:], "unique") {
		p.unique = f.name
	}
	if !hasRole && !f.holdsOnlyDeclaredObjects() {
		r.fail("the field needs a role")
	}
	return f
}

// setAttributes reads the words after the field's type, and reports whether a role was among them.
func (f *field) setAttributes(r *row) (hasRole bool) {
	attributes := r.words[2:]
	for i, word := range attributes {
		role, isRole := roles[word]
		alias, isAlias := strings.CutPrefix(word, "alias=")
		switch {
		case isRole:
			f.role = role
			hasRole = true
		case isAlias:
			f.aliases = append(f.aliases, alias)
		case word == "required", word == "expected":
			f.required = true
			f.expected = word == "expected"
		case word == "distinctive":
			f.distinctive = true
		case word == "cites":
			f.cites = true
		case word == "minor":
			f.minor = true
		case word == "varies", word == "unique":
			f.varies = true
		case word == "=", word == "only":
			f.onlyValues = word == "only"
			f.values = attributes[i+1:]
			return hasRole
		default:
			r.fail(word + " is no role or flag")
		}
	}
	return hasRole
}

func (f *field) kindsWithConditions() kindSet {
	set := kinds["object"] | kinds["array"]
	if f.onlyValues {
		set |= kinds["string"]
	}
	return set
}

func (f *field) holdsOnlyDeclaredObjects() bool {
	others := f.kinds &^ (1 << payload.Null)
	if f.object != nil {
		others &^= 1 << payload.Object
	}
	if f.element != nil && f.element.holdsOnlyDeclaredObjects() {
		others &^= 1 << payload.Array
	}
	return others == 0
}

var kinds = map[string]kindSet{
	"null":    1 << payload.Null,
	"boolean": 1 << payload.Bool,
	"integer": 1 << payload.Number,
	"number":  1 << payload.Number,
	"string":  1 << payload.String,
	"array":   1 << payload.Array,
	"object":  1 << payload.Object,
	"any":     anyKind,
}

// setType gives a field each of the alternatives. The row's children are the fields of the one that is "object".
func (p *parser) setType(f *field, alternatives string, r *row) {
	for name := range strings.SplitSeq(alternatives, "|") {
		elementType, isArray := strings.CutPrefix(name, "[]")
		switch {
		case isArray:
			f.kinds |= kinds["array"]
			if f.element == nil {
				f.element = &field{name: f.name, role: f.role, values: f.values, onlyValues: f.onlyValues}
			}
			p.setType(f.element, elementType, r)
		case name == "object" && len(r.children) > 0:
			f.kinds |= kinds["object"]
			f.object = new(object)
			p.fill(f.object, r.children)
		case kinds[name] != 0:
			f.kinds |= kinds[name]
			f.integer = f.integer || name == "integer"
		default:
			f.kinds |= kinds["object"]
			f.object = p.namedObject(name, r)
		}
	}
}

func (p *parser) namedObject(name string, at *row) *object {
	if p.objects[name] == nil {
		p.objects[name] = new(object)
		p.fill(p.objects[name], p.rowsOf(name, at))
	}
	return p.objects[name]
}
