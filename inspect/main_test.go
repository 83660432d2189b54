package inspect_test

import (
	"testing"

	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestMain(m *testing.M) { streamtest.Main(m) }
