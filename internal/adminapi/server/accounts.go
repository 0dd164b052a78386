package server

import (
	"context"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

func (s *server) Accounts(ctx context.Context) (adminapi.AccountList, error) {
	return s.fleet.Accounts(ctx)
}

func (s *server) CleanAccount(ctx context.Context, by model.Caller, id string) (adminapi.Account, error) {
	before, err := s.lifecycle.CleanAccount(ctx, id, by)
	if err != nil {
		return adminapi.Account{}, err
	}
	return s.fleet.CleanedAccount(ctx, before)
}
