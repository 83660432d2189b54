package provider_test

import (
	"testing"
	"time"

	"github.com/ssescope/ssescope/internal/provider"
)

func TestADelayIsReadFromTheBodyOfA429(t *testing.T) {
	const none = -1
	for body, want := range map[string]time.Duration{
		`{"details":[{"@type":"google.rpc.RetryInfo","retryDelay": "45.5s"}]}`: 45500 * time.Millisecond,

		`{"error":{"metadata":{"raw":"{\"retryDelay\":\"3s\"}"}}}`: 3 * time.Second,
		"Please retry in 26.25s.":                                  26250 * time.Millisecond,
		"Limit 500, Used 499. Please try again in 202ms. Visit":    202 * time.Millisecond,
		"Please try again in 7m12.5s.":                             7*time.Minute + 12500*time.Millisecond,
		"Please retry after 45 seconds.":                           45 * time.Second,
		"max RPM: 3, please try again after 1 seconds":             time.Second,
		"Try again in 2 minutes":                                   2 * time.Minute,
		`{"retry_after": 5}`:                                       5 * time.Second,
		"Please retry after 99999999999999999999 seconds":          24 * time.Hour,
		"Please try again later. Your limit is 3 a minute.":        none,
	} {
		got, isGiven := provider.DelayInBody([]byte(body))
		if !isGiven {
			got = none
		}
		if got != want {
			t.Errorf("%s gives %s", body, got)
		}
	}
}
