// Package schema holds JSON values against the schemas that requests declare.
//
// Such a schema is often not quite JSON Schema, and it may come from a stranger. So each keyword is
// taken at face value whatever draft is named, one that cannot be used is skipped alone, no file or
// URL is ever loaded, and the work is bounded.
package schema

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/ssescope/ssescope/internal/payload"
)

const (
	// maxSubschemas bounds compiling, whose time grows with the square of their number.
	maxSubschemas = 10_000
	// References let a small schema ask for exponential work. One check may follow this many, and
	// one more for each byte of the value.
	maxReferences = 100_000
	// maxCheckTime bounds a check whose steps are few but slow.
	maxCheckTime = 2 * time.Second
	// maxCached bounds the cache on a log whose every request has other tools.
	maxCached = 256
)

// A Result says how a value fits a schema.
type Result struct {
	// Misfit says where and why the value does not fit. It is "" if it fits.
	Misfit string
	// Skipped says which part of the schema could not be used, and why. It is "" if all of it was.
	Skipped string
}

// A Cache checks values, and compiles each schema once. The zero value is ready, and is safe for
// concurrent use. A nil Cache compiles a schema each time.
type Cache struct {
	mutex    sync.Mutex
	compiled map[string]*compiled
}

// Check holds a value against a schema.
func (c *Cache) Check(schema payload.JSON, value payload.Value) Result {
	return c.get(schema).check(value)
}

func (c *Cache) get(schema payload.JSON) *compiled {
	if c == nil {
		return compile(schema.Value())
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	found := c.compiled[string(schema)]
	if found != nil {
		return found
	}
	if c.compiled == nil || len(c.compiled) == maxCached {
		c.compiled = map[string]*compiled{}
	}
	found = compile(schema.Value())
	c.compiled[string(schema)] = found
	return found
}

// A compiled schema checks one value at a time, as the validator's hooks share its budget.
type compiled struct {
	schema  *jsonschema.Schema // nil if none of it can be used
	skipped []string

	mutex  sync.Mutex
	budget budget
}

// A budget is what one check may still spend.
type budget struct {
	references int
	deadline   time.Time
	spent      bool
}

var errBudgetSpent = errors.New("the budget is spent")

// followReference is the hook that runs each time the validator follows a $ref. An error makes it go no deeper.
func (b *budget) followReference(any) error {
	b.references--
	if b.references < 0 || time.Now().After(b.deadline) {
		b.spent = true
		return errBudgetSpent
	}
	return nil
}

func compile(root payload.Value) *compiled {
	const address = "urn:request-schema"
	document, skipped, subschemas := translate(root)
	if subschemas > maxSubschemas {
		return &compiled{skipped: []string{fmt.Sprintf("it has more than %d subschemas", maxSubschemas)}}
	}
	c := &compiled{skipped: skipped}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // it knows no scheme, so it loads nothing
	compiler.UseRegexpEngine(func(source string) (jsonschema.Regexp, error) {
		return compilePattern(source, &c.budget)
	})
	compiler.AssertFormat()
	compiler.RegisterFormat(&jsonschema.Format{Name: referenceHook, Validate: c.budget.followReference})

	err := compiler.AddResource(address, document)
	if err == nil {
		c.schema, err = compiler.Compile(address)
	}
	if err != nil {
		return &compiled{skipped: []string{"it is not valid JSON Schema"}}
	}
	return c
}

func (c *compiled) check(value payload.Value) Result {
	result := Result{Skipped: firstOf(c.skipped)}
	if c.schema == nil {
		return result
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.budget = budget{references: maxReferences + len(value.Raw()), deadline: time.Now().Add(maxCheckTime)}
	failure, failed := errors.AsType[*jsonschema.ValidationError](c.schema.Validate(decode(value)))
	if c.budget.spent {
		return Result{Skipped: "its references or patterns take too long to check"}
	}
	if !failed {
		return result
	}
	misfits, hasCycle := explain(failure, value)
	result.Misfit = firstOf(misfits)
	if hasCycle {
		result.Skipped = "a $ref leads back to itself"
	}
	return result
}
