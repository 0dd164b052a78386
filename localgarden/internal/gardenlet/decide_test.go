package gardenlet

import (
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type edit func(*gardener.Shoot, *corev1.Namespace)

func last(kind gardener.LastOperationType, state gardener.LastOperationState) edit {
	return func(s *gardener.Shoot, _ *corev1.Namespace) {
		s.Status.ObservedGeneration = s.Generation
		s.Status.LastOperation = &gardener.LastOperation{Type: kind, State: state}
	}
}

func TestDecide(t *testing.T) {
	ignore := func(value string) map[string]string { return map[string]string{"shoot.gardener.cloud/ignore": value} }
	var (
		scheduled edit = func(s *gardener.Shoot, _ *corev1.Namespace) { s.Spec.SeedName = new("seed-a") }
		changed   edit = func(s *gardener.Shoot, _ *corev1.Namespace) { s.Generation++ }
		ours      edit = func(s *gardener.Shoot, _ *corev1.Namespace) { s.Finalizers = []string{"gardener"} }
		deleted   edit = func(s *gardener.Shoot, _ *corev1.Namespace) { s.DeletionTimestamp = new(metav1.Now()) }
		limited   edit = func(s *gardener.Shoot, _ *corev1.Namespace) {
			s.Status.LastErrors = []gardener.LastError{{Codes: []gardener.ErrorCode{gardener.ErrorInfraRateLimitsExceeded}}}
		}
		annotated edit = func(s *gardener.Shoot, _ *corev1.Namespace) { s.Annotations = ignore("true") }
	)
	for name, test := range map[string]struct {
		edits []edit
		want  action
	}{
		"new":                      {nil, schedule},
		"scheduled":                {[]edit{scheduled}, build},
		"cut short by a restart":   {[]edit{scheduled, last("Create", "Processing")}, build},
		"in error":                 {[]edit{scheduled, last("Create", "Error")}, build},
		"succeeded":                {[]edit{scheduled, last("Create", "Succeeded")}, observe},
		"succeeded, then changed":  {[]edit{scheduled, last("Create", "Succeeded"), changed}, build},
		"failed":                   {[]edit{scheduled, last("Create", "Failed")}, observe},
		"rate-limited":             {[]edit{scheduled, last("Create", "Failed"), limited}, backOff},
		"rate-limited and held":    {[]edit{scheduled, last("Create", "Failed"), limited, annotated}, leaveAlone},
		"deletion rate-limited":    {[]edit{ours, deleted, last("Delete", "Failed"), limited}, backOff},
		"failed, then retried":     {[]edit{scheduled, last("Create", "Failed"), changed}, build},
		"finished without a seed":  {[]edit{last("Create", "Failed")}, observe},
		"deleted while created":    {[]edit{ours, last("Create", "Processing"), deleted}, tearDown},
		"deleted after failing":    {[]edit{ours, last("Create", "Failed"), deleted}, tearDown},
		"deletion failed":          {[]edit{ours, deleted, last("Delete", "Failed")}, observe},
		"deletion retried":         {[]edit{ours, deleted, last("Delete", "Failed"), changed}, tearDown},
		"deletion succeeded":       {[]edit{ours, deleted, last("Delete", "Succeeded")}, release},
		"kept by other finalizers": {[]edit{deleted}, leaveAlone},
		"held":                     {[]edit{annotated}, leaveAlone},
		"held while deleted":       {[]edit{ours, deleted, annotated}, leaveAlone},
		"namespace annotated":      {[]edit{func(_ *gardener.Shoot, n *corev1.Namespace) { n.Annotations = ignore("true") }}, leaveAlone},
		"namespace labelled":       {[]edit{func(_ *gardener.Shoot, n *corev1.Namespace) { n.Labels = ignore("true") }}, leaveAlone},
		"hold set to false":        {[]edit{func(s *gardener.Shoot, _ *corev1.Namespace) { s.Annotations = ignore("false") }}, schedule},
	} {
		t.Run(name, func(t *testing.T) {
			shoot, namespace := &gardener.Shoot{ObjectMeta: metav1.ObjectMeta{Generation: 1}}, &corev1.Namespace{}
			for _, edit := range test.edits {
				edit(shoot, namespace)
			}
			assert.Equal(t, test.want, decide(shoot, namespace))
		})
	}
}

func TestAShootIsCreatedUntilThatSucceeds(t *testing.T) {
	shoot := &gardener.Shoot{}
	assert.Equal(t, gardener.LastOperationTypeCreate, buildType(shoot))
	last("Create", "Failed")(shoot, nil)
	assert.Equal(t, gardener.LastOperationTypeCreate, buildType(shoot))
	last("Create", "Succeeded")(shoot, nil)
	assert.Equal(t, gardener.LastOperationTypeReconcile, buildType(shoot))
	last("Reconcile", "Failed")(shoot, nil)
	assert.Equal(t, gardener.LastOperationTypeReconcile, buildType(shoot))
}

func TestAMigrationChangesSeedsHalfWay(t *testing.T) {
	shoot := &gardener.Shoot{Spec: gardener.ShootSpec{SeedName: new("new")}, Status: gardener.ShootStatus{SeedName: new("old")}}
	expect := func(kind gardener.LastOperationType, seed string) {
		t.Helper()
		setIdentity(shoot, shoot.Generation)
		assert.Equal(t, kind, buildType(shoot))
		assert.Equal(t, seed, *shoot.Status.SeedName)
	}
	last("Create", "Succeeded")(shoot, nil)
	expect("Migrate", "old")
	last("Migrate", "Failed")(shoot, nil)
	expect("Migrate", "old")
	setSucceeded(shoot, "Migrate")
	expect("Restore", "new")
	last("Restore", "Failed")(shoot, nil)
	expect("Restore", "new")
	setSucceeded(shoot, "Restore")
	expect("Reconcile", "new")
}

func TestCandidates(t *testing.T) {
	seeds := []gardener.Seed{
		{ObjectMeta: metav1.ObjectMeta{Name: "b", Labels: map[string]string{"tier": "gold"}}},
		{ObjectMeta: metav1.ObjectMeta{Name: "a"}},
		{
			ObjectMeta: metav1.ObjectMeta{Name: "hidden"},
			Spec:       gardener.SeedSpec{Settings: &gardener.SeedSettings{Scheduling: &gardener.SeedSettingScheduling{}}},
		},
	}
	firsts := map[string]bool{}
	for _, name := range []string{"ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen"} {
		names, err := candidates(&gardener.Shoot{ObjectMeta: metav1.ObjectMeta{Name: name}}, seeds)
		require.NoError(t, err)
		require.ElementsMatch(t, []string{"a", "b"}, names)
		firsts[names[0]] = true
	}
	assert.Len(t, firsts, 2, "Shoots should spread over the seeds")

	selector := &gardener.SeedSelector{LabelSelector: metav1.LabelSelector{MatchLabels: map[string]string{"tier": "gold"}}}
	names, err := candidates(&gardener.Shoot{Spec: gardener.ShootSpec{SeedSelector: selector}}, seeds)
	require.NoError(t, err)
	assert.Equal(t, []string{"b"}, names)
}
