// Package diff compares streams: by what they say, chunk by chunk, and by the habits of their wire format.
// It returns data and prints nothing.
//
// [Read] or [Record] gives the tracks of an input. [Compare] says how two tracks differ. A [Profile] totals the habits
// of any number of tracks, and [Habits] says how profiles differ.
//
// Time and memory are near linear in the size of the streams. Texts in a result come from the streams, and are not
// escaped.
package diff
