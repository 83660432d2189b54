package diff

import "slices"

// A habitKind is a way in which servers of one dialect differ. Kinds are never changed once declared.
type habitKind struct {
	name string
	// breaks says what goes wrong in a client that meets a value it has not seen before. "" means nothing does.
	breaks string
	// harmless lists the values that no client minds.
	harmless []string
}

var habitKinds = []*habitKind{
	dialectUsed, laterID, laterName, laterArguments, laterType, firstType, callIndex, callsPerChunk, usagePlace,
	reasoningField, terminator, roleCount, finishCount, chunkID, commentLines, finishPlace, contentBesideCalls,
}

var (
	dialectUsed = &habitKind{
		name:   "dialect",
		breaks: "a client of one dialect cannot read another",
	}
	laterID = &habitKind{
		name:     "id on later tool fragments",
		breaks:   "a client that assigns or appends it gets a wrong id",
		harmless: []string{"absent", "null"},
	}
	laterName = &habitKind{
		name:     "name on later tool fragments",
		breaks:   "a client that assigns or appends it gets a wrong name",
		harmless: []string{"absent", "null"},
	}
	laterArguments = &habitKind{
		name:     "arguments on later tool fragments",
		breaks:   "a client that appends them unchecked throws",
		harmless: []string{"text"},
	}
	laterType = &habitKind{
		name: "type on later tool fragments",
	}
	firstType = &habitKind{
		name:     "type on a call's first fragment",
		breaks:   "a client that picks calls by their type throws, or skips them",
		harmless: []string{"sent"},
	}
	callIndex = &habitKind{
		name:     "index on tool fragments",
		breaks:   "a client that files fragments by their index throws, or mixes up calls",
		harmless: []string{"sent"},
	}
	callsPerChunk = &habitKind{
		name:     "tool calls to a chunk",
		breaks:   "a client that reads tool_calls[0] loses the rest",
		harmless: []string{"one"},
	}
	usagePlace = &habitKind{
		name:   "where usage sits",
		breaks: "a client may miss it, add it up, or throw on choices: []",
	}
	reasoningField = &habitKind{
		name:   "field that holds reasoning",
		breaks: "a client that knows one name loses the reasoning",
	}
	terminator = &habitKind{
		name:     "terminator",
		breaks:   "a client that waits for it reports a broken stream",
		harmless: []string{"sent"},
	}
	roleCount = &habitKind{
		name:     "role",
		breaks:   "a client may need one, or append its repeats",
		harmless: []string{"once"},
	}
	finishCount = &habitKind{
		name:     "finish reason",
		breaks:   "a client that acts on it does so twice, or never",
		harmless: []string{"once"},
	}
	chunkID = &habitKind{
		name:     "chunk id",
		breaks:   "a client that checks it refuses the chunks with another id",
		harmless: []string{"constant"},
	}
	commentLines = &habitKind{
		name:     "comment lines",
		breaks:   "a client that parses every line throws",
		harmless: []string{"none"},
	}
	finishPlace = &habitKind{
		name:     "where the finish reason sits",
		breaks:   "a client that stops there loses that chunk's output",
		harmless: []string{"own chunk"},
	}
	contentBesideCalls = &habitKind{
		name: "content beside tool calls",
	}
)

func (k *habitKind) canBreak(value string) bool {
	return k.breaks != "" && !slices.Contains(k.harmless, value)
}
