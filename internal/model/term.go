package model

import (
	"time"
)

// Term is what keeps a cluster from running for as long as its customer likes. Each part holds from
// the moment that its request is accepted.
type Term struct {
	// Suspended is the platform's word.
	Suspended bool
	// Trial stays set until the instance is of a paid plan, though its expiry ends when that is asked for.
	Trial bool
	// ExpiresAt is when a trial ends, and Expired is set once that has been acted on. DeletesAt is
	// when its deletion begins, and nil again once it has.
	ExpiresAt *time.Time
	Expired   bool
	DeletesAt *time.Time
}

// Held reports whether the cluster must sleep.
func (t Term) Held() bool { return t.Suspended || t.Expired }

// Lapsed reports whether a trial's deletion has begun, and it has not been extended since.
func (t Term) Lapsed() bool { return t.Expired && t.DeletesAt == nil }

// Hold says why the cluster must sleep, or returns "".
func (t Term) Hold() string {
	switch {
	case t.Expired:
		return "expired"
	case t.Suspended:
		return "suspended"
	}
	return ""
}

// Impose returns a spec as it must be on the Shoot. The customer's own wishes apply again afterwards.
func (t Term) Impose(spec Spec) Spec {
	if t.Held() {
		spec.Hibernated, spec.HibernationSchedules = true, nil
	}
	return spec
}

// RunUntil makes it a trial that ends at expiry, and is deleted after grace, but no sooner than its
// customer has been told.
func (t *Term) RunUntil(expiry time.Time, grace time.Duration) {
	expiry = expiry.UTC().Truncate(time.Second)
	t.Trial, t.ExpiresAt, t.Expired = true, &expiry, false
	if deletion := expiry.Add(grace); t.DeletesAt == nil || deletion.After(*t.DeletesAt) {
		t.DeletesAt = &deletion
	}
}

// EndExpiry lets a trial run on, with no date.
func (t *Term) EndExpiry() { t.ExpiresAt, t.Expired, t.DeletesAt = nil, false, nil }

// HibernationFields are those that Impose changes.
func HibernationFields() []Field { return []Field{FieldHibernated, FieldSchedules} }
