package repeat

import (
	"strings"
	"testing"
)

func TestOnlyALastingLagIsReported(t *testing.T) {
	var run Run
	for range 99 {
		run.lag.Add(1)
	}
	run.lag.Add(300)
	if warning := run.lagWarning(); warning != "" {
		t.Errorf("one pause gives %q", warning)
	}
	for range 10 {
		run.lag.Add(300)
	}
	if warning := run.lagWarning(); !strings.Contains(warning, "short of CPU") {
		t.Errorf("got %q", warning)
	}
}
