package shape

import "math"

// A nameTable finds a value by its name, as a map does. A declaration is searched for every field of every event
// that is decoded, and a map's lookup takes several times as long as this one. The zero table is empty.
type nameTable[Value any] struct {
	entries []nameEntry[Value] // in the order in which they were added
	latest  [buckets]uint8     // for each hash, the number of the latest entry that has it; entries count from 1
}

type nameEntry[Value any] struct {
	name     string
	value    *Value
	previous uint8 // the number of the entry before it with the same hash, or 0
}

const buckets = 64

func hashOf(name []byte) uint {
	if len(name) == 0 {
		return 0
	}
	return (uint(len(name)) + 3*uint(name[0]) + 7*uint(name[len(name)-1])) % buckets
}

// add gives a name its value, which hides any that it had.
func (t *nameTable[Value]) add(name string, value *Value) {
	if len(t.entries) == math.MaxUint8 {
		panic("an object has too many fields or variants, with " + name)
	}
	latest := &t.latest[hashOf([]byte(name))]
	t.entries = append(t.entries, nameEntry[Value]{name: name, value: value, previous: *latest})
	*latest = uint8(len(t.entries))
}

// get returns the value of a name, or nil.
func (t *nameTable[Value]) get(name []byte) *Value {
	for number := t.latest[hashOf(name)]; number > 0; {
		entry := &t.entries[number-1]
		if entry.name == string(name) {
			return entry.value
		}
		number = entry.previous
	}
	return nil
}
