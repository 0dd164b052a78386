package fault

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestValidate(t *testing.T) {
	valid := Fault{Site: Site{On: Reconcile}, Next: 1, Hang: true}
	assert.NoError(t, valid.Validate())
	for _, test := range []struct {
		want string
		edit func(*Fault)
	}{
		{"either --shoot", func(f *Fault) { f.Next = 0 }},
		{"either --shoot", func(f *Fault) { f.Strikes = map[string]int{"demo": 0} }},
		{"cannot be a Shoot's name", func(f *Fault) { f.Next, f.Strikes = 0, map[string]int{"garden-dev/demo": 0} }},
		{"one effect", func(f *Fault) { f.Hang = false }},
		{"one effect", func(f *Fault) { f.Slow = time.Second }},
		{"negative", func(f *Fault) { f.Times = -1 }},
		{"ERR_INFRA_UNAUTHORIZED", func(f *Fault) { f.Hang, f.Fail = false, "unauthorized" }},
		{"choose from reconcile, delete", func(f *Fault) { f.On = "create" }},
		{"shoot-dns-service", func(f *Fault) { f.Extension = "dns" }},
	} {
		f := valid
		test.edit(&f)
		assert.ErrorContains(t, f.Validate(), test.want)
	}
}

func TestEachOfTheNextShootsHasItsOwnCount(t *testing.T) {
	site := Site{Extension: "acl", On: Reconcile}
	f := Fault{Site: site, Next: 2, Times: 1}
	assert.True(t, f.enlist("ant"))
	assert.False(t, f.enlist("ant"), "one Shoot takes one place")
	assert.Equal(t, "ant=0/1, the next 1", f.Tally())
	assert.True(t, f.enlist("bee"))
	assert.False(t, f.enlist("cat"))

	assert.False(t, f.strike("cat", site))
	assert.False(t, f.strike("ant", Site{On: Reconcile}))
	assert.False(t, f.strike("ant", Site{Extension: "acl", On: Delete}))
	assert.True(t, f.strike("ant", site))
	assert.False(t, f.strike("ant", site))
	assert.True(t, f.strike("bee", site))
	assert.Equal(t, "ant=1/1, bee=1/1", f.Tally())
}
