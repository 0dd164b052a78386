package lookup

import (
	"slices"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/platforms"
	"github.com/trellis-broker/trellis/internal/schema"
)

// CheckPlatform refuses the name of a platform that is not configured.
func CheckPlatform(registry *platforms.Registry, name string) error {
	var names []string
	for _, platform := range registry.List() {
		names = append(names, platform.Name)
	}
	if slices.Contains(names, name) {
		return nil
	}
	return model.Refuse(model.RefusedPlatformUnknown,
		"platform %s is not configured%s", schema.Quote(name), schema.Alternatives(name, names))
}

// PlatformOrDefault is CheckPlatform for a name that may be left out.
func PlatformOrDefault(registry *platforms.Registry, name string) (string, error) {
	if name == "" {
		return model.DefaultPlatform, nil
	}
	return name, CheckPlatform(registry, name)
}
