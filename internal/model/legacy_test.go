package model

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// stored returns an instance as a release without conditions stored it.
func stored(t *testing.T, phase Phase, provisioned bool, trouble, notes string) *Instance {
	i := &Instance{CreatedAt: start, Status: Status{Phase: phase, Provisioned: provisioned}, Listing: Listing{Trouble: trouble}}
	require.NoError(t, json.Unmarshal([]byte(notes), &i.Status.Details))
	i.UpgradeStatus()
	return i
}

func TestAnEarlierReleasesErrorsGetTheirReasons(t *testing.T) {
	for trouble, want := range map[string]LastError{
		"Wait_For_Shoot: Gardener gave up: no VPC [ERR_CONFIGURATION_PROBLEM] (the customer's problem)": {Reason: "ERR_CONFIGURATION_PROBLEM", Step: "Wait_For_Shoot", Owner: OwnerCustomer},
		"Wait_For_Shoot: Gardener gave up: broken":                                                      {Reason: ReasonGardenerFailed, Step: "Wait_For_Shoot", Owner: OwnerOperator},
		"Delete_OIDC_Config: gave up after 5m0s: forbidden":                                             {Reason: ReasonTimeout, Step: "Delete_OIDC_Config", Owner: OwnerOperator},
		"Create_Shoot: the garden refused: two\nlines":                                                  {Reason: ReasonGardenRefused, Step: "Create_Shoot", Owner: OwnerOperator},
		"Sync_Administrators: something else":                                                           {Reason: ReasonUnknown, Step: "Sync_Administrators", Owner: OwnerOperator},
		"cancelled by the operator: it gave up after ERR_UNKNOWN":                                       {Reason: ReasonCancelled, Owner: OwnerOperator},
		"the account pool aws/dedicated has no account for it":                                          {Reason: ReasonNoAccountAvailable, Owner: OwnerOperator},
	} {
		i := stored(t, PhaseReady, true, trouble, `{"shoot_uid":"original"}`)
		assert.Equal(t, trouble, i.Trouble())
		got := *i.Status.LastError
		got.Message = ""
		assert.Equal(t, want, got)
		assert.Equal(t, want.Reason, (&Operation{State: Failed, Error: trouble}).Reason())
	}
}

func TestAClusterThatAnEarlierReleaseGaveUpStaysLostUntilItIsSeen(t *testing.T) {
	const notes = `{"shoot_uid":"original","doomed":true}`
	for trouble, want := range map[string]string{
		"Update_Shoot: the Shoot does not exist in the garden": "Unknown ShootUnconfirmed",
		"Wait_For_Shoot_Deletion: Gardener gave up: stuck":     "Unknown DeletionRequested",
		"cancelled by the operator":                            "Unknown DeletionRequested",
	} {
		i := stored(t, PhaseFailed, true, trouble, notes)
		assert.Equal(t, want, summary(i, ConditionShootDeleting, start))
		assert.False(t, i.Usable())
		assert.True(t, i.Contradicts(absent), "the garden is asked again, whatever the watch says")
		i.ObserveShoot(present, start)
		assert.Equal(t, PhaseReady, i.Status.Phase)
		assert.False(t, i.Status.Details.LegacyClusterLost)
	}
}

func TestAnEarlierReleasesSkippedStepsKeepTheirMeaning(t *testing.T) {
	i := stored(t, PhaseReady, true, "", `{"shoot_uid":"original","administered":true,"skipped":[
		{"name":"Sync_Administrators","error":"the cluster is hibernated; this is made up for when it wakes"},
		{"name":"Revoke_Bindings","error":"forbidden"}]}`)
	i.Refresh(start)
	assert.Equal(t, "Revoke_Bindings", i.Listing.PendingRetries)
	assert.True(t, i.Status.Details.Administrators)
}

func TestAnEarlierReleasesWriteReplacesTheLastError(t *testing.T) {
	i := provisioned()
	i.Fail(begin(i, Update), ReasonTimeout, "late", start)

	i.Status.Phase, i.Listing.Trouble = PhaseUpdating, "" // it accepts a request
	i.UpgradeStatus()
	assert.Nil(t, i.Status.LastError)

	i.Status.Phase, i.Listing.Trouble = PhaseReady, "cancelled by the operator"
	i.UpgradeStatus()
	assert.Equal(t, ReasonCancelled, i.Status.LastError.Reason)
}
