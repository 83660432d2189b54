package probe

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/validate"
)

func TestEveryRuleThatIsNamedByItsIDExists(t *testing.T) {
	source, err := os.ReadFile("rules.go")
	if err != nil {
		t.Fatal(err)
	}
	named := regexp.MustCompile(`ruleID = "(.*)"`).FindAllSubmatch(source, -1)
	if len(named) == 0 {
		t.Fatal("no ids were found")
	}
	for _, match := range named {
		_, err := validate.Match(string(match[1]))
		if err != nil {
			t.Error(err)
		}
	}
}

func TestTheDocsNameEveryScenarioAndRule(t *testing.T) {
	doc, err := os.ReadFile("../../../docs/probe.md")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, scenario := range Scenarios(DefaultContext) {
		names = append(names, scenario.Name)
	}
	for _, rule := range Rules() {
		names = append(names, rule.ID)
	}
	for _, name := range names {
		if !strings.Contains(string(doc), "`"+name+"`") {
			t.Errorf("docs/probe.md does not name %s", name)
		}
	}
}
