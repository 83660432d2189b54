package provider

// SchemaLimits says what a provider refuses in a schema that is otherwise valid. A limit of 0 is none.
type SchemaLimits struct {
	// Doubtful says that the provider has dropped some of these limits, so that it may accept the schema by now.
	Doubtful bool

	RootNeedsType bool     // the root says that it is an object. With any limits, it may not say otherwise
	NotAtRoot     []string // keywords
	Unsupported   []string // keywords, anywhere
	NotBesideType []string // keywords
	RefAlone      bool     // nothing stands beside a $ref
	RefPrefix     string   // how a $ref to anything but the root begins
	Formats       []string // if set, the only ones

	Closed        bool // an object has additionalProperties: false
	AllRequired   bool // an object requires each of its properties
	KnownRequired bool // it requires only those
	NeedsType     bool // a subschema says what type it is of
	NeedsItems    bool // an array says what it holds
	NoTuples      bool // items is not a list
	NoBooleans    bool // true and false are not schemas
	NoRecursion   bool
	NoEnumNewline bool

	MaxMinItems                            int
	MaxDepth, MaxProperties, MaxEnumValues int

	// These count over all the strict schemas of a request.
	MaxTools, MaxOptional, MaxUnions int
}

// Sources: cline/cline#10501 and esengine/DeepSeek-Reasonix#4086, which quote DeepSeek.
var objectSchemas = SchemaLimits{RootNeedsType: true}

// Source: the refusals in refusals.txt.
var openAISchemas = SchemaLimits{NotAtRoot: []string{"oneOf", "anyOf", "allOf", "enum", "not"}, NeedsItems: true}

// Source: "Supported schemas" in developers.openai.com/api/docs/guides/structured-outputs, and the refusals.
var openAIStrictSchemas = SchemaLimits{
	RootNeedsType: true,
	Unsupported: []string{
		"oneOf", "allOf", "not", "dependentRequired", "dependentSchemas", "if", "then", "else",
		"uniqueItems", "propertyNames",
	},
	RefAlone: true,
	Formats:  []string{"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"},
	Closed:   true, AllRequired: true, KnownRequired: true, NeedsType: true, NoEnumNewline: true,
	MaxDepth: 10, MaxProperties: 5000, MaxEnumValues: 1000,
}

// Sources: docs/validation-principles.md in MoonshotAI/walle, which is Kimi's validator, and MoonshotAI/kimi-code#2661.
// Its newest version accepts a type beside $ref and anyOf, which Kimi's servers were reported to refuse.
var kimiSchemas = SchemaLimits{
	Doubtful:      true,
	RootNeedsType: true,
	NotBesideType: []string{"$ref", "anyOf"},
	RefPrefix:     "#/$defs/",
	NoTuples:      true, NoBooleans: true, KnownRequired: true,
	MaxDepth: 30, MaxProperties: 3000,
}

// Source: the refusals in refusals.txt. It validates against draft 2020-12, in which items is not a list.
var anthropicSchemas = SchemaLimits{RootNeedsType: true, NotAtRoot: []string{"oneOf", "allOf", "anyOf"}, NoTuples: true}

// Source: platform.claude.com/docs/en/build-with-claude/structured-outputs/schema-rules.
var anthropicStrictSchemas = SchemaLimits{
	Unsupported: []string{
		"oneOf", "not", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
		"minLength", "maxLength", "maxItems", "uniqueItems",
	},
	NotBesideType: []string{"anyOf"},
	Formats: []string{
		"date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid",
	},
	Closed: true, NoRecursion: true, MaxMinItems: 1,
	MaxTools: 20, MaxOptional: 24, MaxUnions: 16,
}
