package storage

import (
	"context"
	"errors"

	"gorm.io/gorm/clause"
)

// fact is one thing that the database remembers about its surroundings.
type fact struct {
	Name  string `gorm:"primaryKey"`
	Value string
}

// Fact returns a remembered value, or "" if there is none.
func (q queries) Fact(ctx context.Context, name string) (string, error) {
	known, err := take[fact](q.db.WithContext(ctx).Where("name = ?", name))
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return known.Value, nil
}

// SetFact remembers a value in place of any earlier one.
func (s *Store) SetFact(ctx context.Context, name, value string) error {
	return s.db.WithContext(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(&fact{name, value}).Error
}

// PinFact stores a value unless there is one already, and returns the stored one.
func (s *Store) PinFact(ctx context.Context, name, value string) (string, error) {
	err := s.db.WithContext(ctx).Clauses(clause.OnConflict{DoNothing: true}).Create(&fact{name, value}).Error
	if err != nil {
		return "", err
	}
	return s.Fact(ctx, name)
}
