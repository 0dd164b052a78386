package storage

import (
	"context"
	"reflect"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/migrations"
)

// The cost of accepting a provision is mostly round trips, so these functions make as few as they can.

// Prospect reports whether an instance id has ever been used, and whether any quota or block applies to a tenant.
func (tx *Tx) Prospect(ctx context.Context, instanceID, tenant string) (used, limited bool, err error) {
	err = tx.SQL().QueryRowContext(ctx, `
		SELECT EXISTS (SELECT 1 FROM instances WHERE instance_id = $1 AND NOT replaced), EXISTS (SELECT 1 FROM limits WHERE tenant IN ('', $2))`,
		instanceID, tenant).Scan(&used, &limited)
	return used, limited, err
}

// Accept is CreateInstance, CreateOperation and Enqueue in one statement.
func (tx *Tx) Accept(ctx context.Context, instance *model.Instance, op *model.Operation, timeout time.Duration) error {
	instance.Refresh(tx.Now)
	return tx.insert(ctx, instance, op, &lease{RuntimeID: instance.RuntimeID, Woken: true, WokenAt: &tx.Now, DueAt: new(tx.Now.Add(timeout))})
}

// insert stores records of different tables. PostgreSQL takes them in one statement.
func (tx *Tx) insert(ctx context.Context, records ...any) error {
	if tx.dialect != migrations.Postgres {
		for _, record := range records {
			if err := tx.db.Create(record).Error; err != nil {
				return err
			}
		}
		return nil
	}
	var inserts []string
	var values []any
	for _, record := range records {
		parsed := &gorm.Statement{DB: tx.db}
		if err := parsed.Parse(record); err != nil {
			return err
		}
		columns := parsed.Schema.DBNames
		marks := make([]string, len(columns))
		for i, column := range columns {
			value, _ := parsed.Schema.FieldsByDBName[column].ValueOf(ctx, reflect.ValueOf(record))
			values = append(values, value)
			marks[i] = "$" + strconv.Itoa(len(values))
		}
		inserts = append(inserts, "new_"+parsed.Table+" AS (INSERT INTO "+parsed.Table+" ("+strings.Join(columns, ", ")+") VALUES ("+strings.Join(marks, ", ")+"))")
	}
	_, err := tx.SQL().ExecContext(ctx, "WITH "+strings.Join(inserts, ", ")+" SELECT", values...)
	return tx.db.Session(&gorm.Session{}).AddError(err) // which translates a duplicate
}
