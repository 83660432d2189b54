package source

import "github.com/ssescope/ssescope/inspect/stream"

// Unreadable is the rule of an input that could not be read. Its finding puts the failure in the result, because a
// report often travels without the command's stderr and exit status.
var Unreadable = &stream.Rule{
	ID:       "capture-unreadable",
	Severity: stream.SeverityError,
	Blame:    stream.Capture,
	Summary:  "An input could not be read to its end",
	Advice:   "Check the input's name and contents, and run the command again. The result lacks what was not read.",
	Basis:    "A result is only as complete as its inputs",
}

// Failure returns the finding for an error in reading the input.
func (in *Input) Failure(err error) stream.Finding {
	f := Unreadable.At(stream.Position{Line: 1, Column: 1}, err.Error())
	f.Origin.Source = in.Name
	return f
}
