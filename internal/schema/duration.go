package schema

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseDuration reads a duration from one second to ten years, written in whole days (14d) or in Go's form (36h).
func ParseDuration(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	duration, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		duration = time.Duration(days) * day
	}
	if err != nil || duration < time.Second || duration > 3650*day {
		return 0, fmt.Errorf("%s must be a length of time from 1s to 3650d, such as 14d or 36h", Quote(text))
	}
	return duration, nil
}
