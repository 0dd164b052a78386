package storage

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"

	"gorm.io/gorm/schema"
)

func init() { schema.RegisterSerializer("document", documentSerializer{}) }

// documentSerializer is GORM's JSON serializer, except that it preserves the fields that only a
// newer release knows. Without it, a replica would drop them during a rolling upgrade.
type documentSerializer struct{ schema.JSONSerializer }

// record is a row that embeds model.UnknownFields.
type record interface {
	KeepStoredJSON(column string, stored json.RawMessage)
	StoredJSON(column string) json.RawMessage
}

func recordOf(row reflect.Value) record { return reflect.Indirect(row).Addr().Interface().(record) }

func (s documentSerializer) Scan(ctx context.Context, field *schema.Field, row reflect.Value, column any) error {
	var stored []byte
	switch value := column.(type) {
	case []byte:
		stored = value
	case string:
		stored = []byte(value)
	default:
		return s.JSONSerializer.Scan(ctx, field, row, column)
	}
	known := reflect.New(field.FieldType)
	strict := json.NewDecoder(bytes.NewReader(stored))
	strict.DisallowUnknownFields()
	if strict.Decode(known.Interface()) == nil {
		field.ReflectValueOf(ctx, row).Set(known.Elem())
		return nil
	}
	recordOf(row).KeepStoredJSON(field.DBName, bytes.Clone(stored))
	return s.JSONSerializer.Scan(ctx, field, row, column)
}

func (s documentSerializer) Value(ctx context.Context, field *schema.Field, row reflect.Value, value any) (any, error) {
	stored := recordOf(row).StoredJSON(field.DBName)
	if stored == nil {
		return s.JSONSerializer.Value(ctx, field, row, value)
	}
	known := reflect.New(field.FieldType).Interface()
	if err := json.Unmarshal(stored, known); err != nil {
		return nil, err
	}
	read, err := json.Marshal(known)
	if err != nil {
		return nil, err
	}
	changed, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	merged, err := restoreUnknown(stored, read, changed)
	return string(merged), err
}
