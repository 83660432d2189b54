package cmd

import (
	"github.com/spf13/cobra"

	"github.com/ssescope/ssescope/cmd/internal/render"
	"github.com/ssescope/ssescope/cmd/internal/report"
	"github.com/ssescope/ssescope/validate"
)

func newRules() *cobra.Command {
	var out output
	c := &cobra.Command{
		Use:   "rules [ID]",
		Short: "List the rules, or explain one",
		Long:  "List the rules of validate, or explain one, with a failing and a fixed example.",
		Example: `  ssescope rules
  ssescope rules 'usage-*'
  ssescope rules tool-index-reused`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRule,
		RunE: func(_ *cobra.Command, arguments []string) error {
			rules, err := validate.Match(append(arguments, "*")[0])
			if err != nil {
				return err
			}
			screen := out.screen()
			switch {
			case out.format == "json":
				for _, rule := range rules {
					render.RuleJSON(screen, rule)
				}
			case out.format == "markdown":
				report.MarkdownRules(screen, rules)
			case len(rules) == 1:
				render.Rule(screen, rules[0])
			default:
				render.RuleList(screen, rules)
			}
			return screen.Flush()
		},
	}
	out.define(c, "json", "markdown")
	return c
}

func completeRule(*cobra.Command, []string, string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, rule := range validate.Rules() {
		ids = append(ids, cobra.CompletionWithDesc(rule.ID, rule.Summary))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
