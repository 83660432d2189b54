package rulescmd

import "testing"

func TestEachRuleStandsUnderOneTopic(t *testing.T) {
	rules := All()
	listed := map[string]int{}
	for _, topic := range topics {
		for _, rule := range topic.rulesAmong(rules) {
			listed[rule.ID]++
		}
	}
	for _, rule := range rules {
		if listed[rule.ID] != 1 {
			t.Errorf("%s stands under %d topics; give its first word to one", rule.ID, listed[rule.ID])
		}
	}
}
