package markdown_test

import (
	"strings"
	"testing"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/markdown"
)

func TestTextStaysText(t *testing.T) {
	paragraph := func(texts ...view.Text) view.Block { return view.Paragraph{Text: view.Concat(texts...)} }
	for _, test := range []struct {
		block view.Block
		want  string
	}{
		{paragraph(view.Words("<img> *a* [b](c) $e$ ~f~ &amp;")), `\<img> \*a\* \[b](c) \$e\$ \~f\~ \&amp;`},
		{paragraph(view.Words("`d`")), "\\`d\\`"},
		{paragraph(view.Words("tool_calls _a_")), `tool_calls \_a\_`},
		{paragraph(view.Words("@a #1 http:"), view.Words("//b")), "@&#8203;a #&#8203;1 http:&#8203;//b"},
		{paragraph(view.Words("# a\n# b")), `\# a\\n# b`},
		{paragraph(view.Words("1. a")), `1\. a`},
		{paragraph(view.Data("a`b"), view.Data("c").In(view.Bad)), "`` a`bc ``"},
		{view.Code{Text: "```\n@a"}, "``````text\n```\n@a\n``````"},
		{
			view.Rows{Rows: []view.Row{{Label: "text", Text: view.Lines("a\n# b")}}},
			"- **text**:\n\n```text\na\n# b\n```",
		},
		{
			view.Table{Columns: view.Columns("a|b"), Rows: []view.TableRow{view.Cells(view.Lines("c|d\ne"))}},
			"| a\\|b |\n| --- |\n| `c\\|d`<br>`e` |",
		},
		{view.Fold{Summary: view.Data("</summary>"), Blocks: []view.Block{view.Gap{}}},
			"<details><summary>&lt;/summary&gt;</summary>\n\n</details>"},
	} {
		var out strings.Builder
		screen := term.NewScreen(&out, term.Display{})
		screen.Fail(markdown.Draw(screen, view.Of(test.block)))
		if err := screen.Flush(); err != nil {
			t.Fatal(err)
		}
		if got := strings.TrimSpace(out.String()); got != test.want {
			t.Errorf("got  %s\nwant %s", got, test.want)
		}
	}
}
