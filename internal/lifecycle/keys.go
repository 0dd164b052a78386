package lifecycle

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
)

// rotationBatch keeps one call short.
const rotationBatch = 500

// RotateKeys encrypts some of the credentials that are under other keys afresh under the current
// one, and reports how many, and whether more are left. It locks nothing, so serving goes on.
func (s *Service) RotateKeys(ctx context.Context, caller model.Caller) (rotated int, more bool, err error) {
	if err := s.Record(ctx, nil, caller, model.ActionRotateKeys, "to key "+s.Keys.Current()); err != nil {
		return 0, true, err
	}
	bindings, err := s.Store.BindingsNotUnder(ctx, s.Keys.Current(), rotationBatch)
	for _, binding := range bindings {
		previous := binding.KeyName
		secret, err := s.Keys.Open(previous, binding.Sealed, binding.Name)
		if err != nil {
			return rotated, true, Refuse(Impossible, "binding %q of runtime %s cannot be decrypted: %v", binding.ID, binding.RuntimeID, err)
		}
		binding.KeyName, binding.Sealed = s.Keys.Seal(secret, binding.Name)
		if err := s.Store.Reseal(ctx, binding, previous); err != nil {
			return rotated, true, err
		}
		rotated++
	}
	return rotated, len(bindings) == rotationBatch, err
}
