package accountpool

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/trellis-broker/trellis/internal/model"
)

func inventoryOf(accounts map[string]string) Inventory {
	inventory := Inventory{
		Ledger: model.Ledger{Accounts: map[string]model.Account{}, Claims: map[string]int{}},
		Shoots: map[string]int{},
	}
	for name, labelled := range accounts {
		set, _ := labels.ConvertSelectorToLabelsMap("hyperscalerType=aws" + labelled)
		inventory.Bindings = append(inventory.Bindings, BindingOf(name, set))
	}
	return inventory
}

func TestADedicatedAccountGoesOnlyToItsTenantOrWhenItIsFree(t *testing.T) {
	for name, c := range map[string]struct {
		labels         string
		record         model.Account
		claims, shoots int
		named, gets    bool
	}{
		"free":                             {gets: true},
		"ours":                             {record: model.Account{Tenant: "us"}, claims: 1, gets: true},
		"ours by label":                    {labels: ",tenantName=us", shoots: 1, gets: true},
		"ours, and full":                   {record: model.Account{Tenant: "us"}, claims: 2},
		"ours, and full of strangers":      {labels: ",tenantName=us", shoots: 2},
		"a namesake's on another platform": {record: model.Account{Platform: "other", Tenant: "us"}, claims: 1},
		"labelled as that namesake's":      {labels: ",tenantName=us,platformName=other"},
		"theirs":                           {record: model.Account{Tenant: "them"}, claims: 1},
		"theirs by label":                  {labels: ",tenantName=them"},
		"ours, and labelled as theirs":     {labels: ",tenantName=them", record: model.Account{Tenant: "us"}},
		"theirs, and labelled as ours":     {labels: ",tenantName=us", record: model.Account{Tenant: "them"}},
		"dirty, even if it was ours":       {record: model.Account{Tenant: "us", Dirty: true}},
		"dirty by label":                   {labels: ",dirty=true"},
		"shared":                           {labels: ",shared=true"},
		"shared until lately":              {claims: 1, labels: ",tenantName=us"},
		"with a Shoot of unknown owner":    {shoots: 1},
		"named by a plan":                  {named: true},
		"of another type":                  {labels: "-eu"},
	} {
		inventory := inventoryOf(map[string]string{"a": c.labels})
		inventory.Claims["a"] = c.claims
		inventory.Shoots["a"] = c.shoots
		if c.record.Tenant != "" {
			inventory.Accounts["a"] = c.record
		}
		if c.named {
			inventory.Named = []string{"a"}
		}
		assert.Equal(t, c.gets, inventory.Choose(model.AccountPool{Type: "aws", Dedicated: true, Capacity: 2}, model.DefaultPlatform, "us") == "a", name)
	}
}

func TestATenantFillsItsOwnAccountsBeforeItTakesAnother(t *testing.T) {
	inventory := inventoryOf(map[string]string{"a": "", "b": "", "c": ""})
	pool := model.AccountPool{Type: "aws", Dedicated: true, Capacity: 3}
	inventory.Accounts["b"], inventory.Accounts["c"] = model.Account{Tenant: "us"}, model.Account{Tenant: "us"}
	inventory.Claims["b"], inventory.Claims["c"] = 1, 2
	var chosen string
	for range 4 {
		account := inventory.Choose(pool, model.DefaultPlatform, "us")
		chosen += account
		inventory.Claims[account]++
	}
	assert.Equal(t, "cbba", chosen)
}

func TestTheLeastUsedSharedAccountComesFirst(t *testing.T) {
	inventory := inventoryOf(map[string]string{
		"a": ",shared=true", "b": ",shared=true", "c": ",shared=true,dirty=true", "d": "", "e": ",shared=true",
	})
	inventory.Claims["a"], inventory.Accounts["e"] = 1, model.Account{Tenant: "them"}
	pool := model.AccountPool{Type: "aws", Capacity: 2}
	assert.Equal(t, []Summary{{Pool: "aws/shared", Accounts: 4, Available: 2, Dirty: 1}},
		inventory.Summarise([]model.AccountPool{pool}))
	var chosen string
	for range 5 {
		account := inventory.Choose(pool, model.DefaultPlatform, "us")
		chosen += account
		inventory.Claims[account]++
	}
	assert.Equal(t, "bab", chosen)
}
