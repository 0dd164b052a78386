//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestFiftyRequestsOverTwoReplicasFillAQuotaOfFiveExactly(t *testing.T) {
	f := newFleet(t)
	catalog := "--catalog=" + harness.CatalogFile(t, harness.CatalogWith("name: aws", "name: aws\n        quota: 5"))
	replicas := []*harness.Replica{f.serve(catalog), f.serve(catalog)}
	statuses := map[int]int{}
	for _, reply := range harness.AtOnce(50, func(i int) harness.Reply { return replicas[i%2].Put(fmt.Sprint("instance-", i), "aws", "") }) {
		statuses[reply.Status]++
		if reply.Status != http.StatusAccepted {
			assert.Equal(t, model.RefusedQuotaExceeded, reply.Reason())
			assert.Contains(t, reply.Description, "the limit is 5, and 5 are in use")
		}
	}
	assert.Equal(t, map[int]int{http.StatusAccepted: 5, http.StatusBadRequest: 45}, statuses)
	runtimes, err := replicas[0].Admin().AllRuntimes(t.Context(), adminapi.RuntimesParams{Deleted: true})
	require.NoError(t, err)
	assert.Len(t, runtimes, 5)
}

func TestTwentyNewTenantsAtOnceNeverShareADedicatedAccount(t *testing.T) {
	const tenants, atFirst = 20, 15
	f := newFleet(t)
	stock := func(from, to int) {
		for i := from; i < to; i++ {
			f.AddAccount(fmt.Sprint("account-", i), "hyperscalerType=aws")
		}
	}
	stock(0, atFirst)
	catalog := "--catalog=" + harness.CatalogFile(t, harness.PooledCatalog("dedicatedPool: aws"))
	replicas := []*harness.Replica{f.serve(catalog), f.serve(catalog)}
	// Each tenant asks for two clusters, through different replicas.
	for _, reply := range harness.AtOnce(2*tenants, func(i int) harness.Reply {
		return replicas[i%2].PutFor(fmt.Sprint("tenant-", i/2), fmt.Sprint(i), "aws")
	}) {
		replicas[0].Accepted(reply)
	}
	harness.Until(t, "the tenants without an account wait", func() bool {
		accounts, err := replicas[0].Admin().Accounts(t.Context())
		require.NoError(t, err)
		return accounts.Pools[0].Waiting == 2*(tenants-atFirst)
	})
	stock(atFirst, tenants)

	tenantsOf := map[string][]int{}
	for i := range 2 * tenants {
		replicas[0].Ends(fmt.Sprint(i), "succeeded")
		account := *f.ShootOf(fmt.Sprint(i)).Spec.CredentialsBindingName
		tenantsOf[account] = append(tenantsOf[account], i/2)
	}
	require.Len(t, tenantsOf, tenants)
	for account, users := range tenantsOf {
		assert.Equal(t, []int{users[0], users[0]}, users, account)
	}
}

func TestATrialIsSuspendedAndWokenWithItsDataAndExpires(t *testing.T) {
	const day = 24 * time.Hour
	s, id := newSite(t), harness.NewID()
	broker := s.serve()
	name := broker.Provision(id, "trial", "").Shoot.Name
	s.kubectl(s.kubeconfig(broker, id), "create", "configmap", "precious", "--from-literal=value=kept")
	awakeWithItsData := func() {
		assert.Equal(t, "kept", s.kubectl(s.kubeconfig(broker, id), "get", "configmap", "precious", "-o", "jsonpath={.data.value}"))
	}
	becomes := func(hibernated bool) {
		harness.Until(t, fmt.Sprint("hibernated is ", hibernated), func() bool { return s.Get(name).Status.IsHibernated == hibernated })
		s.WaitUntilSucceeded(name)
	}

	broker.Run("client", "update", id, "--context", `{"active":false}`, "--wait")
	assert.NotContains(t, processes(t), name)
	broker.Run("client", "update", id, "--context", `{"active":true}`, "--wait")
	awakeWithItsData()

	broker.Backdate(s.database, id, 14*day)
	becomes(true)
	assert.NotContains(t, processes(t), name)
	assert.Equal(t, "expired", broker.Get(id).Metadata.Labels["hold"])
	_, err := broker.Admin().Extend(t.Context(), id, adminapi.ExtendRequest{By: "1d"})
	require.NoError(t, err)
	becomes(false)
	awakeWithItsData()

	broker.Backdate(s.database, id, day)
	becomes(true)
	broker.Backdate(s.database, id, 8*day)
	harness.Until(t, "it is deleted", func() bool { return broker.Runtime(id).State == model.PhaseDeleted })
	assert.Empty(t, s.ShootsOf(id))
}
