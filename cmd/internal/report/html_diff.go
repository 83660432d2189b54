package report

import "github.com/ssescope/ssescope/cmd/internal/render"

type comparisonView struct{}

func newComparisonView(render.Comparison, int, *int) *comparisonView { return nil }
