package log

import (
	"bytes"
	"time"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
)

const day = 24 * time.Hour

// A stamp is a time that a log wrote.
type stamp struct {
	start, end  int           // where it stands in its text
	ofDay       time.Duration // since midnight
	isFine      bool          // it gives at least milliseconds
	hasFraction bool
	logged      frame.LogTime // zero unless it gives the date too
}

// A dayClock turns a log's times into arrival times. Only differences matter, so it
// takes the time of day, whatever the form of the date, and counts the midnights.
type dayClock struct {
	last, days time.Duration
}

// TimeIn returns the arrival time that text gives, or 0 if it has none as fine as a millisecond.
func (c *Contexts) TimeIn(text []byte) time.Duration {
	var written stamp
	written.find(text)
	return c.clock.arrival(&written)
}

func (c *dayClock) arrival(s *stamp) time.Duration {
	hasLostZeros := s.hasFraction && c.last > 0 // A float, and Go's own format, drop those at the end.
	if !s.isFine && !hasLostZeros {
		return 0
	}
	if s.ofDay < c.last-day/2 {
		c.days += day
	}
	c.last = s.ofDay
	return c.days + s.ofDay + time.Nanosecond // 0 would mean unknown
}

// find sets s to the first fine time in text, or else the first that has only seconds, or else the zero stamp.
func (s *stamp) find(text []byte) {
	var coarse stamp
	for at := 0; at < len(text); at++ {
		colon := bytes.IndexByte(text[at:], ':')
		if colon < 0 {
			break
		}
		at += colon
		*s = stamp{}
		s.readAt(text, at-len("hh"))
		if s.isFine {
			return
		}
		if coarse.end == 0 {
			coarse = *s
		}
	}
	*s = epochStamp(text)
	if !s.isFine && coarse.end > 0 {
		*s = coarse
	}
}

// readAt reads hh:mm:ss at an offset, with any date before it, and any fraction and zone after it.
func (s *stamp) readAt(text []byte, start int) {
	const clockSize, dateSize = len("hh:mm:ss"), len("yyyy-mm-ddT")
	if start < 0 || start+clockSize > len(text) {
		return
	}
	clock := (*[clockSize]byte)(text[start:])
	hours := twoDigits(clock[:])
	minutes := twoDigits(clock[len("hh:"):])
	seconds := twoDigits(clock[len("hh:mm:"):])
	if clock[len("hh:mm")] != ':' || min(hours, minutes, seconds) < 0 {
		return
	}
	s.start = start
	s.end = start + clockSize
	s.ofDay = time.Duration(hours*3600+minutes*60+seconds) * time.Second
	s.readFraction(text)
	if start >= dateSize {
		s.readDate((*[dateSize]byte)(text[start-dateSize:]), text[s.end:])
	}
}

func (s *stamp) readFraction(text []byte) {
	if s.end == len(text) || (text[s.end] != '.' && text[s.end] != ',') {
		return
	}
	digits := 0
	unit := time.Second
	for _, c := range text[s.end+1:] {
		if !chunk.IsDigit(c) {
			break
		}
		digits++
		unit /= 10
		s.ofDay += time.Duration(c-'0') * unit
	}
	s.end += 1 + digits
	s.hasFraction = digits > 0
	s.isFine = digits >= 3
}

// readDate reads yyyy-mm-dd, with any separator, and the zone after the time. A time with no zone is taken for UTC.
func (s *stamp) readDate(date *[len("yyyy-mm-ddT")]byte, afterTime []byte) {
	century := twoDigits(date[:])
	year := twoDigits(date[len("yy"):])
	month := twoDigits(date[len("yyyy-"):])
	dayOfMonth := twoDigits(date[len("yyyy-mm-"):])
	if century < 19 || year < 0 || month < 1 || month > 12 || dayOfMonth < 1 || dayOfMonth > 31 {
		return
	}
	s.start -= len(date)
	s.logged.Year = int16(century*100 + year)
	s.logged.Month = int8(month)
	s.logged.Day = int8(dayOfMonth)
	s.logged.Since = s.ofDay - zoneAt(afterTime)
}

// zoneAt reads an offset from UTC such as +08:00 or -0500, and returns 0 if there is none.
func zoneAt(text []byte) time.Duration {
	text = bytes.TrimPrefix(text, []byte{' '})
	if len(text) < len("+hhmm") || (text[0] != '+' && text[0] != '-') {
		return 0
	}
	hours := twoDigits(text[1:])
	rest := bytes.TrimPrefix(text[len("+hh"):], []byte{':'})
	minutes := twoDigits(rest)
	// Some logs put a hyphen and a process id there.
	isZone := 0 <= hours && hours <= 14 && (minutes == 0 || minutes == 30 || minutes == 45)
	if !isZone || wordEnd(rest) > len("mm") {
		return 0
	}
	offset := time.Duration(hours*60+minutes) * time.Minute
	if text[0] == '-' {
		return -offset
	}
	return offset
}

// epochStamp reads seconds or milliseconds since 1970 at the start of text.
func epochStamp(text []byte) stamp {
	const secondsDigits, millisecondsDigits = 10, 13
	s := stamp{start: len(text) - len(bytes.TrimLeft(text, `[" `))}
	var count time.Duration
	s.end = s.start
	for s.end < len(text) && chunk.IsDigit(text[s.end]) {
		count = count*10 + time.Duration(text[s.end]-'0')
		s.end++
	}
	switch s.end - s.start {
	case secondsDigits:
		s.ofDay = count * time.Second
		s.readFraction(text)
		s.isFine = s.hasFraction
	case millisecondsDigits:
		s.ofDay = count * time.Millisecond
		s.isFine = true
	default:
		return stamp{}
	}
	s.logged = frame.LogTime{Year: 1970, Month: 1, Day: 1, Since: s.ofDay}
	s.ofDay %= day
	return s
}

// twoDigits returns the number that text begins with, or -1.
func twoDigits(text []byte) int {
	if len(text) < 2 || !chunk.IsDigit(text[0]) || !chunk.IsDigit(text[1]) {
		return -1
	}
	return int(text[0]-'0')*10 + int(text[1]-'0')
}
