package cmd

import (
	"github.com/spf13/cobra"

	"github.com/ssescope/ssescope/cmd/internal/rulescmd"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/markdown"
	"github.com/ssescope/ssescope/cmd/internal/view/terminal"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/nearest"
)

type rulesCommand struct {
	output output
}

func newRules() *cobra.Command {
	var r rulesCommand
	c := &cobra.Command{
		Use:   "rules [ID]",
		Short: "List the rules, or explain one",
		Long: `List the rules by topic. Given a rule's id, explain it, with a failing and a
fixed example. Given a pattern, list the rules that it matches.`,
		Example: `  ssescope rules
  ssescope rules 'usage-*'
  ssescope rules tool-index-reused`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRule,
		RunE:              r.run,
	}
	r.formats().define(c, &r.output)
	return c
}

func (*rulesCommand) formats() formats[func(*term.Screen, []*stream.Rule) error] {
	return formats[func(*term.Screen, []*stream.Rule) error]{
		{"text", writeRulesText},
		{"json", writeRulesJSON},
		{"markdown", writeRulesManual},
	}
}

func (r *rulesCommand) run(_ *cobra.Command, arguments []string) error {
	pattern := "*"
	if len(arguments) == 1 {
		pattern = arguments[0]
	}
	rules, err := nearest.Rules(pattern, rulescmd.All())
	if err != nil {
		return err
	}
	screen := r.output.screen()
	screen.Fail(r.formats().chosen(&r.output)(screen, rules))
	return screen.Flush()
}

func writeRulesText(screen *term.Screen, rules []*stream.Rule) error {
	if len(rules) == 1 {
		return terminal.Draw(screen, view.Of(rulescmd.Explain(rules[0])))
	}
	return terminal.Draw(screen, view.Of(rulescmd.List(rules)...))
}

func writeRulesJSON(screen *term.Screen, rules []*stream.Rule) error {
	for _, rule := range rules {
		rulescmd.JSON(screen, rule)
	}
	return nil
}

func writeRulesManual(screen *term.Screen, rules []*stream.Rule) error {
	if len(rules) == 1 {
		return markdown.Draw(screen, view.Of(rulescmd.Explain(rules[0])))
	}
	screen.WriteString(rulescmd.ManualStart)
	return markdown.Draw(screen, view.Of(rulescmd.Manual(rules)...))
}

func completeRule(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var ids []cobra.Completion
	for _, rule := range rulescmd.All() {
		ids = append(ids, cobra.CompletionWithDesc(rule.ID, rule.Summary))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
