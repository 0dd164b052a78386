package doctor

import (
	"context"
	"strings"
)

func (c Checker) platforms(ctx context.Context) []Check {
	const name = "platforms"
	if c.Platforms == nil {
		return nil
	}
	lockedOut, problem := c.Platforms(ctx)
	switch {
	case problem != nil:
		return []Check{failed(name, problem, "fix the file; a broker does not start with it as it is")}
	case len(lockedOut) > 0:
		return []Check{warning(name, "these have runtimes, but no credentials: "+strings.Join(lockedOut, ", "),
			"give them credentials in --platforms, or move their instances with `trellis platforms move`")}
	}
	return []Check{passed(name, "each platform that has runtimes can sign in")}
}
