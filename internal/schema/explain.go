package schema

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// maxExplained bounds the failures that are put into words, as finding each one's place walks the value.
const maxExplained = 100

// explain puts each failure into words, in a fixed order. A failure that a cycle of references
// causes is not the value's, and is only reported as a cycle.
func explain(failure *jsonschema.ValidationError, value payload.Value) (misfits []string, hasCycle bool) {
	failures := leaves(failure)
	slices.SortStableFunc(failures, func(a, b *jsonschema.ValidationError) int {
		return slices.Compare(a.InstanceLocation, b.InstanceLocation)
	})
	for _, each := range failures {
		switch {
		case holdsCycle(each):
			hasCycle = true
		case len(misfits) < maxExplained:
			path, found := locate(value, each.InstanceLocation)
			misfits = append(misfits, path+" "+describe(each, found))
		}
	}
	return misfits, hasCycle
}

func holdsCycle(failure *jsonschema.ValidationError) bool {
	_, isCycle := failure.ErrorKind.(*kind.RefCycle)
	return isCycle || slices.ContainsFunc(failure.Causes, holdsCycle)
}

// leaves returns the failures that say what is wrong, without those that only lead to them.
func leaves(failure *jsonschema.ValidationError) []*jsonschema.ValidationError {
	switch failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.AllOf, *kind.Reference:
		var all []*jsonschema.ValidationError
		for _, cause := range failure.Causes {
			all = append(all, leaves(cause)...)
		}
		return all
	case *kind.AnyOf, *kind.OneOf:
		return leavesOfAlternatives(failure)
	default:
		return []*jsonschema.ValidationError{failure}
	}
}

// leavesOfAlternatives follows the one alternative that is of the value's type, if there is just one.
func leavesOfAlternatives(failure *jsonschema.ValidationError) []*jsonschema.ValidationError {
	var ofRightType [][]*jsonschema.ValidationError
	var wanted []string
	for _, alternative := range failure.Causes {
		found := leaves(alternative)
		wrongType, isType := found[0].ErrorKind.(*kind.Type)
		if isType && len(found[0].InstanceLocation) == len(failure.InstanceLocation) {
			wanted = append(wanted, wrongType.Want...)
		} else {
			ofRightType = append(ofRightType, found)
		}
	}
	switch {
	case len(ofRightType) == 1:
		return ofRightType[0]
	case len(ofRightType) == 0 && len(wanted) > 0:
		merged := &jsonschema.ValidationError{
			InstanceLocation: failure.InstanceLocation,
			ErrorKind:        &kind.Type{Want: wanted},
		}
		return []*jsonschema.ValidationError{merged}
	default:
		return []*jsonschema.ValidationError{failure}
	}
}

// locate returns a place in a value, and its path as a programmer would write it.
func locate(value payload.Value, steps []string) (string, payload.Value) {
	if len(steps) == 0 {
		return "the top level", value
	}
	var path strings.Builder
	for _, step := range steps {
		if value.Kind() == payload.Array {
			path.WriteString("[" + step + "]")
		} else {
			path.WriteString("." + step)
		}
		value = child(value, step)
	}
	return strings.TrimPrefix(path.String(), "."), value
}

func describe(failure *jsonschema.ValidationError, found payload.Value) string {
	is := "is " + excerpt.Shorten(found.Raw(), 60)
	switch k := failure.ErrorKind.(type) {
	case *kind.Type:
		return is + ", and must be of type " + strings.Join(slices.Compact(k.Want), " or ")
	case *kind.Required:
		return "lacks " + quoteAll(k.Missing)
	case *kind.Dependency:
		return "has " + excerpt.Quote(k.Prop) + ", and so needs " + quoteAll(k.Missing)
	case *kind.AdditionalProperties:
		return "has " + quoteAll(slices.Sorted(slices.Values(k.Properties))) + ", which the schema does not allow"
	case *kind.PropertyNames:
		return "has the name " + excerpt.Quote(k.Property) + ", which the schema does not allow"
	case *kind.Enum:
		return is + ", and must be " + listScalars(k.Want)
	case *kind.Const:
		return is + ", and must be " + listScalars([]any{k.Want})
	case *kind.Pattern:
		return is + ", and must match " + excerpt.Shorten(k.Want, 80)
	case *kind.Minimum:
		return is + ", and must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return is + ", and must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return is + ", and must be above " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return is + ", and must be below " + decimal(k.Want)
	case *kind.MultipleOf:
		return is + ", and must be a multiple of " + decimal(k.Want)
	case *kind.MinLength:
		return fmt.Sprintf("has a length of %d, and minLength is %d", k.Got, k.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("has a length of %d, and maxLength is %d", k.Got, k.Want)
	case *kind.MinItems:
		return fmt.Sprintf("has a length of %d, and minItems is %d", k.Got, k.Want)
	case *kind.MaxItems:
		return fmt.Sprintf("has a length of %d, and maxItems is %d", k.Got, k.Want)
	case *kind.UniqueItems:
		return fmt.Sprintf("has the same item at [%d] and [%d]", k.Duplicates[0], k.Duplicates[1])
	case *kind.AnyOf:
		return is + ", which fits none of the alternatives"
	case *kind.OneOf:
		return is + ", which does not fit exactly one of the alternatives"
	}
	if keywords := failure.ErrorKind.KeywordPath(); len(keywords) > 0 {
		return is + ", which breaks the schema's " + keywords[0]
	}
	return is + ", which the schema does not allow"
}

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = excerpt.Quote(name)
	}
	return excerpt.Shorten(strings.Join(quoted, ", "), 120)
}

func listScalars(values []any) string {
	texts := make([]string, len(values))
	for i, value := range values {
		switch value := value.(type) {
		case string:
			texts[i] = excerpt.Quote(value)
		case nil:
			texts[i] = "null"
		case object, []any:
			return "a value that the schema lists"
		default:
			texts[i] = fmt.Sprint(value)
		}
	}
	if len(texts) == 1 {
		return texts[0]
	}
	return "one of [" + excerpt.Shorten(strings.Join(texts, ", "), 120) + "]"
}

func decimal(number *big.Rat) string {
	if number.IsInt() {
		return excerpt.Shorten(number.RatString(), 40)
	}
	rounded, _ := number.Float64()
	return strconv.FormatFloat(rounded, 'g', -1, 64)
}
