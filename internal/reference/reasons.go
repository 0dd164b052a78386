package reference

import "github.com/trellis-broker/trellis/internal/model"

func reasonsPage() string {
	p := newPage("Reason codes", "the tables in internal/model")
	p.add("Reason codes are stable, and messages are not. A script should decide on the code.")
	addRefusals(p)
	return p.String()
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
