package envelope

import (
	"bytes"
	"time"
)

const day = 24 * time.Hour

// A dayClock reads arrival times from a log. Only differences matter, so it
// reads the time of day, whatever the form of the date, and counts the midnights.
type dayClock struct {
	last, days time.Duration
}

// timeIn returns the time in text, or 0 if there is none as fine as a millisecond.
func (c *dayClock) timeIn(text []byte) time.Duration {
	at, ok := timeOfDay(text)
	if !ok {
		if at, ok = epochTime(bytes.TrimLeft(text, `[" `)); !ok {
			return 0
		}
	}
	if at < c.last-day/2 {
		c.days += day
	}
	c.last = at
	return c.days + at + time.Nanosecond
}

// timeOfDay finds hh:mm:ss.fff.
func timeOfDay(text []byte) (time.Duration, bool) {
	for i := 2; i+9 < len(text); i++ {
		if text[i] != ':' || text[i+3] != ':' || text[i+6] != '.' && text[i+6] != ',' {
			continue
		}
		hours, h := number(text[i-2 : i])
		minutes, m := number(text[i+1 : i+3])
		seconds, s := number(text[i+4 : i+6])
		if part, ok := fraction(text[i+7:]); ok && h+m+s == 6 {
			return (hours*3600+minutes*60+seconds)*time.Second + part, true
		}
	}
	return 0, false
}

// epochTime reads seconds since 1970 with a fraction, or milliseconds.
func epochTime(text []byte) (time.Duration, bool) {
	switch whole, digits := number(text); {
	case digits == 13:
		return whole * time.Millisecond % day, true
	case digits == 10 && len(text) > 10 && text[10] == '.':
		part, ok := fraction(text[11:])
		return whole*time.Second%day + part, ok
	}
	return 0, false
}

func fraction(text []byte) (time.Duration, bool) {
	part, digits := number(text[:min(len(text), 9)])
	for range 9 - digits {
		part *= 10
	}
	return part, digits >= 3
}

func number(text []byte) (value time.Duration, digits int) {
	for digits < min(len(text), 14) && isDigit(text[digits]) {
		value = value*10 + time.Duration(text[digits]-'0')
		digits++
	}
	return value, digits
}
