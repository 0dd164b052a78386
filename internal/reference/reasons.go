package reference

import (
	"strings"

	"github.com/trellis-broker/trellis/internal/model"
)

func reasonsPage() string {
	p := newPage("Reason codes", "the tables in internal/model")
	p.add("Reason codes are stable, and messages are not. A script should decide on the code.")
	addRefusals(p)
	addStatusReasons(p)
	return p.String()
}

func addStatusReasons(p *page) {
	p.add("## Waits, failures and conditions")
	p.add("These are the `reason` of a step, an operation, a last error and a [condition](../operating/status.md).\n" +
		"They are also the `reason_code` of a rollout, of its targets and of the runtimes that it leaves out.\n" +
		"A reason that is an error has an owner, who can resolve it.")
	var rows [][]string
	for _, info := range model.Reasons() {
		meaning := strings.ToUpper(info.Meaning[:1]) + info.Meaning[1:] + "."
		rows = append(rows, []string{code(string(info.Reason)), string(info.Owner), meaning})
	}
	p.addTable([]string{"Reason", "Owner", "Meaning"}, rows)
}

func addRefusals(p *page) {
	p.add("## Refused requests")
	p.add("The OSB API sends the code in the header `X-Trellis-Reason`, and the admin API in the field `reason`.\n" +
		"The class decides the HTTP status.")
	var rows [][]string
	for _, refusal := range model.Refusals() {
		rows = append(rows, []string{code(string(refusal.Reason)), string(refusal.Class), refusal.Meaning})
	}
	p.addTable([]string{"Reason", "Class", "Meaning"}, rows)
}
